// What the command borrows, to read its own files as `connect()` reads a kubeconfig.

export { builtin } from "../transport/mod.ts";
export { showPath } from "./system.ts";
