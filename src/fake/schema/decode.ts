import { isRecord } from "../../base/json.ts";
import { clone, type Loose, own, put, timestamp } from "../values.ts";
import { canonicalQuantity, isQuantity } from "./quantity.ts";
import type { Shape } from "./shape.ts";

/** What decoding met on its way. */
export interface Findings {
  /** The paths of the fields that were dropped. */
  unknown: string[];
  /** Values of the wrong type. They were dropped too. */
  mistyped: string[];
}

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

const isText = (value: unknown): value is string => typeof value === "string";
const isNumber = (value: unknown): boolean =>
  typeof value === "number" || typeof value === "bigint";
const isTime = (value: unknown): value is string =>
  isText(value) && TIME.test(value) && !isNaN(Date.parse(value));
const fits = (bits: number) => (value: unknown): boolean =>
  (Number.isInteger(value) || typeof value === "bigint") &&
  (value as number) >= -(2 ** (bits - 1)) && (value as number) < 2 ** (bits - 1);

const TESTS: Record<string, (value: unknown) => boolean> = {
  any: () => true,
  object: isRecord,
  list: Array.isArray,
  string: isText,
  boolean: (value) => typeof value === "boolean",
  number: isNumber,
  integer: fits(64),
  int32: fits(32),
  intorstring: (value) => isText(value) || fits(32)(value),
  quantity: isQuantity,
  resource: isQuantity,
  bytes: (value) => {
    const text = isText(value) ? value.replace(/[\r\n]/g, "") : "!";
    return text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text);
  },
  time: isTime,
  microtime: (value) => isTime(value) && /\.\d{6}\D/.test(value),
};

/** What a `null` in a list or a map becomes. */
const ZEROS: Loose = {
  object: {},
  list: [],
  string: "",
  bytes: "",
  quantity: "0",
  resource: "0",
  integer: 0,
};

/**
 * A copy of `value` as the server would keep it: without unknown fields, nulls and empty values, and
 * with its defaults. `partial` adds none, and keeps nulls, empty values and quantities as they are.
 */
export function decode(value: Loose, shape: Shape, found: Findings, partial = false): Loose {
  function visitObject(object: Loose, { fields, item, complete }: Shape, path: string): Loose {
    const copy: Loose = {};
    for (const key of Object.keys(object)) {
      const declared = fields?.get(key);
      const field = declared ?? item;
      const given = object[key];
      if (given === undefined) continue;
      if (!field) found.unknown.push(path + key);
      else if (given === null && !partial && (field.schema ? !field.schema.nullable : declared)) {
        continue;
      } else {
        const kept = visit(given, field, path + key);
        if (partial || !isUnset(field, kept)) put(copy, key, kept);
      }
    }
    if (partial || !fields) return copy;
    for (const [key, field] of fields) {
      const value = unsetValue(field);
      if (value === undefined || own(copy, key) !== undefined) continue;
      put(copy, key, value === null ? null : visit(value, field, path + key));
    }
    if (!found.mistyped.length) complete?.(copy);
    return copy;
  }

  function visit(value: unknown, shape: Shape, path: string): unknown {
    const { type } = shape;
    if (value === null) {
      if (partial || shape.schema || type === "any") return null;
      value = ZEROS[type] ?? null;
    }
    if (!TESTS[type](value)) {
      // A custom object's types are a matter for validation, which comes later.
      if (shape.schema) return clone(value);
      found.mistyped.push(`${path} must be of type ${type === "resource" ? "quantity" : type}`);
      return undefined;
    }
    if (type === "object") return visitObject(value as Loose, shape, `${path}.`);
    if (type === "list") {
      return (value as unknown[]).map((item, i) => visit(item, shape.item!, `${path}[${i}]`));
    }
    if (type === "time") return timestamp(Date.parse(value as string));
    if (type === "quantity" || type === "resource") {
      return partial ? String(value) : canonicalQuantity(value, type === "resource");
    }
    if (!shape.ifObject || !isRecord(value) || partial) return clone(value);
    // The server reads these by itself, and says nothing of their unknown fields.
    const inner: Findings = { unknown: [], mistyped: [] };
    const decoded = decode(value, shape.ifObject, inner);
    return inner.mistyped.length ? clone(value) : decoded;
  }

  return visitObject(value, shape, "");
}

/** What decoding gives an object's field when none was sent. */
export function unsetField({ fields }: Shape, key: string): unknown {
  const only = [...fields ?? []].filter(([name]) => name === key);
  return decode({}, { type: "object", fields: new Map(only) }, { unknown: [], mistyped: [] })[key];
}

function unsetValue({ fill, omitEmpty, default: value }: Shape): unknown {
  if (fill !== undefined) return fill;
  return omitEmpty && !value ? undefined : value;
}

/** An empty list that is always written comes back from storage as `null`. */
function isUnset({ omitEmpty, fill }: Shape, value: unknown): boolean {
  if (typeof value !== "object" || !value) return !!omitEmpty && !value;
  for (const _ in value) return false;
  return !!omitEmpty || fill === null;
}
