import { assertEquals, assertNotEquals } from "@std/assert";
import { join } from "node:path";
import { readPublicApi, undocumented } from "../../scripts/api/declarations.ts";
import { renderSnapshot, SNAPSHOT_FILE } from "../../scripts/api/snapshot.ts";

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
