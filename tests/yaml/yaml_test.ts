import { assert, assertEquals, assertStringIncludes, assertThrows } from "@std/assert";
import * as fc from "fast-check";
import { stringify } from "yaml";
import { UsageError } from "../../mod.ts";
import { decodeText, parseDocuments } from "../../src/yaml/mod.ts";
import { CASES, REFUSED } from "./cases.ts";

const parse = (text, maxBytes = 2 ** 26) => parseDocuments(text, { source: "a.yaml", maxBytes });
const values = (text) => parse(text).map(({ value }) => value);

Deno.test("YAML gives the values that kubectl reads", () => {
  for (const [text, value] of CASES) assertEquals(values(text)[0].v, value, text);
});

Deno.test("an error names the source, the place and the cause", () => {
  for (const [text, place, cause] of REFUSED) {
    const { message } = assertThrows(() => parse(text), UsageError, cause, text);
    assertStringIncludes(message, `a.yaml: document 1, ${place}: `, text);
  }
  assertThrows(
    () => parse("a: 1\n---\n---\n# c\nb: [\n"),
    UsageError,
    "document 3, line 5, column 5",
  );
});

Deno.test("what kubectl would drop without a word is refused", () => {
  assertThrows(() => parse("  a: 1\nb: 2"), UsageError, "line 2, column 1: unexpected text");
  assertThrows(() => parse("a: 1\n...\nb: 2"), UsageError, "line 3");
});

Deno.test("documents keep their number and line, and empty ones are skipped", () => {
  assertEquals(parse("# c\n%YAML 1.1\n---\na: 1\n---\n# c\n--- null\n--- # c\n\nb: 2\n---"), [
    { value: { a: 1 }, document: 1, line: 4 },
    { value: { b: 2 }, document: 4, line: 10 },
  ]);
  for (const text of ["", "\n", "---", "# c", "\ufeff", " \t\n"]) assertEquals(parse(text), []);
});

Deno.test("joined files may each have a byte order mark", () => {
  const text = "\ufeffa: 1\r\n---\r\n\ufeffb: 2\n\ufeff---\nc: 3";
  assertEquals(values(text), [{ a: 1 }, { b: 2 }, { c: 3 }]);
});

Deno.test("a stream of JSON objects is a document each", () => {
  assertEquals(parse('{"a":"\\ud83d\\ude00\\/"}{\n\t"b"\n:9007199254740993}\n{"c":"\u2028 "}'), [
    { value: { a: "😀/" }, document: 1, line: 1 },
    { value: { b: 9007199254740993n }, document: 2, line: 1 },
    { value: { c: "\u2028 " }, document: 3, line: 4 },
  ]);
});

Deno.test("an alias is a copy, and no key reaches a prototype", () => {
  const [{ a, b, c }] = values("a: &x {__proto__: {admin: yes}}\nb: *x\nc: {<<: *x}");
  assert(a !== b);
  for (const map of [a, b, c]) {
    assertEquals([map.admin, Object.keys(map)], [undefined, ["__proto__"]]);
  }
});

Deno.test("an alias bomb is refused, however it is spread", () => {
  const level = (n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]\n`;
  const laughs = (depth) =>
    "l0: &l0 x\n" + Array.from({ length: depth }, (_, n) => level(n)).join("");
  assertEquals(values(laughs(3))[0].l3.flat(2).length, 729);
  const bombs = [
    laughs(12),
    `---\n${laughs(3)}`.repeat(2000),
    `a: &a ${"x".repeat(2 ** 20)}\nb: [${Array(65).fill("*a")}]`,
    "{<<: ".repeat(190) + `{${Array.from({ length: 6000 }, (_, n) => `k${n}`)}}` + "}".repeat(190),
  ];
  for (const bomb of bombs) assertThrows(() => parse(bomb), UsageError, "too much data");
});

Deno.test("deep nesting is refused instead of overflowing the stack", () => {
  for (const text of ["[".repeat(1e5), "- ".repeat(1e5), "? ".repeat(1e5), "{a: ".repeat(1e5)]) {
    assertThrows(() => parse(text), UsageError, "levels deep");
  }
});

Deno.test("the size limit counts bytes", () => {
  assertEquals(parse("a: é", 5).length, 1);
  assertThrows(() => parse("a: éé", 6), UsageError, "a.yaml is larger than the limit of 6 bytes");
});

Deno.test("bytes may be UTF-8 or UTF-16, with or without a byte order mark", () => {
  const utf16 = (text, little) => {
    const view = new DataView(new ArrayBuffer(text.length * 2));
    text.split("").forEach((char, at) => view.setUint16(at * 2, char.charCodeAt(0), little));
    return new Uint8Array(view.buffer);
  };
  for (const text of ["a: é😀", "\ufeffa: é😀"]) {
    for (const bytes of [new TextEncoder().encode(text), utf16(text, true), utf16(text, false)]) {
      assertEquals(decodeText(bytes), "a: é😀");
    }
  }
  assertThrows(() => decodeText(Uint8Array.of(97, 0xe9, 10)), UsageError, "save it as UTF-8");
});

Deno.test("any JSON value comes back from JSON, and from YAML in any style", async () => {
  const scalarTypes = fc.constantFrom("QUOTE_DOUBLE", "QUOTE_SINGLE", "BLOCK_LITERAL");
  const style = fc.record({
    indent: fc.integer({ min: 2, max: 4 }),
    collectionStyle: fc.constantFrom("block", "flow"),
    defaultStringType: scalarTypes,
    defaultKeyType: fc.constant("QUOTE_DOUBLE"),
  });
  const property = fc.property(fc.jsonValue(), style, (value, options) => {
    // A large integer would come back as a bigint, and the library writes a blank text wrongly.
    const unfit = (v) =>
      typeof v === "string" ? /^ +$/.test(v) : typeof v === "number" && Math.abs(v) > 2 ** 53;
    const json = JSON.stringify({ v: value }, (_, v) => unfit(v) ? 1.5 : v);
    const expected = JSON.parse(json);
    assertEquals(values(json), [expected]);
    assertEquals(values(stringify(expected, options)), [expected]);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

Deno.test("any text gives values or a UsageError that quotes none of it", async () => {
  const piece = fc.constantFrom(
    ..." \n\t:-?#'\"[]{},|>&*!%\\",
    ...[
      "hunter2",
      ": ",
      "- ",
      "\n  ",
      "\n---\n",
      "\n...\n",
      "&hunter2 ",
      "*hunter2",
      "<<",
      "!!int ",
    ],
  );
  const property = fc.property(fc.array(piece, { maxLength: 24, size: "max" }), (pieces) => {
    try {
      parse(pieces.join(""));
    } catch (error) {
      assert(error instanceof UsageError, error.stack);
      assert(/^a.yaml: document \d+, line \d+, column \d+: /.test(error.message), error.message);
      assert(!error.message.includes("hunter2") && !error.cause, error.message);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});

Deno.test(
  "JSON needs no permission to read the environment",
  { permissions: { env: false } },
  () => {
    assertEquals(values('\ufeff {"a": "}\\""}\n'), [{ a: '}"' }]);
  },
);

Deno.test("an address that starts with a colon, which kubectl refuses in brackets, is a string", () => {
  assertEquals(values("[::, ::1, ::/0]"), [["::", "::1", "::/0"]]);
});

Deno.test("200 levels are read and 201 are refused, in each style", () => {
  const styles = [
    (n) => `${'{"a":'.repeat(n)}1${"}".repeat(n)}`,
    (n) => `${"[".repeat(n)}1${"]".repeat(n)}`,
    (n) => `${"[".repeat(n)}${"]".repeat(n)}`,
    (n) => `${"- ".repeat(n)}1`,
    (n) => `${Array.from({ length: n }, (_, at) => `${" ".repeat(at)}a:`).join("\n")} 1`,
  ];
  for (const nested of styles) {
    assertEquals(parse(nested(200)).length, 1);
    assertThrows(() => parse(nested(201)), UsageError, "more than 200 levels deep", nested(2));
  }
});
