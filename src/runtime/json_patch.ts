import { isRecord } from "../base/json.ts";
import type { JsonPatchOperation } from "../wire/types.ts";

/** A key such as "constructor" must not be found on the prototype. */
const has = (record: object, key: string): boolean =>
  Object.prototype.hasOwnProperty.call(record, key);

/** Whether two JSON values are equal, whatever the order of their keys. */
export function jsonEquals(left: unknown, right: unknown): boolean {
  // With a list of its own, since a stored object may be nested more deeply than the stack allows.
  const pairs = [[left, right]];
  for (const [a, b] of pairs) {
    if (a === b) continue;
    if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) {
      a.forEach((item, index) => pairs.push([item, b[index]]));
    } else if (isRecord(a) && isRecord(b) && Object.keys(a).length === Object.keys(b).length) {
      for (const key of Object.keys(a)) {
        if (!has(b, key)) return false;
        pairs.push([a[key], b[key]]);
      }
    } else return false;
  }
  return true;
}

function* listSteps(from: unknown[], to: unknown[], path: string): Iterable<JsonPatchOperation> {
  // The equal items at the end are set aside, so that an insertion does not rewrite them all.
  let [fromEnd, toEnd] = [from.length, to.length];
  while (fromEnd && toEnd && jsonEquals(from[fromEnd - 1], to[toEnd - 1])) {
    fromEnd--;
    toEnd--;
  }
  const shared = Math.min(fromEnd, toEnd);
  for (let at = 0; at < shared; at++) yield* patchSteps(from[at], to[at], `${path}/${at}`);
  for (let at = fromEnd - 1; at >= shared; at--) yield { op: "remove", path: `${path}/${at}` };
  for (let at = shared; at < toEnd; at++) yield { op: "add", path: `${path}/${at}`, value: to[at] };
}

/** The JSON patch (RFC 6902) that turns one JSON value into another. What is equal is left alone. */
export function* patchSteps(from: unknown, to: unknown, path = ""): Iterable<JsonPatchOperation> {
  if (Array.isArray(from) && Array.isArray(to)) {
    yield* listSteps(from, to, path);
  } else if (isRecord(from) && isRecord(to)) {
    for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
      const inner = `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
      if (!has(to, key)) yield { op: "remove", path: inner };
      else if (!has(from, key)) yield { op: "add", path: inner, value: to[key] };
      else yield* patchSteps(from[key], to[key], inner);
    }
  } else if (from !== to) {
    yield { op: "replace", path, value: to };
  }
}
