import { assert, assertEquals, assertFalse, assertRejects, assertStrictEquals } from "@std/assert";
import * as classic from "zod";
import * as mini from "zod/mini";
import { defineResource, deleteResponseSchema, ResponseError, statusSchema } from "../../mod.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { configMap, json, mock, success } from "../support/mock.ts";

function read(schema, spec) {
  const { kube } = mock([json({ ...configMap(), spec })]);
  return kube.api(defineResource({ ...ConfigMap, schema })).get("a");
}

Deno.test("the exported schemas dispatch on kind, and give back what they were given", () => {
  const schema = deleteResponseSchema(
    defineResource({ ...ConfigMap, schema: mini.object({ data: mini.object({}) }) }),
  );
  const [status, object] = [success({ newField: 1 }), { ...configMap(), data: { a: "b" } }];
  assertStrictEquals(statusSchema.parse(status), status);
  assertStrictEquals(schema.parse(status), status);
  assertStrictEquals(schema.parse(object), object);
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
