import { isRecord, stringifyJson } from "../../base/json.ts";
import { badRequest, Refusal } from "../refusals.ts";
import { clone, equal, type Loose, own, put } from "../values.ts";

/** Copies of copies double in size, so the server bounds what they add up to. */
const MAX_COPIED_BYTES = 3 * 2 ** 20;

function reject(): never {
  const message = "the server rejected our request due to an error in our request";
  throw new Refusal(422, "Invalid", message, {});
}

/** The object or list that a pointer ends in, and the last step. */
function locate(root: Loose, pointer: unknown): [parent: Loose, key: string] {
  if (typeof pointer !== "string" || !/^(\/|$)/.test(pointer)) reject();
  const steps = `document${pointer}`.split("/")
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const key = steps.pop()!;
  let parent = root;
  for (const step of steps) {
    parent = read(parent, step);
    if (typeof parent !== "object" || !parent) reject();
  }
  return [parent, key];
}

/** As on the server, a negative index counts from the end. */
function indexIn(size: number, key: string): number {
  if (!/^[+-]?\d+$/.test(key) || +key >= size || +key < -size) reject();
  return +key < 0 ? size + +key : +key;
}

function read(parent: Loose, key: string): Loose[string] {
  return Array.isArray(parent) ? parent[indexIn(parent.length, key)] : own(parent, key);
}

function add(parent: Loose, key: string, value: unknown): void {
  if (!Array.isArray(parent)) put(parent, key, value);
  else parent.splice(key === "-" ? parent.length : indexIn(parent.length + 1, key), 0, value);
}

function remove(parent: Loose, key: string): unknown {
  const value = read(parent, key);
  if (value === undefined) reject();
  if (Array.isArray(parent)) parent.splice(indexIn(parent.length, key), 1);
  else put(parent, key, undefined);
  return value;
}

/**
 * Applies a JSON patch (RFC 6902), and changes neither argument. Like the server, it lets
 * `replace` add a missing key, and `test` and `copy` read one as `null`.
 */
export function jsonPatch(document: unknown, patch: unknown): unknown {
  if (!Array.isArray(patch) || !patch.every(isRecord)) {
    throw badRequest("error decoding patch: a JSON patch is a list of operations");
  }
  const root = { document: clone(document) };
  let copied = 0;
  for (const { op, path, from, value = null } of patch) {
    const moved = op === "move" ? remove(...locate(root, from)) : undefined;
    const [parent, key] = locate(root, path);
    if (op === "add") add(parent, key, clone(value));
    else if (op === "remove") remove(parent, key);
    else if (op === "move") add(parent, key, moved);
    else if (op === "replace") {
      put(parent, Array.isArray(parent) ? `${indexIn(parent.length, key)}` : key, clone(value));
    } else if (op === "copy") {
      const source = read(...locate(root, from)) ?? null;
      if ((copied += stringifyJson(source).length) > MAX_COPIED_BYTES) reject();
      add(parent, key, clone(source));
    } else if (op !== "test" || !equal(read(parent, key) ?? null, value)) reject();
  }
  return root.document;
}
