// The reader is compared with a real server in tests/live/fake/outside_test.ts.
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { BUILT_IN } from "../../src/fake/state/served.ts";
import { MAPS, start } from "./helpers.ts";

const varint = (n) => n < 128n ? [Number(n)] : [Number(n & 127n) | 128, ...varint(n >> 7n)];

/** Encodes `[number, value]` pairs, where a value is a bigint, a text or more pairs. */
function encode(fields) {
  return fields.flatMap(([number, value]) => {
    const tag = BigInt(number * 8);
    if (typeof value === "bigint") return [...varint(tag), ...varint(BigInt.asUintN(64, value))];
    const bytes = typeof value === "string" ? new TextEncoder().encode(value) : encode(value);
    return [...varint(tag + 2n), ...varint(BigInt(bytes.length)), ...bytes];
  });
}

const bodyOf = (apiVersion, kind, fields) =>
  Uint8Array.of(107, 56, 115, 0, ...encode([[1, [[1, apiVersion], [2, kind]]], [2, fields]]));

async function post({ server, fetch }, path, body) {
  const headers = { "content-type": "application/vnd.kubernetes.protobuf" };
  const response = await fetch(server + path, { method: "POST", headers, body });
  return { status: response.status, body: await response.json() };
}

const CONFIG_MAP = bodyOf("v1", "ConfigMap", [
  [1, [[1, "a"], [2, ""], [8, []]]],
  [2, [[1, "__proto__"], [2, "é"]]],
  [99, "from a newer client"],
]);

Deno.test("a protobuf body is stored, and logged as an object", async () => {
  const { fake } = start();
  const { status, body } = await post(fake, MAPS, CONFIG_MAP);
  assertEquals([status, Object.entries(body.data)], [201, [["__proto__", "é"]]]);
  assertEquals(fake.requests[0].body.metadata.name, "a");
});

Deno.test("a protobuf body that is cut short, mistyped or too deep gets a 400", async () => {
  const { fake } = start();
  let schema = [];
  for (let i = 0; i < 300; i++) schema = [[28, schema]];
  const crd = [[2, [[7, [[4, [[1, schema]]]]]]]];
  for (
    const [body, why] of [
      [CONFIG_MAP.subarray(0, -1), "it ends within a field"],
      [CONFIG_MAP.subarray(1), "does not start"],
      [bodyOf("v1", "ConfigMap", [[1, 5n]]), "a number stands where bytes belong"],
      [bodyOf("v1", "constructor", []), "has no protobuf form"],
      [bodyOf("apiextensions.k8s.io/v1", "CustomResourceDefinition", crd), "levels deep"],
    ]
  ) {
    const answer = await post(fake, MAPS, body);
    assertEquals([answer.status, answer.body.message.includes(why)], [400, true], why);
  }
});

const { fields } = fc.letrec((tie) => ({
  fields: fc.array(fc.tuple(fc.integer({ min: 1, max: 9 }), tie("value")), { maxLength: 3 }),
  value: fc.oneof({ maxDepth: 5 }, fc.constant([]), fc.string(), fc.bigInt(), {
    weight: 6,
    arbitrary: tie("fields"),
  }),
}));

Deno.test("no protobuf body, however damaged, gets anything but a 201 or a refusal", async () => {
  const { fake } = start();
  const kinds = [...BUILT_IN.values()].filter(({ verbs }) => verbs?.includes("watch") !== false);
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 1 });
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...kinds), fields, damage, async (served, rest, flips) => {
      const { apiVersion, kind, group, namespaced, plural } = served;
      const body = bodyOf(apiVersion, kind, [...rest, [1, [[1, "a"]]]]);
      for (const [at, byte] of flips) body[at % body.length] = byte;
      const base = `/${group ? "apis" : "api"}/${apiVersion}`;
      const path = `${base}${namespaced ? "/namespaces/default" : ""}/${plural}?dryRun=All`;
      const { status } = await post(fake, path, body);
      seen.add(status);
      assert(status < 500, String(status));
    }),
    { seed: 1, numRuns: 1500 },
  );
  assert(seen.has(201) && seen.has(400));
});
