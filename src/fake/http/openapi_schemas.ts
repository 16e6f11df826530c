// The fields and types that `kubectl explain` shows. Built-in kinds have no descriptions here.
import { TYPES } from "../generated/types.ts";
import type { Served } from "../state/served.ts";
import { CRDS, type State } from "../state/state.ts";
import type { Loose } from "../values.ts";

const SCALARS: Record<string, Loose> = {
  string: { type: "string" },
  boolean: { type: "boolean" },
  number: { type: "number" },
  integer: { type: "integer", format: "int64" },
  int32: { type: "integer", format: "int32" },
  bytes: { type: "string", format: "byte" },
  time: { type: "string", format: "date-time" },
  microtime: { type: "string", format: "date-time" },
  quantity: { oneOf: [{ type: "string" }, { type: "number" }] },
  intorstring: { oneOf: [{ type: "integer" }, { type: "string" }] },
  any: {},
  schema: {},
};

/** The schemas of these kinds and of every type that they use, by name. */
export function schemasOf({ store }: State, kinds: Served[]): Loose {
  const schemas: Loose = {};

  function schemaOf(type: string): Loose {
    if (type.startsWith("[]")) return { type: "array", items: schemaOf(type.slice(2)) };
    if (type.startsWith("{}")) {
      return { type: "object", additionalProperties: schemaOf(type.slice(2)) };
    }
    if (!type.includes(".")) return SCALARS[type];
    if (!schemas[type]) {
      const properties: Loose = {};
      schemas[type] = { type: "object", properties };
      for (const [, name, inner] of TYPES[type].matchAll(/(?:^| )([^ :;]+):([^ ;]+)/g)) {
        properties[name] = schemaOf(inner);
      }
    }
    return { allOf: [{ $ref: `#/components/schemas/${type}` }] };
  }

  for (const served of kinds) {
    const { group, kind, type, apiVersion } = served;
    const version = apiVersion.split("/").pop();
    const name = type ?? `${group}.${version}.${kind}`;
    if (type) schemaOf(type);
    const defined = store.get(CRDS, undefined, served.store)?.spec.versions
      .find((it: Loose) => it.name === version)?.schema.openAPIV3Schema;
    schemas[name] = {
      ...schemas[name] ?? defined ?? { type: "object" },
      "x-kubernetes-group-version-kind": [{ group, version, kind }],
    };
  }
  return schemas;
}
