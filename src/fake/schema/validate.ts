import { isRecord } from "../../base/json.ts";
import type { StatusCause } from "../../wire/types.ts";
import { invalidField, requiredField, unsupportedField } from "../refusals.ts";
import { equal, type Loose, own } from "../values.ts";
import { fieldShape, type Shape } from "./shape.ts";

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" || Number.isInteger(value) ? "integer" : typeof value;
}

function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(pattern, "u").test(text);
  } catch {
    // Go's syntax is wider than JavaScript's.
    return true;
  }
}

/** The first of a schema's bounds that a value breaks, in words. */
function brokenBound(value: unknown, schema: Loose): string | undefined {
  const { minimum, maximum, minLength, minItems, pattern } = schema;
  if (typeof value === "number" || typeof value === "bigint") {
    const or = (exclusive: boolean): string => exclusive ? "" : "or equal to ";
    if (schema.exclusiveMinimum ? value <= minimum : value < minimum) {
      return `should be greater than ${or(schema.exclusiveMinimum)}${minimum}`;
    }
    if (schema.exclusiveMaximum ? value >= maximum : value > maximum) {
      return `should be less than ${or(schema.exclusiveMaximum)}${maximum}`;
    }
  } else if (typeof value === "string") {
    const { length } = [...value];
    if (length < minLength) return `should be at least ${minLength} chars long`;
    if (length > schema.maxLength) return `should be at most ${schema.maxLength} chars long`;
    if (pattern && !matches(pattern, value)) return `should match '${pattern}'`;
  } else if (Array.isArray(value)) {
    if (value.length < minItems) return `should have at least ${minItems} items`;
    if (value.length > schema.maxItems) return `should have at most ${schema.maxItems} items`;
  }
}

/** Where a custom object breaks its CRD's types, `required`, `enum`, bounds or patterns. */
export function schemaCauses(value: unknown, shape: Shape, path = ""): StatusCause[] {
  const { schema } = shape;
  if (!schema || (value === null && schema.nullable)) return [];
  const type = typeOf(value);
  const wanted = schema["x-kubernetes-int-or-string"] ? "integer,string" : schema.type;
  if (wanted && !String(wanted).replace("number", "number,integer").split(",").includes(type)) {
    const cause = invalidField(path, type, `${path} in body must be of type ${wanted}: "${type}"`);
    return [{ ...cause, reason: "FieldValueTypeInvalid" }];
  }
  if (Array.isArray(schema.enum) && !schema.enum.some((known) => equal(known, value))) {
    return [unsupportedField(path, value, schema.enum)];
  }
  const bound = brokenBound(value, schema);
  if (bound) return [invalidField(path, value, `${path} in body ${bound}`)];
  if (Array.isArray(value)) {
    return value.flatMap((item, i) => schemaCauses(item, shape.item!, `${path}[${i}]`));
  }
  if (!isRecord(value)) return [];
  const at = (key: string): string => path ? `${path}.${key}` : key;
  const required: string[] = Array.isArray(schema.required) ? schema.required : [];
  return [
    ...Object.keys(value).filter((key) => value[key] !== undefined)
      .flatMap((key) => schemaCauses(value[key], fieldShape(shape, key), at(key))),
    ...required.filter((key) => own(value, key) === undefined).map((key) => requiredField(at(key))),
  ];
}
