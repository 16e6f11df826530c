// A `fetch` and a WebSocket over `node:http`, with TLS and proxies. It knows nothing of kubeconfigs.

export { builtin } from "./builtin.ts";
export type { Pems, Route } from "./dial.ts";
export { isStream, type Message, type Reply } from "./exchange.ts";
export { fetchOver, type Send, webSocketOver } from "./fetch.ts";
export { createPool } from "./pool.ts";
export { endpointOf, isProxyUrl } from "./proxy.ts";
export { realOf } from "./stand_in.ts";
