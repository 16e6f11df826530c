import { parseJson } from "../base/json.ts";
import { lineSplitter } from "../base/lines.ts";
import { after, onAbort, Stopwatch } from "../base/time.ts";
import { apiError, networkError, responseError, type Sent } from "../wire/answer.ts";
import { UNNAMED } from "../wire/schemas.ts";
import type { KubeObject } from "../wire/types.ts";
import { issuesOf, kindIssues } from "../wire/validate.ts";
import { metadataOf } from "./objects.ts";
import type { Listing } from "./pages.ts";
import { call, type Handle } from "./send.ts";

/** An event as the server sends it. */
export interface RawEvent {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  object: KubeObject;
}

const TYPES: unknown[] = ["ADDED", "MODIFIED", "DELETED", "BOOKMARK"];
const MAX_EVENT_BYTES = 2 ** 24;

/** Below the 300 s after which Node's `fetch` ends an idle body. */
const MAX_LIFE_SECONDS = 240;

/** Reads one line of a watch. The server's ERROR event is thrown. */
export function parseEvent(sent: Sent, line: string, metadataOnly?: boolean): RawEvent {
  let event: unknown = line;
  try {
    event = parseJson(line);
  } catch { /* Thrown below. */ }
  const { type, object: found } = (event ?? {}) as Record<string, unknown>;
  if (type === "ERROR") throw apiError(sent, 500, found, line);
  if (!TYPES.includes(type)) {
    throw responseError(sent, "has a line that is not a watch event", event);
  }
  const { resource } = sent.address!;
  const object = metadataOnly ? metadataOf(resource, found) : found;
  const issues = type === "BOOKMARK" ? issuesOf(UNNAMED, object) : kindIssues(resource, object);
  if (issues) throw responseError(sent, issues, object);
  return { type, object } as RawEvent;
}

/** One connection of a watch. */
export interface WatchStream {
  /** The lines that the next chunk completes, or `undefined` at the end. */
  read(): Promise<string[] | undefined>;
  close(): void;
}

/** Opens a watch, which ends when the server ends it, or `lifeMs` after it opened. */
export async function openWatch(
  { config, scope }: Handle,
  { query, metadataOnly, onWarning, signal }: Listing,
  resourceVersion: string | undefined,
  lifeMs?: number,
): Promise<WatchStream> {
  // The server is asked to end the watch on time, so silence beyond that is a dead connection.
  const timeoutSeconds = Math.min(Math.ceil(config.timeoutMs / 1000), MAX_LIFE_SECONDS);
  const silenceMs = timeoutSeconds * 1000 + Math.min(config.timeoutMs, 5000);
  const controller = new AbortController();
  const forgetSignal = onAbort(signal, () => controller.abort(signal!.reason));
  const { sent, response } = await call(config, "GET", scope, {
    query: { ...query, resourceVersion, watch: true, allowWatchBookmarks: true, timeoutSeconds },
    signal: controller.signal,
    read: "stream",
    metadataOnly,
    onWarning,
    retries: 0,
  }).catch((error) => {
    forgetSignal();
    throw error;
  });

  const reader = response.body?.getReader();
  const split = lineSplitter(MAX_EVENT_BYTES);
  const silence = new Stopwatch(
    silenceMs,
    () => controller.abort(networkError(sent, `silent for ${silenceMs} ms`)),
  );
  // Cancelling ends a pending read, even with a `fetch` that ignores its signal.
  const cancelRead = (): void => void reader?.cancel().catch(() => {});
  const cancelLife = lifeMs ? after(lifeMs, cancelRead) : undefined;
  onAbort(controller.signal, () => {
    cancelRead();
    cancelLife?.();
    silence.dispose();
    forgetSignal();
  });

  return {
    async read() {
      let chunk: Uint8Array | undefined;
      controller.signal.throwIfAborted();
      silence.start();
      try {
        chunk = (await reader?.read())?.value;
      } catch (cause) {
        controller.signal.throwIfAborted();
        throw networkError(sent, cause);
      }
      silence.stop();
      controller.signal.throwIfAborted();
      if (!chunk) return undefined;
      const lines = split(chunk);
      if (!lines) throw responseError(sent, "has an event of more than 16 MiB");
      return lines;
    },
    close: () => controller.abort(),
  };
}
