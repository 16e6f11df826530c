import { checkOptions, FUNCTION, refuse, TEXT } from "../base/check.ts";
import { follow, type ListPart } from "./follow.ts";
import { admits, listingOf, type PagingOptions, type Reading, READING_RULES } from "./list.ts";
import { handleFor, readOf } from "./objects.ts";
import type { Handle, OnRetry } from "./send.ts";
import { type Change, type WatchEvent, WatchMemory } from "./watch_memory.ts";
import { parseEvent } from "./watch_stream.ts";

/** What `watch` takes. */
export interface WatchOptions extends PagingOptions {
  /** Yields only what changed after this version. If it has expired, the 410 is thrown. */
  resourceVersion?: string;
  /** Told of each failure that the watch will retry. Throw from it to end the watch. */
  onRetry?: OnRetry;
  /** Called when the events so far add up to a whole list: at the start, and after each gap. */
  onSync?: () => unknown;
  /**
   * For a caller that keeps its own cache, so that the watch need remember nothing. It is called
   * before each list, whose objects then all come as `ADDED`. Whatever has not come by the next
   * `onSync` has been deleted. A `DELETED` object comes even if it fails the schema.
   */
  onReset?: () => unknown;
}

/** What a page of a list tells the caller. A memory waits for the whole list, and compares. */
function changesIn({ items, isFirst, isLast }: ListPart, memory?: WatchMemory): Change[] {
  // The items are taken out, so that their first forms are not held for the whole watch.
  const page = items.splice(0);
  if (!memory) return page.map((object) => ({ type: "ADDED", object }));
  memory.gather(page, isFirst);
  return isLast ? memory.changesToList() : [];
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
    onReset: FUNCTION,
  });
  const { onSync, onReset, signal } = options;
  if (onReset && !onSync) refuse("watch: onReset needs onSync, or a deletion could go unnoticed");
  const handle = handleFor(given, options);
  const sent = readOf(handle.config, handle.scope);
  const { schema } = handle.scope.resource;
  // "0" means "from anywhere", and a list does that with a version that can be resumed.
  const version = options.resourceVersion === "0" ? undefined : options.resourceVersion;
  const memory = version || onReset
    ? undefined
    : new WatchMemory((line) => parseEvent(sent, line, options.metadataOnly).object);

  for await (const batch of follow(handle, listingOf(options), { ...options, version })) {
    const isListed = !Array.isArray(batch);
    if (isListed && batch.isFirst) await onReset?.();
    for (const change of isListed ? changesIn(batch, memory) : batch) {
      signal?.throwIfAborted();
      const { type, object } = change;
      const valid = !schema || !!change.key || await admits(sent, object, options);
      const isTold = valid || (onReset && type === "DELETED");
      const event = memory ? memory.note(change, valid) : isTold && { type, object };
      if (event) yield event as WatchEvent<T>;
    }
    if (isListed && batch.isLast) await onSync?.();
  }
}
