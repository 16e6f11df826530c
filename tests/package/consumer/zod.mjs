// The bundles for Node hold their own part of zod, which must get on with the user's.
import assert from "node:assert/strict";
import { createClient, defineResource, ResponseError, statusSchema } from "@kubefetch/client";
import { crdOf, PodTemplateSpecSchema } from "@kubefetch/client/schemas";
import * as classic from "zod";
import * as mini from "zod/mini";

const status = { apiVersion: "v1", kind: "Status", status: "Success" };

for (const z of [classic, mini]) {
  const outer = z.object({ answer: statusSchema });
  assert.deepEqual(outer.parse({ answer: status }), { answer: status });
  const { issues } = outer.safeParse({ answer: { apiVersion: "v1" } }).error;
  assert.deepEqual(issues[0].path, ["answer", "kind"]);
  assert.throws(() => statusSchema.parse({}), z.core.$ZodError);

  const schema = z.object({ spec: z.object({ size: z.number() }) });
  const type = { apiVersion: "example.com/v1", kind: "Widget" };
  const Widget = defineResource({ ...type, plural: "widgets", namespaced: true, schema });
  const get = (size) => {
    const fetch = () =>
      Promise.resolve(Response.json({ ...type, metadata: { name: "a" }, spec: { size } }));
    return createClient({ server: "https://cluster.example.com", fetch }).api(Widget).get("a");
  };
  assert.equal((await get(1)).spec.size, 1);
  await assert.rejects(get("large"), ResponseError);

  const name = z.string().check(z.regex(/a/i), z.describe("A name"));
  const spec = z.object({ name, template: PodTemplateSpecSchema });
  const [version] = crdOf({ ...Widget, schema: z.object({ spec }) }).spec.versions;
  const { properties } = version.schema.openAPIV3Schema.properties.spec;
  assert.deepEqual(properties.name, { type: "string", pattern: "(?i)a", description: "A name" });
  const { containers } = properties.template.properties.spec.properties;
  assert.deepEqual(containers["x-kubernetes-list-map-keys"], ["name"]);
}
console.log("true");
