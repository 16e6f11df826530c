// Turns OpenAPI schemas into the one-line notation that src/fake/schema/builtin.ts reads.

/** The parts of an OpenAPI schema that the fake uses. */
export interface OpenApi {
  $ref?: string;
  allOf?: OpenApi[];
  type?: string;
  format?: string;
  default?: unknown;
  required?: string[];
  items?: OpenApi;
  properties?: Record<string, OpenApi>;
  additionalProperties?: OpenApi;
  "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string }[];
  "x-kubernetes-list-type"?: string;
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-map-type"?: string;
  "x-kubernetes-patch-strategy"?: string;
  "x-kubernetes-patch-merge-key"?: string;
}

const SCALARS: Record<string, string> = {
  Time: "time",
  MicroTime: "microtime",
  Quantity: "quantity",
  IntOrString: "intorstring",
  JSONSchemaPropsOrArray: "schema",
  JSONSchemaPropsOrBool: "schema",
};

/** `io.k8s.api.core.v1.Pod` as `core.v1.Pod`. */
export function shortName(name: string): string {
  return name.split(".").slice(-3).join(".");
}

/** The name of the schema that this one stands for, if it is a reference. */
export function targetOf(schema: OpenApi): string | undefined {
  return (schema.allOf?.[0] ?? schema).$ref?.split("/").pop();
}

/** Each of `roots` and every type that they use, by short name. `probed` gives a field more flags. */
export function notate(
  roots: string[],
  schemas: Record<string, OpenApi>,
  probed: (key: string, field: OpenApi, required: boolean) => string[],
): Record<string, string> {
  const names = new Set(roots);

  function typeOf(schema: OpenApi): string {
    const target = targetOf(schema);
    if (target) {
      if (!schemas[target].properties) return SCALARS[target.split(".").pop()!] ?? "any";
      names.add(target);
      return shortName(target);
    }
    if (schema.items) return `[]${typeOf(schema.items)}`;
    if (schema.additionalProperties) return `{}${typeOf(schema.additionalProperties)}`;
    if (schema.format === "byte") return "bytes";
    if (schema.format === "int32") return "int32";
    return schema.type && schema.type !== "object" ? schema.type : "any";
  }

  function fieldOf(type: string, name: string, schema: OpenApi, required: boolean): string {
    const keys = schema["x-kubernetes-list-map-keys"];
    const merges = schema["x-kubernetes-patch-strategy"]?.includes("merge");
    return [
      `${name}:${typeOf(schema)}`,
      keys && `keys=${keys}`,
      schema["x-kubernetes-list-type"] === "set" && "set",
      schema["x-kubernetes-map-type"] === "atomic" && "atomic",
      merges && `merge=${schema["x-kubernetes-patch-merge-key"] ?? ""}`,
      required && (schema.items || schema.additionalProperties) && "kept",
      "default" in schema && `default=${JSON.stringify(schema.default).replaceAll('"', "'")}`,
      ...probed(`${shortName(type)}.${name}`, schema, required),
    ].filter(Boolean).join(";");
  }

  const lines: [string, string][] = [];
  for (const name of names) {
    const { properties = {}, required = [], "x-kubernetes-map-type": mapType } = schemas[name];
    const fields = Object.entries(properties).map(([k, v]) =>
      fieldOf(name, k, v, required.includes(k))
    );
    lines.push([shortName(name), [...mapType === "atomic" ? ["atomic"] : [], ...fields].join(" ")]);
  }
  return Object.fromEntries(lines.sort(([a], [b]) => a < b ? -1 : 1));
}
