import { assertEquals, assertThrows } from "@std/assert";
import { UsageError } from "../../mod.ts";
import { parseDocuments } from "../../src/yaml/mod.ts";

const read = (text) => parseDocuments(text, { source: "a.yaml", maxBytes: 2 ** 26 })[0].value;
const FILLER = "x".repeat(20_000);
const times = (item) => Array.from({ length: 20 }, (_, n) => item(n));

Deno.test("a long List keeps its items, their order and the keys around them", () => {
  for (const indent of ["", "  "]) {
    const item = (n) => `${indent}- at: ${n}\n# note\n${indent}  text: |+\n     - ${FILLER}\n\n`;
    const items = times((at) => ({ at, text: `- ${FILLER}\n\n` }));
    const text = `a: 1\nitems: # all\n\n${times(item).join("")}`;
    assertEquals(read(text), { a: 1, items });
    assertEquals(read(`${text}kind: List\nb:\n- 1\n`), { a: 1, items, kind: "List", b: [1] });
    assertEquals(read(`${text}items: [1]`), { a: 1, items: [1] });
  }
});

Deno.test("an alias reaches across a long List", () => {
  const text = `a: &a 1\nitems:\n- &b 2\n${times(() => `- ${FILLER}\n`).join("")}- *a\nb: *b`;
  assertEquals(read(text), { a: 1, items: [2, ...times(() => FILLER), 1], b: 2 });
});

Deno.test("a line inside quotes is neither an item nor a key of a long List", () => {
  for (const line of ["- b", "b: c"]) {
    const text = `items:\n${times(() => `- "${FILLER}\n${line}"\n`).join("")}`;
    assertEquals(read(text), { items: times(() => `${FILLER} ${line}`) });
  }
});

Deno.test("an error in a long List names its own line", () => {
  const lines = ["a: 1", "---", "items:", ...times(() => `- ${FILLER}`), "kind: List"];
  for (const [at, bad] of [[5, "- @"], [15, "- @"], [22, "- *"], [23, "b:@: @"], [23, "word"]]) {
    const text = lines.with(at, bad).join("\n");
    assertThrows(() => read(text), UsageError, `document 2, line ${at + 1}, `);
  }
});

Deno.test("a document that would exhaust the heap is refused, and its limit named", () => {
  assertThrows(() => read(`[${"a,".repeat(1.7e6)}]`), UsageError, "more than 5 million tokens");
});
