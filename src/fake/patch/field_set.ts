// A field is a path of steps as `managedFields` writes them (`f:name`, `k:{"name":"a"}`, `v:"a"`),
// each of them after a line break.
import { isRecord, stringifyJson } from "../../base/json.ts";
import { quote } from "../refusals.ts";
import { fieldShape, type Shape } from "../schema/shape.ts";
import { compare, equal, type Loose, own, put } from "../values.ts";

/** One part of a value that can have an owner of its own. */
export interface Part {
  step: string;
  /** The object's key, or the list's index. */
  key: string | number;
  value: unknown;
  shape: Shape;
  /** A field that the schema names, as against a map's entry or a list's item. */
  declared: boolean;
}

/** Stands for a value whose parts are fields themselves. */
const COMPOUND = Symbol();

/** The path of a step below `path`. */
export function below(path: string, step: string): string {
  return `${path}\n${step.replace(/[%\n]/g, encodeURIComponent)}`;
}

function stepsOf(path: string): string[] {
  return path.split("\n").slice(1).map((step) => step.replace(/%25|%0A/g, decodeURIComponent));
}

function itemStep(item: unknown, { keys, item: shape }: Shape): string {
  if (!keys) return `v:${stringifyJson(item)}`;
  const id: Loose = {};
  for (const key of [...keys].sort()) {
    put(id, key, own(item as Loose, key) ?? (fieldShape(shape!, key).default || undefined));
  }
  return `k:${stringifyJson(id)}`;
}

/** The parts of a value, or `undefined` where it is owned as a whole. */
export function partsOf(value: unknown, shape: Shape): Part[] | undefined {
  if (isRecord(value) && !shape.atomic) {
    return Object.keys(value).filter((key) => value[key] !== undefined).map((key) => ({
      step: `f:${key}`,
      key,
      value: value[key],
      shape: fieldShape(shape, key),
      declared: !!shape.fields?.has(key),
    }));
  }
  if (!Array.isArray(value) || !(shape.keys || shape.set)) return undefined;
  return value.map((item, key) => (
    { step: itemStep(item, shape), key, value: item, shape: shape.item!, declared: false }
  ));
}

function flatten(value: unknown, shape: Shape): Map<string, unknown> {
  const fields = new Map<string, unknown>();
  (function visit(value: unknown, shape: Shape, path: string): void {
    const parts = partsOf(value, shape);
    // An item that a list has twice is another value than the same item once.
    if (path) {
      fields.set(path, fields.has(path) ? [fields.get(path), value] : parts ? COMPOUND : value);
    }
    for (const part of parts ?? []) visit(part.value, part.shape, below(path, part.step));
  })(value, shape, "");
  return fields;
}

/** The fields that a write adds or changes, and those that it removes. */
export function difference(
  before: Loose,
  after: Loose,
  shape: Shape,
): { changed: Set<string>; removed: Set<string> } {
  const old = flatten(before, shape);
  const changed = new Set<string>();
  for (const [path, value] of flatten(after, shape)) {
    // Pruning leaves null for what it has emptied, which changes only the parts.
    const emptied = value === null && old.get(path) === COMPOUND;
    if (!emptied && !equal(old.get(path), value)) changed.add(path);
    old.delete(path);
  }
  return { changed, removed: new Set(old.keys()) };
}

/** The fields that applying `config` lays claim to. */
export function claimsOf(config: Loose, shape: Shape): Set<string> {
  const claims = new Set<string>();
  (function visit(parts: Part[], parent: string): void {
    for (const { step, value, shape, declared } of parts) {
      const path = below(parent, step);
      const inner = partsOf(value, shape);
      if (!inner || !declared || (!inner.length && isRecord(value))) claims.add(path);
      if (inner) visit(inner, path);
    }
  })(partsOf(config, shape) ?? [], "");
  return claims;
}

/** A set of fields as the tree that `fieldsV1` holds. */
export function toTree(fields: Set<string>): Loose {
  const tree: Loose = {};
  const nodes = new Map<string, Loose>();
  for (const path of [...fields].sort(compare)) {
    let node = tree;
    for (const step of stepsOf(path)) {
      if (!own(node, step)) put(node, step, {});
      node = node[step];
    }
    nodes.set(path, node);
  }
  for (const node of nodes.values()) if (Object.keys(node).length) node["."] = {};
  return tree;
}

/** The reverse of {@link toTree}. */
export function fromTree(tree: unknown, path = "", fields: Set<string> = new Set()): Set<string> {
  const entries = Object.entries(isRecord(tree) ? tree : {});
  if (path && !entries.length) fields.add(path);
  for (const [step, inner] of entries) {
    if (step !== ".") fromTree(inner, below(path, step), fields);
    else if (path) fields.add(path);
  }
  return fields;
}

/** A field as errors name it: `.spec.containers[name="a"].image`. */
export function describeField(path: string): string {
  return stepsOf(path).map((step) => {
    const text = step.slice(2);
    if (step.startsWith("f:")) return `.${text}`;
    if (step.startsWith("v:")) return `[=${text}]`;
    return `[${Object.entries(JSON.parse(text)).map(([key, id]) => `${key}=${quote(id)}`)}]`;
  }).join("");
}
