import { assert, assertEquals, assertThrows } from "@std/assert";
import { UsageError } from "../../mod.ts";
import {
  CustomResourceDefinition,
  Namespace,
  Pod,
  PodDisruptionBudget,
} from "../../src/kinds/mod.ts";
import { crdOf, HOLD, installCrd } from "../support/context.ts";
import { configMap, MAPS, ownedBy, pod, start } from "./helpers.ts";

Deno.test("a pod ends exactly when its grace period does, and what waited for it follows", async () => {
  const { fake, kube, maps } = start({
    objects: [
      configMap("root", { uid: "root" }),
      pod("a", ownedBy("root")),
      pod("held", { finalizers: [HOLD] }),
    ],
  });
  const pods = kube.api(Pod);
  fake.advance(1500);
  await maps.delete("root", { propagationPolicy: "Foreground" });
  await pods.delete("held");
  fake.advance(29_999);
  assert(await pods.find("a") && await maps.find("root"));
  fake.advance(1);
  assertEquals([await pods.find("a"), await maps.find("root")], [undefined, undefined]);
  assertEquals((await pods.get("held")).metadata.deletionGracePeriodSeconds, 0);
  await pods.patch("held", { metadata: { finalizers: null } });
  assertEquals(await pods.find("held"), undefined);
});

Deno.test("a shorter grace period counts from the first delete", async () => {
  const { fake, kube } = start({ objects: [pod("a")] });
  await kube.api(Pod).delete("a");
  fake.advance(4000);
  await kube.api(Pod).delete("a", { gracePeriodSeconds: 10 });
  fake.advance(5999);
  assert(await kube.api(Pod).find("a"));
  fake.advance(1);
  assertEquals(await kube.api(Pod).find("a"), undefined);
});

Deno.test("a grace period beyond any date can still be cut short", async () => {
  const { send } = start({ objects: [pod("a")] });
  const path = "/api/v1/namespaces/default/pods/a";
  const first = await send("DELETE", path, { gracePeriodSeconds: 2n ** 62n });
  assertEquals(first.body.metadata.deletionTimestamp, "9999-12-31T23:59:59Z");
  await send("DELETE", path, { gracePeriodSeconds: 0 });
  assertEquals((await send("GET", path)).status, 404);
});

Deno.test("a namespace goes when its pods have had their time", async () => {
  const { fake, kube } = start({
    objects: [pod("a", { namespace: "team" }), configMap("b", { namespace: "team" })],
  });
  await kube.api(Namespace).delete("team");
  assert(await kube.api(Namespace).find("team"));
  fake.advance(30_000);
  assertEquals(await kube.api(Namespace).find("team"), undefined);
});

Deno.test("the clock moves only forward, and not past the year 9999", () => {
  const { fake } = start();
  for (const ms of [-1, NaN, Infinity, "1", undefined, 1e15]) {
    assertThrows(() => fake.advance(ms), UsageError);
  }
});

Deno.test("without controllers nothing is collected, emptied or ended", async () => {
  const objects = [
    configMap("root", { uid: "root" }),
    configMap("child", ownedBy("root")),
    pod("a"),
    pod("b", { namespace: "team" }),
  ];
  const { fake, kube, maps } = start({ objects, controllers: false });
  const crd = crdOf();
  const widgets = kube.api(await installCrd(kube, crd));
  await widgets.create({ metadata: { name: "w" } });
  await maps.delete("root");
  await kube.api(Pod).delete("a");
  await kube.api(Namespace).delete("team");
  await kube.api(CustomResourceDefinition).delete(crd);
  fake.advance(3_600_000);
  assert(await maps.find("child") && await kube.api(Pod).find("a") && await widgets.find("w"));
  assertEquals((await kube.api(Pod, "team").get("b")).metadata.deletionTimestamp, undefined);
});

Deno.test("a chain of 5,000 owners goes under each policy that cascades", async () => {
  const link = (_, n) => configMap(`m${n}`, { uid: `m${n}`, ...n && ownedBy(`m${n - 1}`) });
  for (const propagationPolicy of ["Background", "Foreground"]) {
    const { maps } = start({ objects: Array.from({ length: 5000 }, link) });
    await maps.delete("m0", { propagationPolicy });
    assertEquals((await maps.list()).items, []);
  }
});

Deno.test("the dependents of a CRD's objects go with them", async () => {
  const { kube, maps } = start();
  const crd = crdOf();
  const { apiVersion, kind, metadata: { name, uid } } = await kube.api(await installCrd(kube, crd))
    .create({ metadata: { name: "w" } });
  await maps.create(configMap("child", { ownerReferences: [{ apiVersion, kind, name, uid }] }));
  await kube.api(CustomResourceDefinition).delete(crd);
  assertEquals(await maps.find("child"), undefined);
});

Deno.test("an object that its CRD's new schema would refuse can still be released", async () => {
  const { kube } = start();
  const crd = crdOf();
  const widgets = kube.api(await installCrd(kube, crd));
  await widgets.create({ metadata: { name: "w", finalizers: [HOLD] } });
  crd.spec.versions[0].schema.openAPIV3Schema.required = ["spec"];
  await kube.api(CustomResourceDefinition).patch(crd, { spec: crd.spec });
  await widgets.delete("w");
  await widgets.patch("w", { metadata: { finalizers: null } });
  assertEquals(await widgets.find("w"), undefined);
});

Deno.test("a budget's status is left alone once a test has set it", async () => {
  const spec = { minAvailable: 1, selector: {} };
  const status = { observedGeneration: 1, disruptionsAllowed: 7 };
  const seeded = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "seeded" },
    spec,
    status,
  };
  const { kube, send } = start({ objects: [seeded] });
  const budgets = kube.api(PodDisruptionBudget);
  for (const name of ["patched", "untouched"]) await budgets.create({ metadata: { name }, spec });
  await budgets.patch("patched", { status }, { subresource: "status" });
  await send("POST", MAPS.replace("configmaps", "pods"), pod("a"));
  const { items } = await budgets.list();
  assertEquals(items.map(({ status }) => [status.disruptionsAllowed, status.expectedPods]), [
    [7, 0],
    [7, 0],
    [0, 1],
  ]);
});
