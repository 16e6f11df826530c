import { ANY, checkOptions, COUNT, FUNCTION, NAME, POSITIVE, refuse } from "../base/check.ts";
import type { WebSocketFactory } from "./web_socket.ts";

/** The part of `fetch` that kubefetch calls. The global one fits. */
export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** What {@link createClient} takes. */
export interface ClientOptions {
  /** Such as `https://cluster.example.com`. It may have a path prefix. */
  server: string;
  /** A bearer token, or a function that is asked for it before each attempt. */
  token?: string | (() => string | undefined | Promise<string | undefined>);
  /** The namespace of `kube.api(resource)`. The default is `"default"`. */
  namespace?: string;
  /** Replaces the global `fetch`: for TLS, a proxy, tracing or a fake cluster. */
  fetch?: Fetch;
  /** Opens the connections of `exec` and `portForward`. `connect()` supplies it. */
  webSocket?: WebSocketFactory;
  /** Sent with every request. */
  headers?: Record<string, string> | [string, string][] | Headers;
  /** The limit on each attempt, its answer included. The default is 60 seconds. */
  timeoutMs?: number;
  /** How often a failed request is repeated, where that is safe. The default is 3. */
  retries?: number;
  /** The largest answer that is read. The default is 256 MiB. */
  maxResponseBytes?: number;
  /** Gets each warning that the server sends, such as of a deprecated API. */
  onWarning?: (warning: string) => void;
}

/** Checked options, with their defaults. */
export interface Config extends ClientOptions {
  namespace: string;
  headers: Record<string, string>;
  timeoutMs: number;
  retries: number;
  maxResponseBytes: number;
}

/** Headers as a record with lower-case names. */
export function headerRecord(headers: RequestInit["headers"]): Record<string, string> {
  const record: Record<string, string> = {};
  try {
    if (headers) new Headers(headers).forEach((value, name) => record[name] = value);
  } catch {
    // The runtime's own message would quote the value, which may be a credential.
    refuse("headers has a name or a value that is not valid");
  }
  return record;
}

/** The `Authorization` value for a token. No error repeats the token. */
export function bearer(token: unknown): string {
  if (typeof token !== "string" || !/^\s*[!-~]+\s*$/.test(token)) {
    refuse("token must be a non-empty string of ASCII without spaces");
  }
  return `Bearer ${token.trim()}`;
}

/** The headers of the next attempt, with a fresh token. */
export async function credentials({ headers, token }: Config): Promise<Record<string, string>> {
  const value = typeof token === "function" ? await token() : token;
  return value === undefined ? { ...headers } : { ...headers, authorization: bearer(value) };
}

function serverUrl(server: unknown): string {
  let url: URL | undefined;
  try {
    url = new URL(server as string);
  } catch { /* Refused below. */ }
  if (!url || !/^https?:\/\/[^@/]+\/[^?]*$/.test(url.href)) {
    refuse("server must be an http or https URL with no credentials or query");
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

/** Checks the options and fills in the defaults. */
export function configure(options: ClientOptions): Config {
  // A string in place of the options may be a token, and is not to be quoted.
  checkOptions("createClient", Object(options) === options && options, {
    server: ANY,
    token: ANY,
    namespace: NAME,
    fetch: FUNCTION,
    webSocket: FUNCTION,
    headers: ANY,
    timeoutMs: POSITIVE,
    retries: COUNT,
    maxResponseBytes: POSITIVE,
    onWarning: FUNCTION,
  });
  const { token, namespace = "default", timeoutMs = 60_000, retries = 3 } = options;
  if (token !== undefined && typeof token !== "function") bearer(token);
  return {
    ...options,
    server: serverUrl(options.server),
    headers: headerRecord(options.headers),
    namespace,
    timeoutMs,
    retries,
    maxResponseBytes: options.maxResponseBytes ?? 2 ** 28,
  };
}
