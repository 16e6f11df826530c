import { assertEquals, assertRejects } from "@std/assert";
import { UsageError } from "../../mod.ts";
import { applyAll, deleteAll } from "../../src/manifests/mod.ts";
import { mock } from "../support/mock.ts";

const map = (metadata) => ({ apiVersion: "v1", kind: "ConfigMap", metadata });
const good = map({ name: "a" });
const verbs = [
  (kube, objects, options) => applyAll(kube, objects, { fieldManager: "test", ...options }),
  deleteAll,
];

Deno.test("one bad object or option refuses the whole set before anything is sent", async () => {
  const { kube, requests } = mock();
  const cases = [
    ["kind: Pod", {}, "parseManifests"],
    [good, {}, "must be a list"],
    [[good, null], {}, "object 2"],
    [[good, map({ generateName: "a-" })], {}, "object 2 (ConfigMap): metadata.name"],
    [[good, map({ name: ".." })], {}, "metadata.name"],
    [[good, map({ name: "a", namespace: "a/b" })], {}, "metadata.namespace"],
    [[good, { ...good, apiVersion: "../v1" }], {}, "apiVersion"],
    [[good, map({ name: "a", namespace: "prod" })], { namespace: "test" }, 'it is in "prod"'],
    [[good], { namespace: undefined }, "namespace must be"],
    [[good], { dryrun: true }, "unknown option"],
  ];
  for (const verb of verbs) {
    for (const [objects, options, message] of cases) {
      await assertRejects(() => verb(kube, objects, options), UsageError, message);
    }
  }
  await assertRejects(() => applyAll(kube, [good]), UsageError, "fieldManager");
  await assertRejects(() => verbs[0](kube, [good, { ...good, n: NaN }]), UsageError, "not JSON");
  assertEquals(requests, []);
});

Deno.test("an empty set sends nothing, and an abort rejects with its reason", async () => {
  const { kube, requests } = mock();
  for (const verb of verbs) {
    assertEquals(await verb(kube, []), []);
    const signal = AbortSignal.abort("enough");
    assertEquals(await assertRejects(() => verb(kube, [good], { signal })), "enough");
  }
  assertEquals(requests, []);
});
