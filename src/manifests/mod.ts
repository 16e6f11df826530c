/**
 * Reads manifests as kubectl does, and applies or deletes them in an order that works.
 *
 * @module
 */

export { applyAll, type ApplyAllOptions, type ApplyProgress } from "./apply.ts";
export { deleteAll, type DeleteAllOptions } from "./delete.ts";
export type { Manifest, ManifestInput, ManifestRef } from "./manifest.ts";
export { parseManifests, type ParseOptions } from "./parse.ts";
export type { DeleteProgress } from "./removal.ts";
