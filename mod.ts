/**
 * A Kubernetes client that needs only `fetch`, with a delete that says what became of the object.
 *
 * @module
 */

export { KubeError, UsageError } from "./src/base/errors.ts";
export * from "./src/client/mod.ts";
export { hasCondition, isJobFinished, isRolledOut } from "./src/wire/conditions.ts";
export type { Preconditions, PropagationPolicy } from "./src/wire/delete_options.ts";

export {
  ApiError,
  isAlreadyExists,
  isConflict,
  isNotFound,
  NetworkError,
  PartialDeleteError,
  ResponseError,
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
