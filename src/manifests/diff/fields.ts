// Compares two forms of one object, field by field.
import { isRecord, stringifyJson } from "../../base/json.ts";
import type { UnknownObject } from "../../wire/types.ts";
import { groupKindOf } from "../manifest.ts";

/** One field that differs. */
export interface FieldChange {
  /** Such as `spec.replicas`, `data["app.conf"]` or `spec.containers[name=web].image`. */
  path: string;
  /** Unset where the field is added. */
  before?: unknown;
  /** Unset where the field is removed. */
  after?: unknown;
}

const HIDDEN = "(hidden)";

/** Tools keep copies of a whole manifest in annotations, so those of a Secret are secret too. */
const SECRET_FIELD = /^(data|stringData|metadata\.annotations)\b/;

function fieldPath(path: string, key: string): string {
  if (!/^[A-Za-z_][\w-]*$/.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}

/** A list's items by name, if each has one of its own, as containers and variables do. */
export function byName(list: unknown[]): Map<string, unknown> | undefined {
  const items = new Map<string, unknown>();
  for (const item of list) {
    if (isRecord(item) && typeof item.name === "string") items.set(item.name, item);
  }
  return items.size === list.length ? items : undefined;
}

function* mapChanges(
  before: Map<string, unknown>,
  after: Map<string, unknown>,
  changesOf: (key: string, before: unknown, after: unknown) => Iterable<FieldChange>,
): Generator<FieldChange> {
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    yield* changesOf(key, before.get(key), after.get(key));
  }
}

function whole(path: string, before: unknown, after: unknown): FieldChange[] {
  if (before === after) return [];
  return [{ path, ...before !== undefined && { before }, ...after !== undefined && { after } }];
}

function listChanges(path: string, before: unknown[], after: unknown[]): Iterable<FieldChange> {
  const [old, now] = [byName(before), byName(after)];
  const shared = (a: Map<string, unknown>, b: Map<string, unknown>): string =>
    stringifyJson([...a.keys()].filter((name) => b.has(name)));
  if (old && now && shared(old, now) === shared(now, old)) {
    return mapChanges(
      old,
      now,
      (name, a, b) => (a && b ? changes : whole)(`${path}[name=${name}]`, a, b),
    );
  }
  if (before.length !== after.length) return whole(path, before, after);
  return before.flatMap((item, index) => [...changes(`${path}[${index}]`, item, after[index])]);
}

function changes(path: string, before: unknown, after: unknown): Iterable<FieldChange> {
  if (Array.isArray(before) && Array.isArray(after)) return listChanges(path, before, after);
  const [old = {}, now = {}] = [before, after];
  if (!isRecord(old) || !isRecord(now)) return whole(path, before, after);
  const [a, b] = [new Map(Object.entries(old)), new Map(Object.entries(now))];
  // An empty map may mean something, as `emptyDir: {}` does.
  if (!a.size && !b.size) return before && after ? [] : whole(path, before, after);
  return mapChanges(a, b, (key, x, y) => changes(fieldPath(path, key), x, y));
}

/** An object without what the server changes by itself. */
function comparable(object: UnknownObject, ownsStatus: boolean): unknown {
  const bookkeeping = {
    managedFields: undefined,
    resourceVersion: undefined,
    generation: undefined,
  };
  const metadata = { ...object.metadata, ...bookkeeping };
  return { ...object, metadata, ...ownsStatus && { status: undefined } };
}

/** The fields that differ, with a Secret's values hidden. A status that is a subresource is left out. */
export function changedFields(
  before: UnknownObject,
  after: UnknownObject,
  hasStatusSubresource: boolean,
): FieldChange[] {
  const [old, now] = [before, after].map((object) => comparable(object, hasStatusSubresource));
  const isSecret = groupKindOf(after) === "Secret";
  return [...changes("", old, now)].map((change) => {
    if (!isSecret || !SECRET_FIELD.test(change.path)) return change;
    const { path } = change;
    return {
      path,
      ..."before" in change && { before: HIDDEN },
      ..."after" in change && { after: HIDDEN },
    };
  });
}
