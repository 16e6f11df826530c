import {
  BOOLEAN,
  check,
  checkOptions,
  COUNT,
  FUNCTION,
  matching,
  OBJECT,
  POSITIVE,
  TEXT,
} from "../base/check.ts";
import { parseAnswer, type Sent } from "../wire/answer.ts";
import { type Config, headerRecord } from "./config.ts";
import { type OnRetry, send } from "./send.ts";

/** What `kube.request` takes: the settings of `fetch`, and the client's for this call. */
export interface RequestOptions extends RequestInit {
  /** The limit on the wait for the headers. The body is the caller's to read, at any pace. */
  timeoutMs?: number;
  retries?: number;
  /** Reads a body of text at once, so that the timeout, retries and `maxResponseBytes` cover it. */
  buffer?: boolean;
  /** Allows a repeat after a lost answer. The default is `true` for GET and HEAD alone. */
  idempotent?: boolean;
  /** Told of each failure that will be retried. Throw from it to stop. */
  onRetry?: OnRetry;
  /** What errors call the path, such as `the metrics of node-1`. */
  label?: string;
}

const RULES = {
  timeoutMs: POSITIVE,
  retries: COUNT,
  buffer: BOOLEAN,
  idempotent: BOOLEAN,
  onRetry: FUNCTION,
  label: TEXT,
};

// URL parsing folds dot segments, reads "\" as "/", drops white space, and cuts at "#".
const PATH = matching(
  /^(?![^?]*\/(\.|%2e){1,2} *([/?]|$))\/[^\p{Cc}#\\]*$/iu,
  'URL-encoded, start with "/" and have no "." or ".."',
);

/** Sends a request to any path, with the client's credentials, retries and errors. */
export async function request(
  config: Config,
  path: string,
  options: RequestOptions = {},
): Promise<Response> {
  check("The path", path, PATH);
  check("request: the options", options, OBJECT);
  const { timeoutMs, retries, buffer, idempotent, onRetry, label, ...init } = options;
  const { body } = init;
  const signal = init.signal ?? undefined;
  const settings = { timeoutMs, retries, idempotent, onRetry, label, signal };
  checkOptions("request", { ...settings, buffer }, RULES);
  const method = init.method?.toUpperCase() ?? "GET";
  const headers = headerRecord(init.headers);
  if (typeof body === "string") headers["content-type"] ??= "application/json";
  // The server ignores the query of a DELETE that has a body.
  const isDryRun = /[?&]dryRun=All(&|$)/.test(path) && !(method === "DELETE" && body);
  const { response, text } = await send(config, {
    method,
    url: config.server + path,
    writes: method !== "GET" && method !== "HEAD" && !isDryRun,
    headers,
    body,
    init,
    read: buffer ? "text" : "stream",
    ...settings,
    // A stream can be read only once.
    retries: typeof body === "object" && body && "getReader" in body ? 0 : retries,
  });
  if (!buffer) return response;
  return new Response(text || null, { status: response.status, headers: response.headers });
}

/** The JSON of an answer to `kube.request`, or `undefined` where it is empty. */
export async function jsonOf(response: Response, sent: Sent): Promise<unknown> {
  return parseAnswer(sent, await response.text());
}

/** The part of a client that sends a request to any path. */
export interface Requester {
  request(path: string, options?: RequestOptions): Promise<Response>;
}

/** `kube.request`, for these settings. */
export function requesterOf(config: Config): Requester {
  return { request: (path, options) => request(config, path, options) };
}
