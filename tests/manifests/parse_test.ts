import { assertEquals, assertThrows } from "@std/assert";
import { UsageError } from "../../mod.ts";
import { parseManifests } from "../../src/manifests/mod.ts";

const map = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });
const head = "apiVersion: v1\nkind: ConfigMap\n";

Deno.test("YAML documents, JSON and lists give their objects in order", () => {
  const inner = { apiVersion: "v1", kind: "ConfigMapList", items: [{ metadata: { name: "d" } }] };
  const text = [
    `${head}metadata: {name: a}`,
    "# Source: an empty template",
    JSON.stringify(map("b")),
    JSON.stringify({ apiVersion: "v1", kind: "List", items: [map("c"), inner] }),
    "apiVersion: v1\nkind: List\nitems:",
  ].join("\n---\n");
  const expected = [..."abcd"].map(map);
  assertEquals(parseManifests(text), expected);
  assertEquals(parseManifests(new TextEncoder().encode(text)), expected);
});

Deno.test("a custom kind whose name ends in List stays one object", () => {
  for (const rest of [{ spec: {} }, { items: ["milk"] }, { items: [] }]) {
    const object = { ...map("a"), apiVersion: "example.com/v1", kind: "ShoppingList", ...rest };
    assertEquals(parseManifests(JSON.stringify(object)), [object]);
  }
});

Deno.test("every object has metadata, even where the text has none", () => {
  assertEquals(parseManifests(head)[0].metadata, {});
});

Deno.test("what is no object is refused with its document and line", () => {
  const cases = [
    ["hunter2", ": expected an object with apiVersion and kind, not a string"],
    ["- a", ": expected an object with apiVersion and kind, not a list"],
    ["apiVersion: v1", ": kind is not set"],
    ["kind: Pod", ": apiVersion is not set"],
    ["apiVersion: 1\nkind: Pod", ": apiVersion is not a string"],
    [`${head}metadata: a`, ": metadata is not a map"],
    [`${head}metadata: {name: no}`, ": metadata.name is not a string; put it in quotes"],
    [`${head}metadata: {namespace: 012}`, ": metadata.namespace is not a string; put it in quotes"],
    ["kind: List\nitems: a", ": items is not a list"],
    ["apiVersion: v1\nkind: List\nitems: [{metadata: {}}]", ", items[0]: kind is not set"],
  ];
  for (const [text, problem] of cases) {
    const parse = () => parseManifests(`${head}---\n${text}`, { source: "app.yaml" });
    assertEquals(assertThrows(parse, UsageError).message, `app.yaml: document 2, line 4${problem}`);
  }
});

Deno.test("more than 64 MiB is refused, and so are wrong arguments", () => {
  assertThrows(() => parseManifests("#".repeat(2 ** 26 + 1)), UsageError, "limit of 64 MiB");
  assertThrows(() => parseManifests(Promise.resolve("")), UsageError, "a string or a Uint8Array");
  assertThrows(() => parseManifests("", { file: "a" }), UsageError, "unknown option");
});
