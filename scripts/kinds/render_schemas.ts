import { fileOf, HEADER, keyOf, namesOf, shortName } from "./names.ts";
import { type Api, apiVersionOf, type OpenApiSchema, referenceOf } from "./openapi.ts";

/** Types whose JSON form the OpenAPI does not describe, or describes too widely. */
const SPECIAL: Record<string, string> = {
  ObjectMeta: "ObjectMetaSchema",
  IntOrString: "intOrString()",
  Quantity: "quantity()",
  JSON: "z.unknown()",
  RawExtension: "z.unknown()",
  JSONSchemaPropsOrArray: "z.union([JSONSchemaPropsSchema, z.array(JSONSchemaPropsSchema)])",
  JSONSchemaPropsOrBool: "z.union([JSONSchemaPropsSchema, z.boolean()])",
  JSONSchemaPropsOrStringArray: "z.union([JSONSchemaPropsSchema, z.array(z.string())])",
};

/** By type and format. An enum is any string, since a newer server may send other values. */
const SCALARS: Record<string, string> = {
  "string": "z.string()",
  "string byte": "base64()",
  "string date-time": "timestamp()",
  "boolean": "z.boolean()",
  "integer int32": "z.int32()",
  "integer int64": "int64()",
  "number double": "double()",
};

/** What the generated files may take from those that are written by hand. */
const BY_HAND = {
  "../../wire/resource.ts": ["type Resource"],
  "../../wire/schemas.ts": ["type KindSchema"],
  "../fields.ts": [
    ...["atomic", "base64", "double", "int64", "intOrString", "keyedList", "optional", "quantity"],
    ...["setList", "struct", "timestamp", "type TypeSchema", "withSchema"],
  ],
  "../metadata.ts": ["namedMetadata", "ObjectMetaSchema"],
};

const PURE = "/* @__PURE__ */";
const json = (value: unknown): string => JSON.stringify(value);

/** The import lines for those of the `lent` names that `code` uses. */
function importsOf(code: string, lent: Record<string, string[]>): string {
  const used = new Set(code.replace(/\/\*\*.*?\*\/|".*?"/g, "").match(/(?<![\w.])\w+\b(?!:)/g));
  return Object.entries(lent).map(([source, all]) => {
    const names = all.filter((name) => used.has(name.replace("type ", "")));
    if (!names.length) return "";
    const isTypes = names.every((name) => name.startsWith("type "));
    const list = isTypes ? `type { ${names.join().replaceAll("type ", "")} }` : `{ ${names} }`;
    return `import ${list} from "${source}";\n`;
  }).join("");
}

/** The text of each file of `src/schemas/generated/`, not yet formatted. */
export function renderSchemas(api: Api, nullable: Set<string>): Map<string, string> {
  const { kinds, schemas } = api;
  const names = namesOf(api);

  /** The keys of a list, unless a CRD would refuse them: each must be required or have a default. */
  function listKeys({ items, "x-kubernetes-list-map-keys": keys = [] }: OpenApiSchema): string[] {
    if (!keys.length) return [];
    const { required = [], properties } = schemas[referenceOf(items!)!];
    // A server of 1.20 may refuse "" as a default.
    const isSet = (key: string): boolean => required.includes(key) || !!properties![key].default;
    return keys.every(isSet) ? keys : [];
  }

  const keyFields = new Set(
    [...names.keys()].flatMap((id) => Object.values(schemas[id].properties!))
      .flatMap((list) => listKeys(list).map((key) => `${referenceOf(list.items!)}.${key}`)),
  );

  function reference(id: string): string {
    if (SPECIAL[shortName(id)]) return SPECIAL[shortName(id)];
    if (kinds.has(id)) return `z.looseObject(${shapeOf(id, true)})`;
    return names.has(id) ? `${names.get(id)}Schema` : schemaOf(schemas[id]);
  }

  function listOf(schema: OpenApiSchema): string {
    const [item, keys] = [schemaOf(schema.items!), listKeys(schema)];
    if (keys.length) return `keyedList(${item}, ${keys.map(json)})`;
    return schema["x-kubernetes-list-type"] === "set" ? `setList(${item})` : `z.array(${item})`;
  }

  function schemaOf(schema: OpenApiSchema): string {
    const { type, format, additionalProperties: values } = schema;
    const id = referenceOf(schema);
    if (id) return reference(id);
    if (type === "array") return listOf(schema);
    if (type === "object") {
      const record = `z.record(z.string(), ${values ? schemaOf(values) : "z.unknown()"})`;
      return schema["x-kubernetes-map-type"] === "atomic" ? `atomic(${record})` : record;
    }
    const scalar = SCALARS[format ? `${type} ${format}` : `${type}`];
    if (!scalar) throw new Error(`A field has no known type: ${json(schema)}`);
    return scalar;
  }

  function fieldOf(id: string, key: string): string {
    const field = schemas[id].properties![key];
    const [schema, isNullable] = [schemaOf(field), nullable.has(`${id}.${key}`)];
    if (schemas[id].required?.includes(key)) return isNullable ? `z.nullable(${schema})` : schema;
    if (isNullable) return `z.nullish(${schema})`;
    return `optional(${schema}${keyFields.has(`${id}.${key}`) ? `, ${json(field.default)}` : ""})`;
  }

  /** A kind that `isEmbedded` in another need not say what it is. */
  function shapeOf(id: string, isEmbedded = false): string {
    const served = kinds.get(id);
    const literal = (text: string): string =>
      isEmbedded ? `optional(z.literal("${text}"))` : `z.literal("${text}")`;
    const fields: Record<string, string> = served
      ? {
        apiVersion: literal(apiVersionOf(served)),
        kind: literal(served.kind),
        metadata: isEmbedded ? "namedMetadata()" : "ObjectMetaSchema",
      }
      : {};
    for (const key in schemas[id].properties) fields[key] ??= fieldOf(id, key);
    return `{\n${
      Object.entries(fields).map(([key, field]) => `${keyOf(key)}: ${field},\n`).join("")
    }}`;
  }

  function declare(id: string): string {
    const [name, served] = [names.get(id), kinds.get(id)];
    const mapType = schemas[id]["x-kubernetes-map-type"] === "atomic" ? ', "atomic"' : "";
    const value = `${PURE} struct(() => (${shapeOf(id)})${mapType})`;
    if (!served) {
      return `/** Checks the type \`${id.split(".").slice(-3).join(".")}\`. */
        export const ${name}Schema: TypeSchema<kinds.${name}> = ${value};`;
    }
    const kind = `\`${served.kind}\` of \`${apiVersionOf(served)}\``;
    return `/** Checks one ${kind}, stored or in a manifest. */
      export const ${name}Schema: KindSchema<${name}> = ${value};
      /** A stored ${kind}. */
      export type ${name} = kinds.${name};
      /** Describes \`${served.plural}\` for \`kube.api()\`, and checks the whole of each answer. */
      export const ${name}: Resource<${name}> = ${PURE} withSchema(kinds.${name}, ${name}Schema);`;
  }

  const sorted = [...names.keys()].sort((a, b) => names.get(a)! < names.get(b)! ? -1 : 1);
  const byFile = [...Map.groupBy(sorted, fileOf)].sort(([a], [b]) => a < b ? -1 : 1);
  const files = new Map<string, string>();
  for (const [file, ids] of byFile) {
    const code = ids.map(declare).join("\n\n");
    const others = byFile.filter(([other]) => other !== file)
      .map(([other, ids]) => [`./${other}`, ids.map((id) => `${names.get(id)}Schema`)]);
    const kindsImport = `import ${ids.some((id) => kinds.has(id)) ? "" : "type "}* as kinds`;
    const head = `import * as z from "zod/mini";\n${kindsImport} from "../../kinds/mod.ts";\n`;
    const imports = importsOf(code, { ...BY_HAND, ...Object.fromEntries(others) });
    files.set(file, `${HEADER}${head}${imports}\n${code}\n`);
  }
  return files.set(
    "mod.ts",
    HEADER + byFile.map(([file]) => `export * from "./${file}";\n`).join(""),
  );
}
