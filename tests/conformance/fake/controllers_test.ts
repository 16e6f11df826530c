import { assert, assertEquals, assertRejects } from "@std/assert";
import { ApiError } from "../../../mod.ts";
import {
  ConfigMap,
  CustomResourceDefinition,
  Namespace,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
} from "../../../src/kinds/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { eventually, HOLD, installCrd, podOf } from "../../support/context.ts";

const RELEASE = { metadata: { finalizers: null } };

const refTo = ({ apiVersion, kind, metadata: { name, uid } }, blockOwnerDeletion = true) => (
  { apiVersion, kind, name, uid, blockOwnerDeletion }
);
const make = (maps, name, ownerReferences, finalizers) =>
  maps.create({ metadata: { name, ownerReferences, finalizers } });

/** Waits until just these objects exist. A terminating one has a star. */
const becomes = (objects, wanted) =>
  eventually(async () => {
    const { items } = await objects.list();
    const names = items.map(({ metadata }) =>
      metadata.name + (metadata.deletionTimestamp ? "*" : "")
    );
    assertEquals(names.join(" "), wanted);
    return true;
  });

clusterSuite("the controllers", { controllers: true }, {
  async "a background delete takes all descendants, but one with another owner"({ api }) {
    const maps = api(ConfigMap);
    const [root, other] = [await make(maps, "root"), await make(maps, "other")];
    await make(maps, "grandchild", [refTo(await make(maps, "child", [refTo(root)]))]);
    await make(maps, "shared", [refTo(root), refTo(other)]);
    await maps.delete(root);
    await becomes(maps, "other shared");
    await eventually(async () => (await maps.get("shared")).metadata.ownerReferences.length === 1);
  },

  async "a foreground delete waits only for dependents that block it"({ api }) {
    const maps = api(ConfigMap);
    const root = await make(maps, "root");
    await make(maps, "leaf", [refTo(await make(maps, "child", [refTo(root)]))], [HOLD]);
    await make(maps, "loose", [refTo(root, false)], [HOLD]);
    await maps.delete(root, { propagationPolicy: "Foreground" });
    await becomes(maps, "child* leaf* loose* root*");
    await maps.patch("leaf", RELEASE);
    await becomes(maps, "loose*");
  },

  async "a foreground delete of a cycle ends"({ api }) {
    const maps = api(ConfigMap);
    const second = await make(maps, "b", [refTo(await make(maps, "a"))]);
    await maps.patch("a", { metadata: { ownerReferences: [refTo(second)] } });
    await maps.delete("a", { propagationPolicy: "Foreground" });
    await becomes(maps, "");
  },

  async "an orphaning delete leaves the dependents, without their reference"({ api }) {
    const maps = api(ConfigMap);
    await make(maps, "child", [refTo(await make(maps, "root"))]);
    await maps.delete("root", { propagationPolicy: "Orphan" });
    await becomes(maps, "child");
    assertEquals((await maps.get("child")).metadata.ownerReferences, undefined);
  },

  async "an object goes if its owner has another uid, and stays if the kind is unknown"({ api }) {
    const maps = api(ConfigMap);
    const owner = refTo(await make(maps, "owner"));
    await make(maps, "unknown", [{ ...owner, apiVersion: "none.example.com/v1", uid: "1" }]);
    await make(maps, "stale", [{ ...owner, uid: "2" }]);
    await becomes(maps, "owner unknown");
  },

  async "a CRD takes its objects with it, and waits for their finalizers"({ kube, api }) {
    const resource = await installCrd(kube);
    const [widgets, crds] = [api(resource), kube.api(CustomResourceDefinition)];
    await make(widgets, "plain");
    await make(widgets, "held", undefined, [HOLD]);
    const { data: crd } = await crds.delete(`widgets.${resource.apiVersion.split("/")[0]}`);
    await becomes(widgets, "held*");
    await eventually(() => assertRejects(() => make(widgets, "late"), ApiError, "is terminating"));
    assert(await crds.find(crd));
    await widgets.patch("held", RELEASE);
    await crds.waitUntilGone(crd);
    await eventually(() => assertRejects(() => widgets.list(), ApiError, "404 page not found"));
  },

  async "a namespace is emptied, says what holds it, and then goes"({ kube, api, ns }) {
    const [maps, namespaces] = [api(ConfigMap), kube.api(Namespace)];
    await make(maps, "plain");
    await make(maps, "held", undefined, [HOLD]);
    await namespaces.delete(ns);
    await becomes(maps, "held*");
    const conditions = await eventually(async () => (await namespaces.get(ns)).status.conditions);
    assertEquals(conditions.filter((it) => it.status === "True").map((it) => it.message), [
      "Some resources are remaining: configmaps. has 1 resource instances",
      `Some content in the namespace has finalizers remaining: ${HOLD} in 1 resource instances`,
    ]);
    await maps.patch("held", RELEASE);
    await namespaces.waitUntilGone(ns);
  },

  async "a namespace's pods go before its other objects"({ kube, api, ns, minor }) {
    await make(api(ConfigMap), "plain");
    await api(Pod).create(podOf("held", {}, { finalizers: [HOLD] }));
    await kube.api(Namespace).delete(ns);
    await becomes(api(Pod), "held*");
    const conditions = await eventually(async () =>
      (await kube.api(Namespace).get(ns)).status.conditions
    );
    await becomes(api(ConfigMap), minor < 33 ? "" : "plain");
    // The real controller does not count the pods that it waits for.
    if (minor >= 34) {
      assertEquals(conditions.filter((it) => it.status === "True").map((it) => it.message), []);
    }
  },

  async "a claim is protected while a scheduled pod uses it"({ api }) {
    const claims = api(PersistentVolumeClaim);
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    for (const name of ["used", "unused"]) await claims.create({ metadata: { name }, spec });
    const volumes = [{ name: "v", persistentVolumeClaim: { claimName: "used" } }];
    await api(Pod).create(podOf("user", { nodeName: "n", volumes }));
    for (const name of ["used", "unused"]) await claims.delete(name);
    await becomes(claims, "used*");
    await api(Pod).delete("user", { gracePeriodSeconds: 0 });
    await becomes(claims, "");
  },

  async "a disruption budget counts the ready pods"({ api, minor }) {
    const budgets = api({
      ...PodDisruptionBudget,
      apiVersion: minor < 22 ? "policy/v1beta1" : "policy/v1",
    });
    const labels = { app: "web" };
    for (const [name, status] of [["a", "True"], ["b", "True"], ["c", "False"]]) {
      await api(Pod).create(podOf(name, { nodeName: "n" }, { labels }));
      const running = { phase: "Running", conditions: [{ type: "Ready", status }] };
      await api(Pod).patch(name, { status: running }, { subresource: "status" });
    }
    const spec = { minAvailable: 1, selector: { matchLabels: labels } };
    await budgets.create({ metadata: { name: "web" }, spec });
    const counts = (wanted) =>
      budgets.waitUntil(
        "web",
        ({ status }) =>
          `${status.expectedPods} ${status.currentHealthy} ${status.disruptionsAllowed}` === wanted,
        { timeoutMs: 60_000 },
      );
    await counts("3 2 1");
    await api(Pod).delete("a");
    await counts("3 1 0");
  },
});
