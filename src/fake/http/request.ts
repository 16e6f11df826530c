import { isRecord, parseJson } from "../../base/json.ts";
import { parseDocuments } from "../../yaml/mod.ts";
import { parseProtobuf } from "../protobuf/messages.ts";
import { badRequest, notModelled, Refusal } from "../refusals.ts";

/** A request, read whole. */
export interface Incoming {
  method: string;
  url: URL;
  headers: Headers;
  bytes: Uint8Array;
  text: string;
  signal?: AbortSignal;
}

export const PROTOBUF = "application/vnd.kubernetes.protobuf";
export const MAX_BODY_BYTES = 3 * 2 ** 20;
const MAX_DEPTH = 500;

/** Reads what `fetch` was given, and rejects where the global one would. */
export async function receive(
  input: string | URL | Request,
  init?: RequestInit,
): Promise<Incoming> {
  // A Request's copy of a signal stops following it once the Request has been collected.
  const signal = init?.signal === undefined ? (input as Request).signal : init.signal ?? undefined;
  const request = new Request(input, init instanceof Request ? init : { ...init, signal: null });
  signal?.throwIfAborted();
  let abort = (): void => {};
  const buffer = await new Promise<ArrayBuffer>((resolve, reject) => {
    signal?.addEventListener("abort", abort = () => reject(signal.reason));
    request.arrayBuffer().then(resolve, reject);
  }).finally(() => signal?.removeEventListener("abort", abort));
  signal?.throwIfAborted();
  const { method, url, headers } = request;
  const bytes = new Uint8Array(buffer);
  const text = new TextDecoder().decode(bytes);
  return { method, url: new URL(url), headers, bytes, text, signal };
}

/** The media type of a request's body, without its parameters. */
export function mediaType({ headers }: Incoming): string {
  return (headers.get("content-type") ?? "").split(";")[0].trim().toLowerCase();
}

export function unsupportedMedia(accepted: string[]): Refusal {
  const message = "the body of the request was in an unknown format - accepted media types " +
    `include: ${accepted.join(", ")}`;
  return new Refusal(415, "UnsupportedMediaType", message);
}

export function tooLarge(): Refusal {
  const message = `Request entity too large: limit is ${MAX_BODY_BYTES}`;
  return new Refusal(413, "RequestEntityTooLarge", message);
}

/** Refuses what JSON cannot write back, and what would exhaust the stack. */
function checkValue(value: unknown, depth = 0): void {
  if (depth > MAX_DEPTH) throw new Error(`it nests more than ${MAX_DEPTH} levels deep`);
  if (typeof value === "number" && !isFinite(value)) throw new Error("a number is out of range");
  if (!Array.isArray(value) && !isRecord(value)) return;
  for (const item of Object.values(value)) checkValue(item, depth + 1);
}

function parse(text: string, yaml: boolean): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (!yaml) throw error;
    return parseDocuments(text, { source: "the body", maxBytes: MAX_BODY_BYTES })[0]?.value;
  }
}

/** A request's body as a value, or `undefined` if it has none. */
export function bodyOf(request: Incoming): unknown {
  const { bytes, text, method } = request;
  if (!text) return undefined;
  const type = mediaType(request) || "application/json";
  if (type.includes("cbor")) throw notModelled(`bodies of the type ${type}`);
  const accepted = ["application/json", "application/yaml", PROTOBUF];
  if (method !== "PATCH" && !accepted.includes(type)) throw unsupportedMedia(accepted);
  if (bytes.length > MAX_BODY_BYTES) throw tooLarge();
  try {
    const body = type === PROTOBUF ? parseProtobuf(bytes) : parse(text, type.endsWith("yaml"));
    checkValue(body);
    return body;
  } catch (error) {
    throw badRequest(`the body cannot be decoded: ${(error as Error).message}`);
  }
}

/** The first form in `Accept` that is among `forms`, such as `Table`; `""` for plain JSON. */
export function negotiate({ headers }: Incoming, forms: string[]): string {
  const accept = headers.get("accept") || "*/*";
  for (const range of accept.split(",")) {
    const form = /;\s*as=(\w+)/.exec(range)?.[1] ?? "";
    const isJson = /^\s*(application\/(json|\*)|\*\/\*)\s*(;|$)/i.test(range);
    if (isJson && (!form || forms.includes(form))) return form;
  }
  if (/yaml|protobuf|cbor|as=Table/.test(accept)) {
    throw notModelled(`answers of the type ${accept}`);
  }
  throw new Refusal(406, "NotAcceptable", "only application/json is accepted");
}
