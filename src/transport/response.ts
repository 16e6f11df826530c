import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { builtin } from "./builtin.ts";
import { realOf, standIn } from "./stand_in.ts";

class QuickHeaders {
  #headers: IncomingMessage["headers"];

  constructor({ headers }: IncomingMessage) {
    this.#headers = headers;
  }

  get: Headers["get"] = (name) => {
    const value = this.#headers[name.toLowerCase()];
    return Array.isArray(value) ? value.join(", ") : typeof value === "string" ? value : null;
  };

  has: Headers["has"] = (name) => this.get(name) !== null;

  // Logging looks past a proxy at its target, but calls this on the proxy.
  [Symbol.for("nodejs.util.inspect.custom")](): unknown {
    return realOf(this);
  }
}

/** A result may keep these for long, so they hold nothing else of the answer. */
function headersOf(incoming: IncomingMessage): Headers {
  const raw = incoming.rawHeaders;
  return standIn(new QuickHeaders(incoming), () => {
    const headers = new Headers();
    for (let i = 0; i < raw.length; i += 2) headers.append(raw[i], raw[i + 1]);
    return headers;
  });
}

const CUT = "the connection was cut";

/** Reads a Node stream as a web reader would. What came before a cut is given before the error. */
function readerOf(source: Readable, signal?: AbortSignal): {
  read(): Promise<IteratorResult<Uint8Array, undefined>>;
  cancel(): Promise<void>;
} {
  let cancelled = false;
  let wake: (() => void) | undefined;
  for (const event of ["readable", "end", "close"]) source.on(event, () => wake?.());
  return {
    async read() {
      while (!cancelled && !source.readableEnded) {
        signal?.throwIfAborted();
        const value = source.read();
        if (value) return { done: false, value };
        if (source.destroyed) {
          throw source.errored && source.errored.message !== "aborted"
            ? source.errored
            : new Error(CUT);
        }
        await new Promise<void>((resolve) => wake = resolve);
      }
      return { done: true, value: undefined };
    },
    cancel() {
      cancelled = true;
      source.destroy();
      wake?.();
      return Promise.resolve();
    },
  };
}

function webStream(source: Readable, signal?: AbortSignal): ReadableStream<Uint8Array> {
  const reader = readerOf(source, signal);
  // It reads ahead, so that a small answer which nobody reads gives its connection back.
  return new ReadableStream({
    type: "bytes",
    async pull(controller) {
      const { done, value } = await reader.read();
      // A copy, since the stream takes over the buffer, which Node shares between chunks.
      if (!done) return controller.enqueue(new Uint8Array(value));
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel: reader.cancel,
  }, { highWaterMark: 2 ** 16 });
}

let decoder: InstanceType<typeof TextDecoder> | undefined;

function textOf(source: Readable): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Uint8Array[] = [];
    const cut = (): void => reject(new Error(CUT));
    if (source.destroyed) return cut();
    source.on("data", (chunk) => chunks.push(chunk)).on("error", cut).on("end", () => {
      const bytes = chunks.length === 1 ? chunks[0] : builtin("buffer").Buffer.concat(chunks);
      resolve((decoder ??= new TextDecoder()).decode(bytes));
    });
  });
}

/** An answer as a `Response`. It becomes a real one when more is asked than the client asks. */
export function responseOf(incoming: IncomingMessage, url: string, signal?: AbortSignal): Response {
  const { statusCode: status = 0, statusMessage = "" } = incoming;
  const empty = status === 204 || status === 205 || status === 304;
  let source: Readable = incoming;
  if (empty) incoming.resume();
  else if (/^(x-)?gzip$/i.test(incoming.headers["content-encoding"] ?? "")) {
    source = builtin("stream").pipeline(incoming, builtin("zlib").createGunzip(), () => {});
  }
  const headers = headersOf(incoming);
  const body = empty ? null : standIn(
    { getReader: () => readerOf(source, signal) },
    () => webStream(source, signal),
  );
  const text = (): Promise<string> => empty ? Promise.resolve("") : textOf(source);
  return standIn({ ok: status >= 200 && status < 300, status, headers, body, text }, () => {
    // A `Response` refuses a reason phrase with a control character, which Node lets through.
    const statusText = statusMessage.replace(/[^ -~]/g, "");
    const init = { status, statusText, headers: realOf(headers) };
    return Object.defineProperty(new Response(body && realOf(body), init), "url", { value: url });
  });
}
