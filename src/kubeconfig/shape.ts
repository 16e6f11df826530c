import { refuse } from "../base/check.ts";
import { isRecord } from "../base/json.ts";

/** What a value must be: a primitive, a list of one shape, or fields. `"*"` is any other field. */
export type Shape = "string" | "boolean" | "any" | readonly [Shape] | {
  readonly [field: string]: Shape;
};

/** The type of a value that has the shape. */
export type Shaped<S> = S extends "string" ? string
  : S extends "boolean" ? boolean
  : S extends "any" ? unknown
  : S extends readonly [infer Item] ? Shaped<Item>[]
  : S extends { "*": infer Value } ? Record<string, Shaped<Value>>
  : { -readonly [Field in keyof S]?: Shaped<S[Field]> };

function kindOf(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (typeof value === "bigint") return "a number";
  return isRecord(value) ? "a mapping" : `a ${typeof value}`;
}

/**
 * Reads a value as Go reads JSON into a struct: `null` is the zero value, and unknown fields are
 * dropped. An error names the place and never the value, which may be a secret.
 */
export function shaped<const S extends Shape>(value: unknown, shape: S, source: string): Shaped<S> {
  function read(value: unknown, shape: Shape, place: string): unknown {
    if (shape === "any") return value;
    const zero = shape === "string" ? "" : shape === "boolean" ? false : shape.length ? [] : {};
    value ??= zero;
    if (kindOf(value) !== kindOf(zero)) {
      const hint = zero === "" && typeof value !== "object" ? ": put it in quotes" : "";
      refuse(`${source}: ${place || "it"} must be ${kindOf(zero)}, not ${kindOf(value)}${hint}`);
    }
    if (Array.isArray(value)) {
      return value.map((item, index) => read(item, (shape as [Shape])[0], `${place}[${index}]`));
    }
    if (!isRecord(value)) return value;
    const fields = new Map(Object.entries(shape as Record<string, Shape>));
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, item]) => {
        const field = fields.get(key) ?? fields.get("*");
        if (!field || item === null) return [];
        return [[key, read(item, field, place ? `${place}.${key}` : key)]];
      }),
    );
  }
  return read(value, shape, "") as Shaped<S>;
}
