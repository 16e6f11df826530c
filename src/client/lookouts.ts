// The watches behind waits. A few waits each watch their own name, which costs the server little and
// is all that some users may do. Many share one watch of the collection. A wait joins only a watch
// that has not listed yet, so it never sees a state from before it began.
import type { KubeError } from "../base/errors.ts";
import { after, onAbort } from "../base/time.ts";
import { hasCode } from "../wire/errors.ts";
import { keyOf, type ObjectAddress, pathOf } from "../wire/paths.ts";
import { encodeSelectors } from "../wire/selectors.ts";
import type { KubeObject } from "../wire/types.ts";
import type { Config } from "./config.ts";
import { follow } from "./follow.ts";
import type { Handle } from "./send.ts";

/** A wait, as a watch sees it. */
export interface Subscriber {
  address: ObjectAddress;
  /** Set where the wait is for a whole selection, which is worth a watch of the collection. */
  isInBulk: boolean;
  /** Until this `performance.now()` the object's metadata is enough for a watch that is shared. */
  metadataUntil: number;
  /** Told what has the name now, if anything. */
  onState(now: KubeObject | undefined): void;
  /** Told of each failure that is ridden out, and of `undefined` once the watch works again. */
  onTrouble(error: KubeError | undefined): void;
  /** The watch has failed for good. */
  onEnd(error: unknown): void;
}

/** One watch, and the waits that it serves. */
interface Lookout {
  controller: AbortController;
  subscribers: Set<Subscriber>;
}

/** How many watches a collection has before its waits are gathered under one. */
const MAX_LOOKOUTS = 8;
const GATHER_MS = 250;

/** The waits for objects of one collection. */
class Collection {
  #handle: Handle;
  #newcomers = new Set<Subscriber>();
  #lookouts = new Set<Lookout>();
  #cancelGathering: (() => void) | undefined;
  #mayWatchAll = true;

  constructor(handle: Handle) {
    this.#handle = handle;
  }

  add(subscriber: Subscriber): void {
    if (this.#newcomers.add(subscriber).size > 1) return;
    // Once there are many watches, newcomers gather for a while, since each admission lists again.
    if (this.#lookouts.size < MAX_LOOKOUTS) Promise.resolve().then(() => this.#admit());
    else this.#cancelGathering = after(GATHER_MS, () => this.#admit());
  }

  /** Ends a subscription, and says whether it was the last. */
  remove(subscriber: Subscriber): boolean {
    this.#newcomers.delete(subscriber);
    if (!this.#newcomers.size) this.#cancelGathering?.();
    for (const lookout of this.#lookouts) {
      lookout.subscribers.delete(subscriber);
      if (!lookout.subscribers.size) this.#close(lookout);
    }
    return !this.#newcomers.size && !this.#lookouts.size;
  }

  #close(lookout: Lookout): void {
    this.#lookouts.delete(lookout);
    lookout.controller.abort();
  }

  #admit(): void {
    const group = [...this.#newcomers];
    this.#newcomers.clear();
    if (!group.length) return;
    const areFew = this.#lookouts.size + group.length <= MAX_LOOKOUTS && !group[0].isInBulk;
    if (areFew || !this.#mayWatchAll) return group.forEach((one) => this.#open([one]));
    if (this.#lookouts.size >= MAX_LOOKOUTS) {
      for (const lookout of this.#lookouts) {
        for (const subscriber of lookout.subscribers) group.push(subscriber);
        this.#close(lookout);
      }
    }
    this.#open(group);
  }

  #open(group: Subscriber[], mayBePartial = true): void {
    const lookout = { controller: new AbortController(), subscribers: new Set(group) };
    this.#lookouts.add(lookout);
    const until = group.reduce((time, one) => Math.min(time, one.metadataUntil), Infinity);
    const metadataOnly = mayBePartial && group.length > 1 && until > performance.now();
    if (metadataOnly) {
      const cancelTimer = after(until - performance.now(), () => {
        this.#close(lookout);
        this.#open([...lookout.subscribers], false);
      });
      onAbort(lookout.controller.signal, cancelTimer);
    }
    this.#report(lookout, metadataOnly).catch((error) => {
      if (lookout.controller.signal.aborted) return;
      this.#close(lookout);
      const isTooWide = group.length > 1 && hasCode(error, 403);
      if (isTooWide) this.#mayWatchAll = false;
      for (const subscriber of lookout.subscribers) {
        if (isTooWide) this.#open([subscriber]);
        else subscriber.onEnd(error);
      }
    });
  }

  async #report(
    { controller: { signal }, subscribers }: Lookout,
    metadataOnly: boolean,
  ): Promise<void> {
    const { config, scope } = this.#handle;
    // An object that has a namespace, though its kind is said to have none, must not look missing.
    const keyFor = scope.resource.namespaced ? keyOf : ({ name }: { name: string }) => name;
    const byKey = new Map<string, Subscriber[]>();
    for (const subscriber of subscribers) {
      const key = keyFor(subscriber.address);
      byKey.set(key, [...byKey.get(key) ?? [], subscriber]);
    }
    const tell = (key: string, now: KubeObject | undefined): void =>
      byKey.get(key)?.forEach((subscriber) =>
        subscribers.has(subscriber) && subscriber.onState(now)
      );
    const onTrouble = (error?: KubeError): void =>
      subscribers.forEach((one) => one.onTrouble(error));

    const [{ address: { namespace, name } }] = subscribers;
    const isAlone = subscribers.size === 1;
    const handle = isAlone ? { config, scope: { ...scope, namespace } } : this.#handle;
    // No label selector: an object that loses its label would look deleted.
    const query = isAlone ? encodeSelectors({ fieldSelector: { "metadata.name": name } }) : {};
    const listing = { query, metadataOnly, signal };
    let unlisted = new Set<string>();
    for await (const batch of follow(handle, listing, { onRetry: onTrouble })) {
      signal.throwIfAborted();
      if (Array.isArray(batch)) {
        if (!batch.length) onTrouble();
        for (const { type, object } of batch) {
          tell(keyFor(object.metadata), type === "DELETED" ? undefined : object);
        }
        continue;
      }
      if (batch.isFirst) unlisted = new Set(byKey.keys());
      for (const item of batch.items.splice(0)) {
        const key = keyFor(item.metadata);
        if (unlisted.delete(key)) tell(key, item);
      }
      if (batch.isLast) unlisted.forEach((key) => tell(key, undefined));
    }
  }
}

const collections = new WeakMap<Config, Map<string, Collection>>();

/** Reports each state of one object. It gives the function that ends this. */
export function subscribe({ config, scope }: Handle, subscriber: Subscriber): () => void {
  const { resource } = scope;
  const where = { resource, namespace: scope.namespace && subscriber.address.namespace };
  const key = `${resource.kind} ${pathOf(where)}`;
  const open = collections.get(config) ?? new Map<string, Collection>();
  const collection = open.get(key) ?? new Collection({ config, scope: where });
  collections.set(config, open.set(key, collection));
  collection.add(subscriber);
  return () => {
    if (collection.remove(subscriber) && open.get(key) === collection) open.delete(key);
  };
}
