/**
 * Finds out which kinds a server has, by the names that kubectl takes.
 *
 * @module
 */

export type { DiscoveredResource } from "./documents.ts";
export {
  listResources,
  type ListResourcesOptions,
  type ResolveOptions,
  resolveResource,
  UnknownResourceError,
} from "./resolve.ts";
