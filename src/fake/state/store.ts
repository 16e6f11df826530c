import { compare, ensure, type Loose, withMeta } from "../values.ts";
import type { Served } from "./served.ts";

/** One write. A create has no `before`, and a removal no `after`. */
export interface Change {
  served: Served;
  version: number;
  before?: Loose;
  after?: Loose;
}

/** How many of the latest changes a watch can always start from. */
const HISTORY = 10_000;

/** Where an object sorts in a list. */
export function keyOf({ metadata: { namespace, name } }: Loose): string {
  return `${namespace ?? ""}/${name}`;
}

/** The objects and their recent history. A stored object is never changed, only replaced. */
export class Store {
  /** The resourceVersion of the latest write. */
  version = 1;
  /** The oldest resourceVersion whose later changes are all known. */
  oldest = 1;
  readonly listeners: Set<(change: Change) => void> = new Set();
  #history: Change[] = [];
  /** By kind, then namespace, then name. */
  readonly #objects = new Map<string, Map<string, Map<string, Loose>>>();

  get(store: string, namespace: string | undefined, name: string): Loose | undefined {
    return this.#objects.get(store)?.get(namespace ?? "")?.get(name);
  }

  /** Whether a kind has any object. */
  has(store: string): boolean {
    return !!this.#objects.get(store)?.size;
  }

  /** A kind's objects in one namespace or in all, in the order of their creation. */
  all(store: string, namespace?: string): Loose[] {
    const namespaces = this.#objects.get(store);
    if (namespace) return [...namespaces?.get(namespace)?.values() ?? []];
    return [...namespaces?.values() ?? []].flatMap((names) => [...names.values()]);
  }

  /** A kind's objects as they were at `version`, in the order of a list. */
  snapshot(
    store: string,
    namespace: string | undefined,
    version: number,
    selects: (object: Loose) => boolean = () => true,
  ): Loose[] {
    const objects = new Map(
      this.all(store, namespace).filter(selects).map((it) => [keyOf(it), it]),
    );
    for (const { served, before, after } of this.since(version).reverse()) {
      const object = (before ?? after)!;
      if (served.store !== store || (namespace && object.metadata.namespace !== namespace)) {
        continue;
      }
      if (before && selects(before)) objects.set(keyOf(object), before);
      else objects.delete(keyOf(object));
    }
    return [...objects.keys()].sort(compare).map((key) => objects.get(key)!);
  }

  /** The changes after `version`, which must not be older than `oldest`. */
  since(version: number): Change[] {
    return this.#history.slice(version - this.oldest);
  }

  /** Stores an object under a new resourceVersion, and gives what was stored. */
  put(served: Served, object: Loose): Loose {
    const { namespace = "", name } = object.metadata;
    const after = withMeta(object, { resourceVersion: String(this.version + 1) });
    const namespaces = ensure(this.#objects, served.store, () => new Map());
    const names = ensure(namespaces, namespace, () => new Map<string, Loose>());
    const before = names.get(name);
    names.set(name, after);
    this.#record(served, before, after);
    return after;
  }

  remove(served: Served, { metadata: { namespace = "", name } }: Loose): void {
    const namespaces = this.#objects.get(served.store)!;
    const names = namespaces.get(namespace)!;
    const before = names.get(name);
    names.delete(name);
    if (!names.size) namespaces.delete(namespace);
    this.#record(served, before, undefined);
  }

  #record(served: Served, before?: Loose, after?: Loose): void {
    const change = { served, version: ++this.version, before, after };
    if (this.#history.push(change) > 2 * HISTORY) {
      this.#history = this.#history.slice(HISTORY);
      this.oldest += HISTORY;
    }
    for (const listener of this.listeners) listener(change);
  }
}
