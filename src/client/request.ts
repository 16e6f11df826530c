import { check, checkOptions, COUNT, matching, OBJECT, POSITIVE } from "../base/check.ts";
import { type Config, headerRecord } from "./config.ts";
import { send } from "./send.ts";

/** What `kube.request` takes: the settings of `fetch`, and two of the client's for this call. */
export interface RequestOptions extends RequestInit {
  /** The limit on the wait for the headers. The body is the caller's to read, at any pace. */
  timeoutMs?: number;
  retries?: number;
}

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
  const { timeoutMs, retries, ...init } = options;
  const { body } = init;
  const limits = { timeoutMs, retries, signal: init.signal ?? undefined };
  checkOptions("request", limits, { timeoutMs: POSITIVE, retries: COUNT });
  const method = init.method?.toUpperCase() ?? "GET";
  const headers = headerRecord(init.headers);
  if (typeof body === "string") headers["content-type"] ??= "application/json";
  const { response } = await send(config, {
    method,
    url: config.server + path,
    writes: method !== "GET" && method !== "HEAD",
    headers,
    body,
    stream: init,
    ...limits,
    // A stream can be read only once.
    retries: body instanceof ReadableStream ? 0 : retries,
  });
  return response;
}
