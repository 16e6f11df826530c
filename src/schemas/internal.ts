// What this room lends to the fake, which must not load the schemas of the built-in kinds.
export { rootSchemaOf } from "./crd/root.ts";
