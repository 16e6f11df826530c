import { NAME } from "../base/check.ts";
import { KubeError } from "../base/errors.ts";
import { inParallel } from "../base/pool.ts";
import type { Config } from "../client/config.ts";
import { loadCatalog } from "../discovery/cache.ts";
import { type Catalog, preferred } from "../discovery/catalog.ts";
import type { DiscoveredResource } from "../discovery/documents.ts";
import { hasCode } from "../wire/errors.ts";
import type { Resource } from "../wire/resource.ts";
import type { KubeObject } from "../wire/types.ts";
import { type Entry, entryOf, fullName } from "./entry.ts";
import { readObject, readPages } from "./reads.ts";
import type { Unchecked } from "./types.ts";

/** What was found, by uid, and what could not be read. */
export interface Found<T = Entry> {
  items: Map<string, T>;
  gaps: Unchecked[];
}

/** How many kinds are listed at a time. */
const WIDTH = 4;

/** Whether this is either of the two groups' Event. */
export function isEvent(resource: DiscoveredResource): boolean {
  return /^events(\.events\.k8s\.io)?$/.test(fullName(resource));
}

/** The reads of one plan or explanation. Each is made once, and a failed one becomes a gap. */
export class Survey {
  readonly config: Config;
  readonly signal: AbortSignal | undefined;
  readonly #results = new Map<string, Promise<unknown>>();

  constructor(config: Config, signal?: AbortSignal) {
    this.config = config;
    this.signal = signal;
  }

  /** The result of `work`, which runs only the first time that its key is asked for. */
  once<T>(key: string, work: () => Promise<T>): Promise<T> {
    if (!this.#results.has(key)) this.#results.set(key, work());
    return this.#results.get(key) as Promise<T>;
  }

  /** Never the cached one: a kind that it lacks would pass for a kind with no objects. */
  catalog(): Promise<Catalog> {
    return this.once("catalog", () => loadCatalog(this.config, { signal: this.signal }));
  }

  /** The kinds that have objects to delete. */
  async kinds(): Promise<DiscoveredResource[]> {
    const all = preferred(await this.catalog())
      .filter(({ verbs }) => verbs.includes("list") && verbs.includes("delete"));
    // Both groups serve the same Events, and there may be very many.
    const twin = all.some((kind) => fullName(kind) === "events") && "events.events.k8s.io";
    return all.filter((kind) => fullName(kind) !== twin);
  }

  /** The kinds whose owner references the garbage collector follows. */
  async collectedKinds(): Promise<DiscoveredResource[]> {
    // It means to skip Events, but overlooked their second group until 1.25, when this beta ended.
    const old = (await this.catalog()).resources
      .some(({ apiVersion }) => apiVersion === "events.k8s.io/v1beta1");
    return (await this.kinds())
      .filter((kind) => kind.verbs.includes("watch") && (old || !isEvent(kind)));
  }

  /** The groups whose kinds are unknown. */
  async brokenGroups(): Promise<Unchecked[]> {
    return (await this.catalog()).broken.map(({ apiVersion, error }) => ({
      apiVersion,
      forbidden: hasCode(error, 403),
      message: `Could not learn the kinds of ${apiVersion}: ${error.message}`,
    }));
  }

  /** The metadata of one kind, in a namespace or else everywhere. */
  list(resource: DiscoveredResource, namespace?: string): Promise<Found> {
    return this.#collect(resource, namespace, false, ({ metadata }) => entryOf(resource, metadata));
  }

  /** Whole objects, for the few kinds whose `spec` decides. */
  listWhole<T extends KubeObject>(resource: Resource<T>, namespace?: string): Promise<Found<T>> {
    return this.#collect(resource, namespace, true, (object) => object as T);
  }

  /** The metadata of many kinds. An object that two groups serve counts under the first. */
  async scan(
    resources: DiscoveredResource[],
    list: (resource: DiscoveredResource) => Promise<Found>,
  ): Promise<Found> {
    const lists: Found[] = [];
    await inParallel(resources.entries(), WIDTH, async ([index, resource]) => {
      lists[index] = await list(resource);
    });
    const items = new Map<string, Entry>();
    for (const found of lists) {
      for (const [uid, entry] of found.items) if (!items.has(uid)) items.set(uid, entry);
    }
    return { items, gaps: lists.flatMap(({ gaps }) => gaps) };
  }

  /** One whole object. With neither it nor a gap, it does not exist. */
  get<T extends KubeObject>(
    resource: Resource<T>,
    name: string,
    namespace?: string,
  ): Promise<{ object?: T; gap?: Unchecked }> {
    return this.once(JSON.stringify([fullName(resource), namespace, name]), async () => {
      // The names come from other objects, and one such as ".." would address something else.
      if (!NAME[1](name) || (resource.namespaced && !NAME[1](namespace))) return {};
      try {
        const found = await readObject(this.#quiet(), { resource, namespace, name }, this.signal);
        return { object: found?.object as T | undefined };
      } catch (error) {
        return { gap: this.#gap(error, "get", resource, namespace) };
      }
    });
  }

  /** Reading every kind draws deprecation warnings that the caller can do nothing about. */
  #quiet(): Config {
    return { ...this.config, onWarning: undefined };
  }

  #collect<T>(
    resource: Resource,
    where: string | undefined,
    whole: boolean,
    keep: (object: KubeObject) => T,
  ): Promise<Found<T>> {
    const namespace = resource.namespaced ? where : undefined;
    return this.once(JSON.stringify([fullName(resource), namespace, whole]), async () => {
      const items = new Map<string, T>();
      try {
        const options = { whole, signal: this.signal };
        await readPages(this.#quiet(), { resource, namespace }, options, (object) => {
          if (object.metadata.uid) items.set(object.metadata.uid, keep(object));
        });
      } catch (error) {
        // A 404 says that the kind is not served, as when its CRD has just gone.
        if (hasCode(error, 404)) return { items, gaps: [] };
        return { items, gaps: [this.#gap(error, "list", resource, namespace)] };
      }
      return { items, gaps: [] };
    });
  }

  #gap(error: unknown, verb: string, of: Resource, namespace?: string): Unchecked {
    this.signal?.throwIfAborted();
    if (!(error instanceof KubeError) || hasCode(error, 401)) throw error;
    const resource = fullName(of);
    const forbidden = hasCode(error, 403);
    const where = namespace ? ` in ${namespace}` : of.namespaced ? " across namespaces" : "";
    return {
      apiVersion: of.apiVersion,
      kind: of.kind,
      resource,
      ...namespace && { namespace },
      forbidden,
      message: forbidden
        ? `Forbidden to ${verb} ${resource}${where}`
        : `Could not ${verb} ${resource}${where}: ${(error as Error).message}`,
    };
  }
}
