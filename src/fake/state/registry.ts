import type { Loose } from "../values.ts";
import { BUILT_IN, kindsOfCrd, type Served } from "./served.ts";

/** The kinds that one cluster serves just now. */
export class Registry {
  readonly #served = new Map(BUILT_IN);
  /** By `apiVersion/kind`; made when it is first needed. */
  #byKind: Map<string, Served> | undefined;

  all(): Served[] {
    return [...this.#served.values()];
  }

  get(apiVersion: string, plural: string): Served | undefined {
    return this.#served.get(`${apiVersion}/${plural}`);
  }

  /** The kind of an object or of an owner reference. */
  kindOf({ apiVersion, kind }: Loose): Served | undefined {
    this.#byKind ??= new Map(this.all().map((it) => [`${it.apiVersion}/${it.kind}`, it]));
    return this.#byKind.get(`${apiVersion}/${kind}`);
  }

  /** Serves a kind. A built-in one stays as it is. */
  add(served: Served): void {
    const key = `${served.apiVersion}/${served.plural}`;
    if (!BUILT_IN.has(key)) this.#served.set(key, served);
    this.#byKind = undefined;
  }

  /** Serves the versions of a CRD, and no others of its kind. */
  define(crd: Loose): void {
    this.forget(crd);
    for (const served of kindsOfCrd(crd)) if (!served.hidden) this.add(served);
  }

  forget(crd: Loose): void {
    for (const [key, { custom, store }] of this.#served) {
      if (custom && store === crd.metadata.name) this.#served.delete(key);
    }
    this.#byKind = undefined;
  }
}
