import { type KubeError } from "../base/errors.ts";
import { backoff, sleep } from "../base/time.ts";
import { ApiError, hasCause, hasCode, ResponseError } from "../wire/errors.ts";
import type { Query } from "../wire/paths.ts";
import type { KubeObject, List } from "../wire/types.ts";
import { networkError } from "./attempt.ts";
import { listAll } from "./list.ts";
import { readOf } from "./objects.ts";
import { askedDelay, type Handle, isUncertain, MAX_RETRY_AFTER_MS, type OnRetry } from "./send.ts";
import type { Change } from "./watch_memory.ts";
import { parseEvent, watchLines } from "./watch_stream.ts";

/** A connection that ends sooner than this, with no event, has failed. */
const MIN_LIFE_MS = 900;

/** How often a refusal is retried where it may pass: the first few seconds of a restart. */
const MAX_REFUSALS = 4;

/**
 * Yields a whole list, then batches of the events after it, across any number of connections, and
 * another list wherever events were lost. Given a version, it never lists.
 */
export async function* follow(
  handle: Handle,
  query: Query,
  version: string | undefined,
  { onRetry, signal }: { onRetry?: OnRetry; signal?: AbortSignal },
): AsyncGenerator<List<KubeObject> | Change[], void, void> {
  const sent = readOf(handle.config, handle.scope);
  const lists = !version;
  let [failures, refusals, started, outage] = [0, 0, false, false];
  for (;;) {
    let healthyAt = Infinity;
    let failure: unknown;
    try {
      if (!version) {
        const { body } = await listAll(handle, { query, signal, retries: 0 });
        started = true;
        version = body.metadata.resourceVersion;
        yield body;
      }
      for await (
        const lines of watchLines(handle, { ...query, resourceVersion: version }, signal)
      ) {
        healthyAt = Math.min(healthyAt, Date.now() + MIN_LIFE_MS);
        const events: Change[] = [];
        try {
          for (const line of lines) {
            if (!line.trim()) continue;
            const { type, object } = parseEvent(sent, line);
            const next: string | undefined = object.metadata.resourceVersion || version;
            if (type !== "BOOKMARK") {
              events.push({ type, object, line });
              if (next !== version) healthyAt = 0;
            }
            version = next;
          }
        } finally {
          // The events before a failure count, since the version has moved past them.
          yield events;
        }
      }
    } catch (error) {
      signal?.throwIfAborted();
      failure = error;
    }

    // The server is behind the version: it lags, or its etcd was restored from a backup.
    const tooNew = hasCause(failure, "ResourceVersionTooLarge");
    if (!tooNew && Date.now() >= healthyAt) {
      [failures, refusals, started, outage] = [0, 0, true, false];
      if (!failure) continue;
    }
    failure ??= networkError(sent, "the watch ended at once");
    if (lists && (tooNew || hasCode(failure, 410))) {
      version = undefined;
    } else if (tooNew || hasCode(failure, 401, 403, 404)) {
      // A token may be in the middle of its rotation, and a server that has just restarted
      // answers 403 or 404 until it has loaded its roles and CRDs.
      const passing = tooNew || started && (outage || hasCode(failure, 401));
      if (!passing || ++refusals > MAX_REFUSALS) throw failure;
    } else {
      // Besides the network, a list may be cut short, and a token's source may be down for a while.
      outage = failure instanceof ResponseError
        ? !version && /^\{/.test(failure.body as string)
        : isUncertain(failure) || (failure instanceof ApiError ? failure.code === 429 : started);
      if (!outage) throw failure;
    }
    const error = failure as KubeError;
    const delayMs = Math.min(askedDelay(error) ?? 0, MAX_RETRY_AFTER_MS) + backoff(++failures);
    onRetry?.(error, { attempt: failures, delayMs });
    await sleep(delayMs, signal);
  }
}
