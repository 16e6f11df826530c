// Each generated schema is only declared to be of its type, which keeps the compiler fast. Here the
// compiler works out what each one really takes, and compares that with the type.
import { assert, assertEquals } from "@std/assert";
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as schemas from "../../src/schemas/mod.ts";

const url = (path) => new URL(`../../${path}`, import.meta.url);

const GENERATED = readdirSync(url("src/schemas/generated")).map((name) => `generated/${name}`);
const DECLARATION = /const (\w+)Schema: \w+<\s*([\w.]+)\s*> =[^;]*?\(\) => \((\{[^;]*\})\)[^;]*;/g;

/** `[name, type, shape]` of each schema, as its source has them. */
const DECLARED = ["metadata.ts", ...GENERATED].flatMap((file) =>
  [...readFileSync(url(`src/schemas/${file}`), "utf8").matchAll(DECLARATION)]
    .map((match) => match.slice(1))
);

const HEAD = `import * as z from "zod/mini";
import type * as kinds from "${url("src/kinds/mod.ts")}";
import type { DraftMeta, KubeObject, ManagedFieldsEntry, OwnerReference } from "${url("mod.ts")}";
import { ${DECLARED.map(([name]) => `${name}Schema`)} } from "${url("src/schemas/mod.ts")}";
import { namedMetadata } from "${url("src/schemas/metadata.ts")}";
import { atomic, base64, double, int64, intOrString, keyedList, optional, quantity, setList, timestamp }
  from "${url("src/schemas/fields.ts")}";
/** A kind's schema also takes a manifest, whose metadata may lack what the server adds. */
type Written<T> = T extends KubeObject ? Omit<T, "metadata"> & { metadata: DraftMeta } : T;
type Same<A, B> = [A, keyof A] extends [B, keyof B] ? [B, keyof B] extends [A, keyof A] ? true : false : false;
declare function agrees<T>(): <S extends z.core.$ZodShape>(shape: S) =>
  Same<z.output<z.ZodMiniObject<S>>, Written<T>>;\n`;

function claim([name, type, shape]) {
  const full = /^kinds\.|^(DraftMeta|ManagedFieldsEntry|OwnerReference)$/.test(type)
    ? type
    : `kinds.${type}`;
  // The fields of a kind inside another are compared without the index signature of a loose object.
  const fields = shape.replaceAll("z.looseObject", "z.object").replaceAll("\n", " ");
  return `export const is${name}: true = agrees<${full}>()(${fields});`;
}

Deno.test("each schema takes exactly its type", async () => {
  const exported = Object.keys(schemas).filter((name) => schemas[name]._zod);
  assertEquals(DECLARED.map(([name]) => `${name}Schema`).sort(), exported.sort());
  assert(exported.length > 400);
  const wrong = [
    ["Lacking", "LocalObjectReference", "{}"],
    ["Required", "LocalObjectReference", "{ name: z.string() }"],
    ["Nullable", "LocalObjectReference", "{ name: z.nullish(z.string()) }"],
    ["Number", "LocalObjectReference", "{ name: optional(int64()) }"],
  ];
  const file = await Deno.makeTempFile({ suffix: ".ts" });
  try {
    const refused = wrong.map((one) => `// @ts-expect-error\n${claim(one)}`);
    await Deno.writeTextFile(file, HEAD + [...DECLARED.map(claim), ...refused].join("\n"));
    const { success, stderr } = await new Deno.Command(Deno.execPath(), {
      args: ["check", "--quiet", "--no-lock", "--config", fileURLToPath(url("deno.json")), file],
      env: { NO_COLOR: "1" },
    }).output();
    assert(success, new TextDecoder().decode(stderr));
  } finally {
    await Deno.remove(file);
  }
});
