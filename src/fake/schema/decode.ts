import { isRecord } from "../../base/json.ts";
import { clone, type Loose, own, put, timestamp } from "../values.ts";
import type { Shape } from "./shape.ts";

/** What decoding met on its way. */
export interface Findings {
  /** The paths of the fields that were dropped. */
  unknown: string[];
  /** Values of the wrong type. They were dropped too. */
  mistyped: string[];
}

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const QUANTITY = /^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;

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
  quantity: (value) => isNumber(value) || isText(value) && QUANTITY.test(value.trim()),
  bytes: (value) => {
    const text = isText(value) ? value.replace(/[\r\n]/g, "") : "!";
    return text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text);
  },
  time: isTime,
  microtime: (value) => isTime(value) && /\.\d{6}\D/.test(value),
};

/** What a `null` in a list or a map becomes. */
const ZEROS: Loose = { object: {}, list: [], string: "", bytes: "", quantity: "0", integer: 0 };

/**
 * A copy of `value` as the server would keep it: without unknown fields, nulls and empty lists,
 * and with the defaults that the schema states. `partial` adds none, and keeps nulls and empties.
 */
export function decode(value: Loose, shape: Shape, found: Findings, partial = false): Loose {
  function visitObject(object: Loose, { fields, item }: Shape, path: string): Loose {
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
        if (partial || !(field.omitEmpty && kept && isEmpty(kept))) put(copy, key, kept);
      }
    }
    if (partial || !fields) return copy;
    for (const [key, field] of fields) {
      if (field.default === undefined || own(copy, key) !== undefined) continue;
      put(copy, key, visit(field.default, field, path + key));
    }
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
      found.mistyped.push(`${path} must be of type ${type}`);
      return undefined;
    }
    if (type === "object") return visitObject(value as Loose, shape, `${path}.`);
    if (type === "list") {
      return (value as unknown[]).map((item, i) => visit(item, shape.item!, `${path}[${i}]`));
    }
    if (type === "time") return timestamp(Date.parse(value as string));
    return type === "quantity" ? String(value) : clone(value);
  }

  return visitObject(value, shape, "");
}

function isEmpty(value: object): boolean {
  for (const _ in value) return false;
  return true;
}
