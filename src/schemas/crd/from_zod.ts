// Asks zod for a schema's JSON Schema, and notes in it what zod's output would lose.
import * as z from "zod/mini";
import { refuse } from "../../base/check.ts";
import type { Schema } from "../../wire/resource.ts";

/** The part of JSON Schema 2020-12 that zod writes, with whatever `.meta()` added. */
export interface JsonSchema {
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  propertyNames?: JsonSchema;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  allOf?: JsonSchema[];
  enum?: unknown[];
  pattern?: string;
  format?: string;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
  $defs?: Record<string, JsonSchema>;
  nullable?: boolean;
  /** Ours: what this is, where a CRD has no such thing. */
  inexpressible?: string;
  /** Ours: the flags of each pattern that has some, by its source. */
  patternFlags?: Record<string, string>;
  [keyword: string]: unknown;
}

/** Refuses a schema, naming the field. */
export function cannotExpress(path: string, what: string): never {
  return refuse(`crdOf: ${path}: a CRD cannot express ${what}`);
}

const INSTEAD: Record<string, string> = {
  date: "a Date. Use z.iso.datetime()",
  bigint: "a bigint. Use z.int()",
  tuple: "a tuple. Use z.array() or z.object()",
  map: "a Map. Use z.record()",
  set: 'a Set. Use z.array() with the meta { "x-kubernetes-list-type": "set" }',
  custom: "a custom type. Use z.unknown() with a refinement",
};

const NOT_JSON = "file function nan promise symbol transform undefined void".split(" ");

/** What `.meta()` and `.describe()` said. An `id` would make zod write a `$ref`. */
function metaOf(schema: z.core.$ZodType & { meta?: () => object | undefined }): object {
  // A classic schema knows its own registry, whichever copy of zod made it.
  return { ...schema.meta?.() ?? z.globalRegistry.get(schema), id: undefined };
}

function patternFlagsOf({ _zod: { def } }: z.core.$ZodType): Record<string, string> {
  const checks: object[] = [def, ...(def.checks ?? []).map((check) => check._zod.def)];
  const patterns = checks.flatMap((check) => (check as { pattern?: RegExp }).pattern ?? []);
  return Object.fromEntries(patterns.map(({ source, flags }) => [source, flags]));
}

function whatIsLacking({ _zod: { def, values = new Set() } }: z.core.$ZodType): string | undefined {
  const isJson = (value: unknown): boolean => value !== undefined && typeof value !== "bigint";
  if (def.type === "literal" && ![...values].every(isJson)) return "a literal that is not JSON";
  // zod's output does not say that it keeps the other keys, so the server would prune them.
  if ("mode" in def && def.mode === "loose") return "a loose record. Use z.record()";
  return NOT_JSON.includes(def.type) ? `z.${def.type}(), which is not JSON` : INSTEAD[def.type];
}

/** A CRD holds one default for all objects. zod calls a default's function at each read of it. */
function whatVaries({ _zod: { def } }: z.core.$ZodType, written: unknown): string | undefined {
  if (written === undefined || !("defaultValue" in def)) return undefined;
  const isConstant = JSON.stringify(written) === JSON.stringify(def.defaultValue);
  return isConstant ? undefined : "a default that varies. Set it in a mutating webhook";
}

/** `z.json()` holds itself, but says no more than "anything". */
function withoutJsonRefs(root: JsonSchema): JsonSchema {
  const anything = Object.entries(root.$defs ?? {}).filter(([name, { anyOf = [] }]) => {
    const within = (option: JsonSchema): unknown => option.items ?? option.additionalProperties;
    const holdsItself = (option: JsonSchema): boolean =>
      (within(option) as JsonSchema | undefined)?.$ref === `#/$defs/${name}`;
    const types = anyOf.map((option) => option.type).join(" ");
    return types === "string number boolean null array object" && anyOf.slice(4).every(holdsItself);
  }).map(([name]) => `#/$defs/${name}`);
  const isDropped = (key: string, value: string): boolean =>
    key === "$ref" && anything.includes(value);
  return JSON.parse(
    JSON.stringify(root, (key, value) => isDropped(key, value) ? undefined : value),
  );
}

/** The JSON Schema of what a zod schema takes as its input. */
export function jsonSchemaOf(schema: Schema, path: string): JsonSchema {
  if (!("_zod" in schema)) refuse(`crdOf: the schema of ${path} must come from zod 4`);
  const json = z.toJSONSchema(schema as unknown as z.core.$ZodType, {
    io: "input",
    unrepresentable: "any",
    metadata: { get: metaOf } as unknown as typeof z.globalRegistry,
    override({ zodSchema, jsonSchema }) {
      const inexpressible = whatIsLacking(zodSchema) ?? whatVaries(zodSchema, jsonSchema.default);
      if (inexpressible) jsonSchema.inexpressible = inexpressible;
      if (zodSchema._zod.def.type === "string") jsonSchema.patternFlags = patternFlagsOf(zodSchema);
    },
  });
  return withoutJsonRefs(json as JsonSchema);
}
