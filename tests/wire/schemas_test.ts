import { assert, assertEquals, assertFalse, assertRejects } from "@std/assert";
import * as classic from "zod";
import * as mini from "zod/mini";
import { defineResource, deleteResponseSchema, ResponseError, statusSchema } from "../../mod.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { configMap, json, mock, removed, success } from "../support/mock.ts";

function read(schema, spec) {
  const { kube } = mock([json({ ...configMap(), spec })]);
  return kube.api(defineResource({ ...ConfigMap, schema })).get("a");
}

Deno.test("the exported schemas dispatch on kind, and strip or change no field", () => {
  const schema = deleteResponseSchema(
    defineResource({ ...ConfigMap, schema: mini.object({ data: mini.object({}) }) }),
  );
  const status = success({ newField: 1, code: null, details: { more: 1, causes: [{ more: 2 }] } });
  const object = { ...configMap("a", { labels: { a: "b" }, finalizers: null }), data: { a: "b" } };
  assertEquals(statusSchema.parse(status), status);
  assertEquals(schema.parse(status), status);
  assertEquals(schema.parse(object), object);
  for (const wrong of [null, configMap(), { ...object, kind: "Secret" }, success({ code: "1" })]) {
    assertFalse(schema.safeParse(wrong).success);
    assertFalse(statusSchema.safeParse(wrong).success);
  }
});

Deno.test("a schema, classic or mini, cannot change what is returned", async () => {
  for (const z of [classic, mini]) {
    const meddling = z.pipe(
      z.any(),
      z.transform((spec) => Object.freeze(Object.assign(spec, { size: 0 }))),
    );
    const { spec } = await read(z.strictObject({ spec: meddling }), { size: 3 });
    assertEquals(spec, { size: 3 });
    assertFalse(Object.isFrozen(spec));
  }
});

Deno.test("a failed check names the field and the rule, and not the value", async () => {
  const z = mini;
  for (
    const [spec, cause] of [
      [z.number(), "spec: expected number, got string"],
      [z.enum(["a", "b"]), "spec: expected a,b"],
      [z.string().check(z.minLength(20)), "20"],
      [z.string().check(z.regex(/^x/)), "/^x/"],
      [z.string().check(z.refine(() => Promise.resolve(false), "is taken")), "spec: is taken"],
      [z.string().check(z.refine(() => null.length)), "the schema threw TypeError"],
      [classic.number(), "spec: Invalid input: expected number"],
    ]
  ) {
    // Importing classic zod may load its messages for zod/mini too.
    const { localeError } = z.config();
    if (!(spec instanceof classic.ZodType)) z.config({ localeError: undefined });
    const error = await assertRejects(
      () => read(z.object({ spec }), "hunter2"),
      ResponseError,
      cause,
    );
    z.config({ localeError });
    assert(!error.message.includes("hunter2"));
  }
});

Deno.test("the exported schemas work in zod's own tools, classic and mini", () => {
  const answer = deleteResponseSchema(ConfigMap);
  for (const z of [classic, mini]) {
    const { oneOf, anyOf } = z.toJSONSchema(answer);
    const options = (oneOf ?? anyOf).map(({ properties }) => properties.kind.const);
    assertEquals(options, ["Status", "ConfigMap"]);
    assertEquals(z.toJSONSchema(statusSchema).required, ["apiVersion", "kind"]);
    const other = z.object({ kind: z.literal("Other") });
    for (const schema of [statusSchema, answer]) {
      const union = z.discriminatedUnion("kind", [schema, other]);
      assertEquals([union.parse(success()), union.parse({ kind: "Other" })], [success(), {
        kind: "Other",
      }]);
    }
  }
});

Deno.test("a custom kind named Status is told from the server's by its apiVersion", () => {
  const schema = deleteResponseSchema({
    ...ConfigMap,
    apiVersion: "example.com/v1",
    kind: "Status",
  });
  const custom = {
    ...configMap(),
    apiVersion: "example.com/v1",
    kind: "Status",
    status: { up: true },
  };
  assertEquals([schema.parse(custom), schema.parse(success())], [custom, success()]);
  assertFalse(schema.safeParse({ ...custom, apiVersion: "v1" }).success);
});

Deno.test("delete runs the schema that is exported", async () => {
  const schema = deleteResponseSchema(ConfigMap)["~standard"];
  const [{ validate }, seen] = [schema, []];
  schema.validate = (value) => (seen.push(value.kind), validate(value));
  try {
    const { api } = mock([json(removed()), json(configMap())]);
    await api.delete("a");
    await api.delete("a");
  } finally {
    schema.validate = validate;
  }
  assertEquals(seen, ["Status", "ConfigMap"]);
});
