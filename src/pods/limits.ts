import type { Client } from "../client/mod.ts";

/** The client's limits that also hold for a stream, which `kube.request` does not read. */
export interface Limits {
  timeoutMs: number;
  maxResponseBytes: number;
}

/** A client that was written by hand may state none, and then gets those of `createClient`. */
export function limitsOf({ timeoutMs = 60_000, maxResponseBytes = 2 ** 28 }: Client): Limits {
  return { timeoutMs, maxResponseBytes };
}
