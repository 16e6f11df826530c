import { stringifyJson } from "../../base/json.ts";
import type { Refusal } from "../refusals.ts";

/** As on a real server, so that many warnings cannot pass a client's limit on headers. */
const MAX_WARNING_CHARS = 4096;

/** The headers of a JSON answer with these warnings. */
export function jsonHeaders(warnings: string[] = []): Headers {
  const headers = new Headers({ "content-type": "application/json" });
  let left = MAX_WARNING_CHARS;
  for (const warning of new Set(warnings)) {
    if (left <= 0) break;
    const printable = warning.slice(0, left).replace(/[^ -~]/g, "?").replace(/["\\]/g, "\\$&");
    headers.append("warning", `299 - "${printable}"`);
    left -= warning.length;
  }
  return headers;
}

export function json(status: number, body: unknown, headers: Headers = jsonHeaders()): Response {
  const bytes = new TextEncoder().encode(`${stringifyJson(body)}\n`);
  headers.set("content-length", String(bytes.length));
  return new Response(bytes, { status, headers });
}

export function plainText(status: number, text: string): Response {
  return new Response(text, { status, headers: { "content-type": "text/plain; charset=utf-8" } });
}

export function refused({ status }: Refusal, warnings?: string[]): Response {
  const headers = jsonHeaders(warnings);
  const pause = status.details?.retryAfterSeconds;
  if (pause !== undefined) headers.set("retry-after", String(pause));
  return json(status.code, status, headers);
}
