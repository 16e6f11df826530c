// The bundles for Node hold their own part of zod, which must get on with the user's.
import assert from "node:assert/strict";
import { createClient, defineResource, ResponseError, statusSchema } from "@kubefetch/client";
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
}
console.log("true");
