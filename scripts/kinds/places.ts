import { type Api, type OpenApiSchema, referenceOf } from "./openapi.ts";

/** The way to a value inside an object. `0` is the first item of a list. */
export type Path = (string | 0)[];

/** Where in a kind's objects a type can stand. */
export interface Place {
  id: string;
  path: Path;
}

/** Each type that a kind holds, at its first place in the kind, and its first in the status. */
export function placesOf(root: string, { schemas }: Api): Place[] {
  const places = new Map<string, Place>();

  function visit(schema: OpenApiSchema, path: Path): void {
    if (schema.items) return visit(schema.items, [...path, 0]);
    if (schema.additionalProperties) return visit(schema.additionalProperties, [...path, "key"]);
    const id = referenceOf(schema);
    if (!id || !schemas[id].properties || id.endsWith(".ObjectMeta")) return;
    const key = `${id} ${path[0] === "status"}`;
    if (places.has(key)) return;
    places.set(key, { id, path });
    for (const [name, field] of Object.entries(schemas[id].properties)) {
      visit(field, [...path, name]);
    }
  }

  visit({ $ref: root }, []);
  return [...places.values()];
}

export function valueAt(object: unknown, path: Path): unknown {
  return path.reduce((parent, step) => (parent as Record<string, unknown>)?.[step], object);
}

/** A copy of `object` with `value` at `path`, and with whatever leads there. */
export function withValue(object: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const child = withValue(valueAt(object, [step]), rest, value);
  return step === 0 ? [child] : { ...object as object, [step]: child };
}
