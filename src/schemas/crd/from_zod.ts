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
  nullable?: boolean;
  /** Ours: what this is, where a CRD has no such thing. */
  inexpressible?: string;
  /** Ours: the flags of each pattern that has some, by its source. */
  patternFlags?: Record<string, string>;
  /** Ours: the pattern that zod itself gives the string's format. */
  ownPattern?: { format: string; source: string };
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

function patternNotes({ _zod: { def } }: z.core.$ZodType): JsonSchema {
  const checks: object[] = [def, ...(def.checks ?? []).map((check) => check._zod.def)];
  const notes: JsonSchema = {};
  for (const { format, pattern } of checks as Partial<z.core.$ZodCheckStringFormatDef>[]) {
    if (!pattern) continue;
    const { source, flags } = pattern;
    if (flags) notes.patternFlags = { ...notes.patternFlags, [source]: flags };
    if (format && format !== "regex" && /\(\?[=!]/.test(source)) {
      notes.ownPattern = { format, source };
    }
  }
  return notes;
}

/** The JSON Schema of what a zod schema takes as its input. */
export function jsonSchemaOf(schema: Schema, path: string): JsonSchema {
  if (!("_zod" in schema)) refuse(`crdOf: the schema of ${path} must come from zod 4`);
  return z.toJSONSchema(schema as unknown as z.core.$ZodType, {
    io: "input",
    unrepresentable: "any",
    metadata: { get: metaOf } as unknown as typeof z.globalRegistry,
    override({ zodSchema, jsonSchema }) {
      const { type } = zodSchema._zod.def;
      if (type === "string") Object.assign(jsonSchema, patternNotes(zodSchema));
      if (type in INSTEAD) jsonSchema.inexpressible = INSTEAD[type];
      if (NOT_JSON.includes(type)) jsonSchema.inexpressible = `z.${type}(), which is not JSON`;
    },
  }) as JsonSchema;
}
