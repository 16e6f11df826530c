import { assertEquals, assertNotEquals, assertRejects } from "@std/assert";
import { join, relative } from "node:path";
import ts from "typescript";
import { readPublicApi, undocumented } from "../../scripts/api/declarations.ts";
import { withoutExample } from "../../scripts/api/examples.ts";
import { lostSince, RELEASED_FILE, renderNames } from "../../scripts/api/released.ts";
import { namedOnly, renderSnapshot, SNAPSHOT_FILE } from "../../scripts/api/snapshot.ts";
import { ROOT } from "../../scripts/npm/manifest.mjs";
import { filesIn } from "../project/sources.ts";
import { blocksOf, typeCheck, writeDenoConfig } from "../support/examples.ts";

const api = readPublicApi();

function apiOf(files) {
  const root = Deno.makeTempDirSync();
  try {
    for (const name in files) Deno.writeTextFileSync(join(root, name), files[name]);
    return readPublicApi(root, [{ key: ".", path: "mod" }]);
  } finally {
    Deno.removeSync(root, { recursive: true });
  }
}

Deno.test("the public API is that of the snapshot", () => {
  const now = renderSnapshot(api).split("\n");
  const kept = Deno.readTextFileSync(SNAPSHOT_FILE).split(/\r?\n/);
  const advice = "If the change is meant, run `deno task api`";
  const added = now.filter((line) => !kept.includes(line));
  const removed = kept.filter((line) => !now.includes(line));
  assertEquals({ added, removed }, { added: [], removed: [] }, advice);
  assertEquals(now, kept, advice);
});

Deno.test("every entry and every export has a doc comment", () => {
  assertEquals(undocumented(api), []);
});

Deno.test("an export with no doc comment is found", () => {
  const found = apiOf({
    "mod.ts": `export * from "./a.ts";`,
    "a.ts":
      `/** Yes. */\nexport const a: number = 1;\n// No.\nexport type B = 1;\n/** */\nexport class C {}`,
  });
  assertEquals(undocumented(found).sort(), [".", "B of .", "C of ."]);
});

Deno.test("the snapshot follows a type that is not exported, and ignores bodies", () => {
  const snapshot = (field, body) =>
    renderSnapshot(apiOf({
      "mod.ts": `import type { A } from "./a.ts"; export function f(a: A): void { ${body} }`,
      "a.ts": `interface B { ${field}: 1 } export interface A { b: B }`,
    }));
  const before = snapshot("x", "");
  assertNotEquals(snapshot("y", ""), before);
  assertEquals(snapshot("x", "console.log(a); // More."), before);
});

Deno.test("every released name is still there, with its members", () => {
  assertEquals(lostSince(Deno.readTextFileSync(RELEASED_FILE), api), []);
});

Deno.test("a lost name, value or member is found, and an addition or a move is not", () => {
  const released = renderNames(apiOf({
    "mod.ts": `export class A {} export function f(): void {} export interface B { x: 1; y: 1 }`,
  }));
  const now = apiOf({
    "mod.ts": `export interface A {} interface C { x: 1 } export interface B extends C { z: 1 }`,
  });
  assertEquals(lostSince(released, now), [". type B y", ". value A", ". value f"]);
});

Deno.test("every type that a public signature names is exported", () => {
  const where = ({ name, declarations }) =>
    `${name} of ${relative(ROOT, declarations[0].getSourceFile().fileName)}`;
  const types = namedOnly(api).filter(({ flags }) => flags & ts.SymbolFlags.Type);
  assertEquals(types.map(where), []);
});

Deno.test("every public function, and every method of Api and Client, has an example", () => {
  assertEquals(withoutExample(api), []);
});

Deno.test("an example must be fenced, import the package and use its function", () => {
  const example = (code) =>
    ["/**", "@example", "```ts", `import "@kubefetch/client";`, code, "```"].join("\n * ") +
    "\n */";
  const found = apiOf({
    "mod.ts": `
      ${example("a();")} export function a(): void {}
      ${example("a();")} export function b(): void {}
      /** @example c(); */ export const c: () => void = () => {};
      export const d: number = 1;
      export interface Api { e(): void;\n${example("api.e(1);")} e(a: 1): void; f(): void; g: 1 }`,
  });
  assertEquals(withoutExample(found).sort(), ["Api.f of .", "b of .", "c of ."]);
});

/** Type-checks the `ts` blocks in the doc comments of `[path, text]` pairs, in one pass. */
async function checkComments(sources) {
  const dir = await Deno.makeTempDir({ prefix: "kubefetch-examples-" });
  try {
    writeDenoConfig(dir);
    const files = sources.flatMap(([path, text]) =>
      blocksOf(text.replace(/^ *\* ?/gm, "")).map(({ code, line }) => {
        const file = `${path.replaceAll("/", "-")}-line-${line}.ts`;
        Deno.writeTextFileSync(join(dir, file), code);
        return file;
      })
    );
    await typeCheck(dir, files);
  } finally {
    await Deno.remove(dir, { recursive: true });
  }
}

Deno.test("the examples in doc comments type-check", async () => {
  const read = (path) => [path, Deno.readTextFileSync(join(ROOT, path))];
  await checkComments(["mod.ts", ...filesIn("src")].map(read));
});

Deno.test("an example that does not type-check is named by its file and line", async () => {
  const text = "/**\n * ```ts\n * const a: string = 1;\n * ```\n */";
  await assertRejects(() => checkComments([["src/a.ts", text]]), Error, "src-a.ts-line-2");
});
