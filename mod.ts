/**
 * A Kubernetes client that needs only `fetch`, with a delete that says what became of the object.
 *
 * @module
 */

export type { Api } from "./src/client/api.ts";
export { type Client, createClient } from "./src/client/client.ts";
export type { ClientOptions } from "./src/client/config.ts";
export type { DeleteOptions, DeleteResult } from "./src/client/delete.ts";
export type {
  DeleteCollectionOptions,
  DeleteCollectionResult,
} from "./src/client/delete_collection.ts";
export type { IterateOptions, ListOptions } from "./src/client/list.ts";
export type { PatchOptions } from "./src/client/patch.ts";
export type { GetOptions } from "./src/client/read.ts";
export type { RequestOptions } from "./src/client/request.ts";
export type { WaitOptions } from "./src/client/wait.ts";
export type { WatchOptions } from "./src/client/watch.ts";
export type { WatchEvent } from "./src/client/watch_memory.ts";
export type { WebSocketFactory, WebSocketLike } from "./src/client/web_socket.ts";
export type { ApplyOptions, CreateOptions, ReplaceOptions } from "./src/client/write.ts";
export { hasCondition, isJobFinished, isRolledOut } from "./src/wire/conditions.ts";
export type { Preconditions, PropagationPolicy } from "./src/wire/delete_options.ts";

export {
  ApiError,
  isAlreadyExists,
  isConflict,
  isNotFound,
  KubeError,
  NetworkError,
  PartialDeleteError,
  ResponseError,
  UsageError,
  WaitTimeoutError,
} from "./src/wire/errors.ts";
export { deleteResponseSchema, statusSchema } from "./src/wire/public_schemas.ts";
export {
  type CustomObject,
  defineResource,
  type ObjectOf,
  type Resource,
} from "./src/wire/resource.ts";
export { isStatus } from "./src/wire/schemas.ts";
export type {
  Draft,
  DraftMeta,
  JsonPatchOperation,
  KubeObject,
  List,
  MergePatch,
  ObjectMeta,
  OwnerReference,
  Scale,
  Selector,
  Status,
  Target,
  UnknownObject,
} from "./src/wire/types.ts";
