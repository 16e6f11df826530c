// Helpers for JSON values. Keys come from requests, so "__proto__" and "constructor" are just keys.
import { isRecord } from "../base/json.ts";

/** A JSON object of any kind, whose types were checked when it was decoded. */
// deno-lint-ignore no-explicit-any
export type Loose = Record<string, any>;

/** The value of an object's own key. */
export function own(object: Loose | undefined, key: string): Loose[string] {
  return object && Object.prototype.hasOwnProperty.call(object, key) ? object[key] : undefined;
}

/** Sets an own key, or removes it where the value is `undefined`. */
export function put(object: Loose, key: string, value: unknown): void {
  if (value === undefined) delete object[key];
  else if (key !== "__proto__") object[key] = value;
  else {
    const open = { enumerable: true, writable: true, configurable: true };
    Object.defineProperty(object, key, { value, ...open });
  }
}

/** A deep copy. */
export function clone<T>(value: T): T {
  if (Array.isArray(value)) return value.map(clone) as T;
  if (!isRecord(value)) return value;
  const copy: Loose = {};
  for (const key of Object.keys(value)) put(copy, key, clone(value[key]));
  return copy as T;
}

/** Deep equality, in which a key that holds `undefined` is absent. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  }
  if (!isRecord(a) || !isRecord(b)) return false;
  return Object.keys(a).every((key) => equal(a[key], own(b, key))) &&
    Object.keys(b).every((key) => b[key] === undefined || own(a, key) !== undefined);
}

/** The value at a path such as `spec.replicas` or `.spec.replicas`. */
export function valueAt(object: Loose, path: string): Loose[string] {
  return path.replace(/^\./, "").split(".").reduce(own, object);
}

/** A copy with other metadata. An empty list removes its field, as it does on the server. */
export function withMeta(object: Loose, changes: Loose): Loose {
  const metadata = { ...object.metadata };
  for (const key in changes) {
    metadata[key] = changes[key]?.length === 0 ? undefined : changes[key];
  }
  return { ...object, metadata };
}

/** The value of a map's key, which `make` supplies the first time. */
export function ensure<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, value = make());
  return value;
}

/** A time as the API writes it, in whole seconds. */
export function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}

/** Orders strings as the server does, whatever the locale. */
export function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** A copy of a list of conditions with this one set. Its time moves only when its status does. */
export function withCondition(conditions: Loose[] = [], condition: Loose, now: number): Loose[] {
  const old = conditions.find(({ type }) => type === condition.type);
  const since = old && old.status === condition.status ? old.lastTransitionTime : timestamp(now);
  const next = { ...condition, lastTransitionTime: since };
  return old ? conditions.map((it) => it === old ? next : it) : [...conditions, next];
}
