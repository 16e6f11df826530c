import { keyOf } from "../wire/paths.ts";
import type { KubeObject } from "../wire/types.ts";

/** A change to one object. A deleted object comes in the last form that was seen. */
export interface WatchEvent<T> {
  type: "ADDED" | "MODIFIED" | "DELETED";
  object: T;
}

/** An event on its way to the caller. */
export interface Change extends WatchEvent<KubeObject> {
  /** The event as it was sent, unless it comes from a list. */
  line?: string;
  /** Set for a deletion that a list has shown. */
  key?: string;
}

/** The uid and the version are copied out, since the caller may change the object. */
interface Seen {
  uid: string;
  version: string;
  /** The event's line where there is one: a string costs the heap far less than its objects. */
  form: KubeObject | string;
}

/** The live objects that a watch has told its caller of, so that it can tell what a gap hid. */
export class WatchMemory {
  #seen = new Map<string, Seen>();
  #pages: KubeObject[][] = [];
  #parse: (line: string) => KubeObject;

  /** `parse` gives the object of an event's line. */
  constructor(parse: (line: string) => KubeObject) {
    this.#parse = parse;
  }

  /** Notes an event, and gives what the caller is to be told of it. */
  note(
    { type, object, line, key = keyOf(object.metadata) }: Change,
    valid: boolean,
  ): WatchEvent<KubeObject> | undefined {
    const seen = this.#seen.get(key);
    if (type === "DELETED") {
      this.#seen.delete(key);
      // An object that turned invalid has still gone, and the caller holds its last valid form.
      return seen && { type, object: valid ? object : this.#objectOf(seen) };
    }
    if (!valid) return undefined;
    this.#seen.set(key, {
      uid: object.metadata.uid,
      version: object.metadata.resourceVersion,
      form: line ?? object,
    });
    return { type: seen ? "MODIFIED" : "ADDED", object };
  }

  /** Takes a page of a list. */
  gather(items: KubeObject[], isFirst: boolean): void {
    if (isFirst) this.#pages = [];
    this.#pages.push(items);
  }

  /** The events that lead from what was seen to the gathered list, deletions first. */
  changesToList(): Change[] {
    const missing = new Map(this.#seen);
    const changes: Change[] = [];
    for (const object of this.#pages.splice(0).flat()) {
      const key = keyOf(object.metadata);
      const seen = missing.get(key);
      const same = seen && seen.uid === object.metadata.uid;
      if (same) missing.delete(key);
      if (!same || seen.version !== object.metadata.resourceVersion) {
        changes.push({ type: "MODIFIED", object });
      }
    }
    return [...missing].map(([key, seen]): Change => ({
      type: "DELETED",
      object: this.#objectOf(seen),
      key,
    }))
      .concat(changes);
  }

  #objectOf({ form }: Seen): KubeObject {
    return typeof form === "string" ? this.#parse(form) : form;
  }
}
