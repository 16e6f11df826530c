import { checkOptions, FUNCTION, TEXT } from "../base/check.ts";
import type { KubeObject } from "../wire/types.ts";
import { follow } from "./follow.ts";
import { admits, listingOf, type PagingOptions, type Reading, READING_RULES } from "./list.ts";
import { handleFor, readOf } from "./objects.ts";
import type { Handle, OnRetry } from "./send.ts";
import { type WatchEvent, WatchMemory } from "./watch_memory.ts";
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
   * Gives what to keep of an object, which comes as `DELETED` if a gap hides the deletion. The
   * default is all of it. With this, the first list also comes page by page.
   */
  remember?: (object: KubeObject) => KubeObject;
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
    remember: FUNCTION,
  });
  const handle = handleFor(given, options);
  const sent = readOf(handle.config, handle.scope);
  const { schema } = handle.scope.resource;
  // "0" means "from anywhere", and a list does that with a version that can be resumed.
  const version = options.resourceVersion === "0" ? undefined : options.resourceVersion;
  const parse = (line: string): KubeObject => parseEvent(sent, line, options.metadataOnly).object;
  const memory = version ? undefined : new WatchMemory(parse, options.remember);

  for await (const batch of follow(handle, listingOf(options), { ...options, version })) {
    const listed = !Array.isArray(batch);
    const changes = listed ? memory!.changesIn(batch) : batch;
    for (const change of changes) {
      options.signal?.throwIfAborted();
      const { type, object } = change;
      const valid = !schema || !!change.key || await admits(sent, object, options);
      const event = memory ? memory.note(change, valid) : valid && { type, object };
      if (event) yield event as WatchEvent<T>;
    }
    // Or the first forms of the listed objects would be held until the next event.
    changes.length = 0;
    if (listed && batch.isLast) await options.onSync?.();
  }
}
