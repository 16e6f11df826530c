import { checkOptions, FUNCTION, TEXT } from "../wire/check.ts";
import { hasCause, hasCode, type KubeError } from "../wire/errors.ts";
import { encodeSelectors } from "../wire/selectors.ts";
import type { KubeObject } from "../wire/types.ts";
import { networkError } from "./attempt.ts";
import { admits, COLLECTION_RULES, type CollectionOptions, listAll } from "./list.ts";
import { readOf } from "./objects.ts";
import { askedDelay, type Handle, isUncertain, type OnRetry } from "./send.ts";
import { backoff, sleep } from "./time.ts";
import { type WatchEvent, WatchMemory } from "./watch_memory.ts";
import { parseEvent, watchLines } from "./watch_stream.ts";

/** What `watch` takes. */
export interface WatchOptions extends CollectionOptions {
  /** Yields only what changed after this version. If it has expired, the 410 is thrown. */
  resourceVersion?: string;
  /** Told of each failure that the watch will retry. Throw from it to end the watch. */
  onRetry?: OnRetry;
  /** Called when the events so far add up to a whole list: at the start, and after each gap. */
  onSync?: () => unknown;
}

/** A connection that ends sooner than this, with no event, has failed. */
const MIN_LIFE_MS = 900;

/** How often a refusal is retried where it may pass: the first few seconds of a restart. */
const MAX_REFUSALS = 4;

/** Yields the selected objects, then each change to them, across any number of connections. */
export async function* watch(
  handle: Handle,
  options: WatchOptions = {},
): AsyncGenerator<WatchEvent<KubeObject>, void, void> {
  checkOptions("watch", options, {
    ...COLLECTION_RULES,
    resourceVersion: TEXT,
    onRetry: FUNCTION,
    onSync: FUNCTION,
  });
  const { onRetry, signal } = options;
  const query = encodeSelectors(options);
  const sent = readOf(handle.config, handle.scope);
  const { schema } = handle.scope.resource;
  // "0" means "from anywhere", and a list does that with a version that can be resumed.
  let version = options.resourceVersion === "0" ? undefined : options.resourceVersion;
  const memory = version ? undefined : new WatchMemory();
  let [failures, refusals, started, outage] = [0, 0, false, false];

  for (;;) {
    let opened = Infinity;
    let failure: unknown;
    try {
      if (!version) {
        const { body } = await listAll(handle, { query, signal, onRetry });
        started = true;
        // Taken out, so that the first forms of the objects are not held for the whole watch.
        for (const change of memory!.changesTo(body.items.splice(0))) {
          signal?.throwIfAborted();
          const valid = !schema || change.type === "DELETED" ||
            await admits(sent, change.object, options);
          const event = memory!.note(change, valid);
          if (event) yield event;
        }
        version = body.metadata.resourceVersion;
        await options.onSync?.();
      }
      opened = Date.now();
      for await (
        const lines of watchLines(handle, { ...query, resourceVersion: version }, signal)
      ) {
        for (const line of lines) {
          signal?.throwIfAborted();
          if (!line.trim()) continue;
          const raw = parseEvent(sent, line);
          const before = version;
          version = raw.object.metadata?.resourceVersion || version;
          if (raw.type === "BOOKMARK") continue;
          if (version !== before) opened = 0;
          const change = raw as WatchEvent<KubeObject>;
          const valid = !schema || await admits(sent, raw.object, options);
          const event = memory ? memory.note(change, valid) : valid && change;
          if (event) yield event;
        }
      }
    } catch (error) {
      signal?.throwIfAborted();
      failure = error;
    }

    // The server is behind the version: it lags, or its etcd was restored from a backup.
    const tooNew = hasCause(failure, "ResourceVersionTooLarge");
    // A slow refusal is no sign of health, but an event is.
    const refused = hasCode(failure, 401, 403, 404) || !memory && tooNew;
    if (!opened || !refused && Date.now() - opened >= MIN_LIFE_MS) {
      [failures, refusals, started, outage] = [0, 0, true, false];
      if (!failure) continue;
    }
    failure ??= networkError(sent, new Error("the watch ended at once"));
    if (refused) {
      // A token may be in the middle of its rotation, and a server that has just restarted
      // answers 403 or 404 until it has loaded its roles and CRDs.
      const passing = tooNew || started && (outage || hasCode(failure, 401));
      if (!passing || ++refusals > MAX_REFUSALS) throw failure;
    } else if (memory && (hasCode(failure, 410) || tooNew)) {
      version = undefined;
    } else if (isUncertain(failure) || hasCode(failure, 429)) {
      outage = true;
    } else {
      throw failure;
    }
    const error = failure as KubeError;
    const delayMs = (askedDelay(error) ?? 0) + backoff(refused ? refusals + 1 : failures + 1);
    onRetry?.(error, { attempt: ++failures, delayMs });
    await sleep(delayMs, signal);
  }
}
