import { parseJson } from "../base/json.ts";
import { isWatch } from "./http/objects.ts";
import { type Incoming, mediaType, PROTOBUF } from "./http/request.ts";
import { parseProtobuf } from "./protobuf/messages.ts";
import { put } from "./values.ts";

/** A request that the fake cluster received. */
export interface FakeRequest {
  /** Such as `DELETE`. */
  method: string;
  /** The whole URL. */
  url: string;
  /** The URL's path, without its query. */
  path: string;
  /** The URL's query. */
  query: Record<string, string>;
  /** With names in lower case. The value of `authorization` is not shown when this is printed. */
  headers: Record<string, string>;
  /** The body: parsed if it is JSON or protobuf, else its text. It is unset if there was none. */
  body: unknown;
  /** Whether it opens a watch. */
  watch: boolean;
  /** The answer's HTTP status. It is unset where the connection was cut. */
  status?: number;
}

/** The record of a request. It shares nothing with what the cluster stores. */
export function recordOf(request: Incoming): FakeRequest {
  const { method, url, text } = request;
  const headers: Record<string, string> = {};
  request.headers.forEach((value, name) => {
    Object.defineProperty(headers, name, { value, enumerable: name !== "authorization" });
  });
  let body: unknown;
  try {
    if (text) {
      body = mediaType(request) === PROTOBUF ? parseProtobuf(request.bytes) : parseJson(text);
    }
  } catch {
    body = text;
  }
  const query: Record<string, string> = {};
  url.searchParams.forEach((value, name) => put(query, name, value));
  return {
    method,
    url: url.href,
    path: url.pathname,
    query,
    headers,
    body,
    watch: isWatch(request),
  };
}
