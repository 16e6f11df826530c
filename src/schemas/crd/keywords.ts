import { refuse } from "../../base/check.ts";
import type { JSONSchemaProps } from "../../kinds/mod.ts";

export const KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields";
export const INT_OR_STRING = "x-kubernetes-int-or-string";

/** Those keywords of a schema whose names match. */
export function pick(schema: object, names: RegExp): JSONSchemaProps {
  return Object.fromEntries(Object.entries(schema).filter(([name]) => names.test(name)));
}

export function mapValues<A, B>(
  record: Record<string, A>,
  change: (value: A, key: string) => B,
): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, old]) => [key, change(old, key)]));
}

/** Whether the schema takes any JSON value. */
export function isAnything(schema: JSONSchemaProps): boolean {
  return !schema.type && !schema[INT_OR_STRING];
}

/** Refuses list keys that the server would refuse, in the words of the zod schema. */
export function checkListType(schema: JSONSchemaProps, path: string): void {
  const { "x-kubernetes-list-type": listType, "x-kubernetes-list-map-keys": keys } = schema;
  if (!listType && !keys) return;
  const fault = (text: string): never => refuse(`crdOf: ${path}: ${text}`);
  if (schema.type !== "array") fault("x-kubernetes-list-type and its keys belong on an array");
  if ((listType === "map") !== (Array.isArray(keys) && keys.length > 0)) {
    fault('the x-kubernetes-list-type "map" and a list of x-kubernetes-list-map-keys go together');
  }
  const { properties = {}, required = [] } = schema.items as JSONSchemaProps;
  for (const key of keys ?? []) {
    const field = properties[key] ?? fault(`the list key "${key}" is no field of the items`);
    if (field.nullable || (!required.includes(key) && field.default === undefined)) {
      fault(`the list key "${key}" must be required or have a default, and cannot be null`);
    }
  }
}
