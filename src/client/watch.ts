import { checkOptions, FUNCTION, TEXT } from "../base/check.ts";
import { follow } from "./follow.ts";
import { admits, listingOf, type PagingOptions, type Reading, READING_RULES } from "./list.ts";
import { handleFor, readOf } from "./objects.ts";
import type { Handle, OnRetry } from "./send.ts";
import { type WatchEvent, WatchMemory } from "./watch_memory.ts";

/** What `watch` takes. */
export interface WatchOptions extends PagingOptions {
  /** Yields only what changed after this version. If it has expired, the 410 is thrown. */
  resourceVersion?: string;
  /** Told of each failure that the watch will retry. Throw from it to end the watch. */
  onRetry?: OnRetry;
  /** Called when the events so far add up to a whole list: at the start, and after each gap. */
  onSync?: () => unknown;
}

/** Yields the selected objects, then each change to them, across any number of connections. */
export async function* watch<T>(
  given: Handle,
  options: Reading<WatchOptions> = {},
): AsyncGenerator<WatchEvent<T>, void, void> {
  checkOptions("watch", options, {
    ...READING_RULES,
    resourceVersion: TEXT,
    onRetry: FUNCTION,
    onSync: FUNCTION,
  });
  const handle = handleFor(given, options);
  const sent = readOf(handle.config, handle.scope);
  const { schema } = handle.scope.resource;
  // "0" means "from anywhere", and a list does that with a version that can be resumed.
  const version = options.resourceVersion === "0" ? undefined : options.resourceVersion;
  const memory = version ? undefined : new WatchMemory();

  for await (const batch of follow(handle, listingOf(options), { ...options, version })) {
    const listed = !Array.isArray(batch);
    // The items are taken out, so that their first forms are not held for the whole watch.
    for (const change of listed ? memory!.changesTo(batch.items.splice(0)) : batch) {
      options.signal?.throwIfAborted();
      const { type, object } = change;
      const valid = !schema || !!change.key || await admits(sent, object, options);
      const event = memory ? memory.note(change, valid) : valid && { type, object };
      if (event) yield event as WatchEvent<T>;
    }
    if (listed) await options.onSync?.();
  }
}
