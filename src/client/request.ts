import { check, COUNT, OBJECT, POSITIVE, type Rule, SIGNAL } from "../wire/check.ts";
import { type Config, headerRecord } from "./config.ts";
import { send } from "./send.ts";

/** What `kube.request` takes: the settings of `fetch`, and two of the client's for this call. */
export interface RequestOptions extends RequestInit {
  /** The limit on the wait for the headers. The body is the caller's to read, at any pace. */
  timeoutMs?: number;
  retries?: number;
}

// URL parsing folds dot segments, reads "\" as "/", drops tabs and line ends, and cuts at "#".
const PATH: Rule = [
  'a path that starts with "/" and has no "." or ".." segment, "\\", "#" or control character',
  (path) =>
    typeof path === "string" && path[0] === "/" && !/[#\p{Cc}]| $/u.test(path) &&
    !/\\|\/(\.|%2e){1,2}(\/|$)/i.test(path.split("?")[0]),
];

/** Sends a request to any path, with the client's credentials, retries and errors. */
export async function request(
  config: Config,
  path: string,
  options: RequestOptions = {},
): Promise<Response> {
  check("The path", path, PATH);
  check("request: the options", options, OBJECT);
  const { timeoutMs = config.timeoutMs, retries = config.retries, ...init } = options;
  const { body, signal } = init;
  check("request: timeoutMs", timeoutMs, POSITIVE);
  check("request: retries", retries, COUNT);
  if (signal) check("request: signal", signal, SIGNAL);
  const method = init.method?.toUpperCase() ?? "GET";
  const headers = headerRecord(init.headers);
  if (typeof body === "string") headers["content-type"] ??= "application/json";
  const { response } = await send(config, {
    method,
    url: config.server + path,
    writes: method !== "GET" && method !== "HEAD",
    headers,
    body,
    signal: signal ?? undefined,
    stream: init,
    timeoutMs,
    // A stream can be read only once.
    retries: body instanceof ReadableStream ? 0 : retries,
  });
  return response;
}
