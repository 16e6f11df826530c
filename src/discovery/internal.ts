// What discovery lends to other rooms.
export { cachedCatalog, loadCatalog } from "./cache.ts";
export { type Catalog, preferred } from "./catalog.ts";
export { checked, isApiVersion } from "./documents.ts";
export { checkKind, resolveKind } from "./resolve.ts";
