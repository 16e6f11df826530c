import type { Preconditions } from "../wire/delete_options.ts";
import type { Resource } from "../wire/resource.ts";
import type {
  DeepPartial,
  Draft,
  JsonPatchOperation,
  KubeObject,
  List,
  MergePatch,
  Scale,
  Target,
} from "../wire/types.ts";
import type { DeleteOptions, DeleteResult } from "./delete.ts";
import type { DeleteCollectionOptions, DeleteCollectionResult } from "./delete_collection.ts";
import type { IterateOptions, ListOptions } from "./list.ts";
import type { PatchOptions } from "./patch.ts";
import type { GetOptions } from "./read.ts";
import type { WaitOptions } from "./wait.ts";
import type { WatchOptions } from "./watch.ts";
import type { WatchEvent } from "./watch_memory.ts";
import type { ApplyOptions, CreateOptions, ReplaceOptions } from "./write.ts";

/** Picks the overloads that take and give a Scale. */
interface OnScale {
  subresource: "scale";
}

/** The verbs of one resource: in one namespace, across all of them, or of the cluster. */
export interface Api<T extends KubeObject = KubeObject> {
  /** What this handle is for. */
  readonly resource: Resource<T>;
  /** Unset for a cluster-scoped kind, and across all namespaces. */
  readonly namespace: string | undefined;

  /** Reads an object's Scale. */
  get(target: Target<T>, options: GetOptions & OnScale): Promise<Scale>;
  /** Reads the object that has the target's name now. */
  get(target: Target<T>, options?: GetOptions): Promise<T>;

  /** As `get`, but a missing object is `undefined`. */
  find(target: Target<T>, options: GetOptions & OnScale): Promise<Scale | undefined>;
  /** As `get`, but a missing object is `undefined`. A missing resource is still an error. */
  find(target: Target<T>, options?: GetOptions): Promise<T | undefined>;

  /** Reads every selected object from one snapshot, or one page if `limit` is given. */
  list(options?: ListOptions): Promise<List<T>>;

  /** Yields every selected object, with one page in memory at a time. */
  iterate(options?: IterateOptions): AsyncGenerator<T, void, void>;

  /** Stores a new object. It is never sent again after a lost answer. */
  create(object: Draft<T>, options?: CreateOptions): Promise<T>;

  /** Overwrites an object's Scale. */
  replace(scale: Draft<Scale>, options: ReplaceOptions & OnScale): Promise<Scale>;
  /** Overwrites an object, provided that its resourceVersion, if it has one, is still current. */
  replace(object: Draft<T>, options?: ReplaceOptions): Promise<T>;

  /** Changes part of an object's Scale. */
  patch(
    target: Target<T>,
    patch: MergePatch<Scale> | readonly JsonPatchOperation[],
    options: PatchOptions & OnScale,
  ): Promise<Scale>;
  /** Applies a JSON patch. Given an object, it holds only for that uid. */
  patch(
    target: Target<T>,
    patch: readonly JsonPatchOperation[],
    options: PatchOptions & { type: "json" },
  ): Promise<T>;
  /** Applies a strategic merge patch, with any `$patch` directives. */
  patch(
    target: Target<T>,
    patch: DeepPartial<T> | Record<string, unknown>,
    options: PatchOptions & { type: "strategic" },
  ): Promise<T>;
  /** Applies a merge patch. Given an object, it holds only for that uid. */
  patch(target: Target<T>, patch: MergePatch<T>, options?: PatchOptions): Promise<T>;

  /** Sets an object's Scale by server-side apply. */
  apply(scale: DeepPartial<Scale>, options: ApplyOptions & OnScale): Promise<Scale>;
  /**
   * Creates or updates an object by server-side apply. On a custom resource's subresource the
   * server ignores `metadata.uid`: give the `resourceVersion`, or use `patch`, to spare a successor.
   */
  apply(object: DeepPartial<T>, options: ApplyOptions): Promise<T>;

  /**
   * Deletes one object, and says whether it is gone or terminating. Given an object with a uid, it
   * never deletes a successor of the same name.
   */
  delete<P extends Preconditions>(
    target: Target<T>,
    options?: DeleteOptions<P>,
  ): Promise<DeleteResult<T>>;

  /**
   * Deletes the selected objects. For Namespaces, across all namespaces, and where the server
   * cannot do it at once, it lists them and deletes each by uid.
   */
  deleteCollection(options: DeleteCollectionOptions): Promise<DeleteCollectionResult<T>>;

  /**
   * Yields the objects that exist, then each change, for as long as the caller iterates. It resumes
   * after any lost connection, and after a gap it yields what changed, deletions included.
   */
  watch(options?: WatchOptions): AsyncGenerator<WatchEvent<T>, void, void>;

  /**
   * Gives the object once it passes `test`. A name that does not exist yet is waited for. If the
   * object goes before it passes, the error is one for which `isNotFound` holds.
   */
  waitUntil(target: Target<T>, test: (object: T) => unknown, options?: WaitOptions): Promise<T>;

  /** Returns when the object is gone, or another has its name. */
  waitUntilGone(target: Target<T>, options?: WaitOptions): Promise<void>;
}
