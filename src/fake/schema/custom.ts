import { isRecord } from "../../base/json.ts";
import type { Loose } from "../values.ts";
import { builtinShape } from "./builtin.ts";
import { ANYTHING, type Shape } from "./shape.ts";

function shapeOf(schema: unknown, inherited = false): Shape {
  if (!isRecord(schema)) return ANYTHING;
  const { type, properties, additionalProperties: others, items } = schema as Loose;
  const open = inherited || !!schema["x-kubernetes-preserve-unknown-fields"];
  const shape: Shape = { type: "any", schema, default: schema.default };
  if (type === "array") {
    const listType = schema["x-kubernetes-list-type"];
    const keys = schema["x-kubernetes-list-map-keys"];
    return {
      ...shape,
      type: "list",
      item: shapeOf(items, open),
      set: listType === "set",
      keys: listType === "map" && Array.isArray(keys) ? keys.map(String) : undefined,
    };
  }
  if (type !== "object") return { ...shape, item: ANYTHING };
  const declared = Object.entries(isRecord(properties) ? properties : {});
  const fields = new Map(declared.map(([name, field]) => [name, shapeOf(field)]));
  if (schema["x-kubernetes-embedded-resource"]) {
    for (const name of ["apiVersion", "kind", "metadata"]) fields.set(name, ANYTHING);
  }
  return {
    ...shape,
    type: "object",
    fields,
    item: others ? shapeOf(others) : open ? ANYTHING : undefined,
    atomic: schema["x-kubernetes-map-type"] === "atomic",
  };
}

/** The shape of a custom kind, from its CRD's schema. With none it takes any fields. */
export function customShape(
  schema: Loose = { "x-kubernetes-preserve-unknown-fields": true },
): Shape {
  const shape = shapeOf({ ...schema, type: "object" });
  shape.fields!.set("apiVersion", builtinShape("string")).set("kind", builtinShape("string"))
    .set("metadata", Object.assign(builtinShape("meta.v1.ObjectMeta"), { default: {} }));
  return shape;
}
