import { forbiddenField, invalidOptions, type Refusal } from "../refusals.ts";
import { convert, metadataOnly } from "../rules/convert.ts";
import { EventStream } from "../http/event_stream.ts";
import type { OpenWatch } from "../state/state.ts";
import type { Change } from "../state/store.ts";
import { type Loose, withMeta } from "../values.ts";
import type { Call } from "./call.ts";
import { flag, integer } from "./query.ts";
import { selectionOf, tooNew, tooOld, versionIn } from "./list.ts";

const BOOKMARK_EVERY_MS = 60_000;

/** Opens a watch. Its events are queued as they happen, so a slow reader loses none. */
export function watch(
  { state, served, namespace }: Call,
  query: URLSearchParams,
  { partial, signal }: { partial: boolean; signal?: AbortSignal },
): { watch: OpenWatch; body: ReadableStream<Uint8Array> } {
  const { store } = state;
  const selects = selectionOf(served, query);
  const from = versionIn(query);
  const lifeMs = Math.max(integer(query, "timeoutSeconds") ?? 0, 0) * 1000 || Infinity;
  const bookmarks = flag(query, "allowWatchBookmarks");
  const initialEvents = flag(query, "sendInitialEvents");
  if ((initialEvents !== undefined) !== (query.get("resourceVersionMatch") === "NotOlderThan")) {
    const why = "a watch takes sendInitialEvents and NotOlderThan only together";
    throw invalidOptions("ListOptions", forbiddenField("resourceVersionMatch", why));
  }
  let endsAt = state.now + lifeMs;
  let lastBookmark = state.now;

  const send = (type: string, object: Loose): void => {
    try {
      stream.push({ type, object: partial ? metadataOnly(object) : convert(object, served) });
    } catch (error) {
      open.end((error as Refusal).status);
    }
  };
  const bookmark = (annotations?: Loose): void => {
    const metadata = { resourceVersion: String(store.version), annotations };
    if (bookmarks && store.version >= from) {
      send("BOOKMARK", { kind: served.kind, apiVersion: served.apiVersion, metadata });
    }
  };
  const sees = (object?: Loose): object is Loose =>
    !!object && (!namespace || object.metadata.namespace === namespace) &&
    selects?.(object) !== false;
  const onChange = ({ served: { store: kind }, version, before, after }: Change): void => {
    // A watch from a version that is yet to come is silent until then.
    if (kind !== served.store || version <= from) return;
    if (sees(after)) send(sees(before) ? "MODIFIED" : "ADDED", after);
    else if (sees(before)) send("DELETED", withMeta(before, { resourceVersion: String(version) }));
  };
  const timeUp = (): void => {
    bookmark();
    stream.end();
  };
  const stream = new EventStream({
    signal,
    lifeMs,
    onTimeUp: timeUp,
    onClose() {
      store.listeners.delete(onChange);
      state.watches.delete(open);
    },
  });
  const open: OpenWatch = {
    served,
    due: () => Math.min(endsAt, bookmarks ? lastBookmark + BOOKMARK_EVERY_MS : Infinity),
    tick() {
      if (state.now >= endsAt) {
        endsAt = Infinity;
        if (stream.expire()) return;
      }
      if (state.now - lastBookmark >= BOOKMARK_EVERY_MS) {
        lastBookmark = state.now;
        bookmark();
      }
    },
    end(status) {
      if (status) stream.push({ type: "ERROR", object: status });
      stream.end();
    },
    cut: (reason) => stream.cut(reason),
  };
  store.listeners.add(onChange);
  state.watches.add(open);

  if (initialEvents && from > store.version) open.end(tooNew(from, store.version).status);
  else if (initialEvents ?? !from) {
    for (const object of store.snapshot(served.store, namespace, store.version, selects)) {
      send("ADDED", object);
    }
    if (initialEvents) bookmark({ "k8s.io/initial-events-end": "true" });
  } else if (from && from < store.oldest) open.end(tooOld(from, store.oldest).status);
  else if (from) store.since(from).forEach(onChange);
  return { watch: open, body: stream.body };
}
