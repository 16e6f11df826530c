import { assert, assertEquals, assertNotEquals, assertRejects } from "@std/assert";
import { ApiError, isConflict, KubeError, UsageError } from "../../../mod.ts";
import { UnknownResourceError } from "../../../src/discovery/mod.ts";
import { ConfigMap, Namespace } from "../../../src/kinds/mod.ts";
import { applyAll, deleteAll, parseManifests } from "../../../src/manifests/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { crdOf, HOLD, installCrd, randomName, sleep } from "../../support/context.ts";
import { fieldManager, intercepting, manifest, mapOf, operatorBundle, states } from "./helpers.ts";

clusterSuite("applyAll", { controllers: true }, {
  async "objects may come before their namespace and their CRD"({ kube }) {
    const objects = operatorBundle().objects.reverse();
    const before = structuredClone(objects);
    const seen = [];
    const stored = await applyAll(kube, objects, { fieldManager, onProgress: (p) => seen.push(p) });
    assertEquals(stored.map(({ kind }) => kind), objects.map(({ kind }) => kind));
    assertEquals(states(seen).slice(0, 3), [
      "CustomResourceDefinition applied",
      "Namespace applied",
      "Widget applied",
    ]);
    assertEquals(objects, before);
    const again = await applyAll(kube, objects, { fieldManager });
    assertEquals(again.map((o) => o.metadata.uid), stored.map((o) => o.metadata.uid));
  },

  async "an empty namespace is the default one, and a cluster-scoped kind has none"(context) {
    const { kube, ns, clientWith } = context;
    const objects = parseManifests(`
      apiVersion: v1
      kind: List
      items:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ""}}
      - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: ${ns}, namespace: ${ns}}}
    `);
    for (const [client, options] of [[clientWith({}), {}], [kube, { namespace: ns }]]) {
      const stored = await applyAll(client, objects, { fieldManager, ...options });
      assertEquals(stored.map(({ metadata }) => metadata.namespace), [ns, undefined]);
    }
  },

  async "a stray namespace on a cluster-scoped kind, and an empty uid, are ignored"({ kube, ns }) {
    const crd = crdOf({ namespaced: false });
    const objects = [
      manifest("rbac.authorization.k8s.io/v1", "ClusterRole", ns, "elsewhere", {}, { uid: "" }),
      manifest(`${crd.spec.group}/v1`, "Widget", "a", "elsewhere", {}, { uid: null }),
      crd,
    ];
    const stored = await applyAll(kube, objects, { fieldManager, namespace: ns });
    assertEquals(stored.map(({ metadata }) => metadata.namespace), [
      undefined,
      undefined,
      undefined,
    ]);
    const outcomes = await deleteAll(kube, objects.slice(0, 2), { namespace: ns });
    assertEquals(states(outcomes), ["ClusterRole gone", "Widget gone"]);
  },

  async "a custom object in another namespace refuses the set before a write"({ kube, ns, api }) {
    const { apiVersion } = await installCrd(kube);
    const objects = [mapOf("a"), manifest(apiVersion, "Widget", "a", "default")];
    const options = { fieldManager, namespace: ns };
    await assertRejects(() => applyAll(kube, objects, options), UsageError, 'it is in "default"');
    assertEquals(await api(ConfigMap).find("a"), undefined);
    await api(ConfigMap).create({ metadata: { name: "a" } });
    await assertRejects(() => deleteAll(kube, objects, { namespace: ns }), UsageError, '"default"');
    assert(await api(ConfigMap).find("a"));
  },

  async "with concurrency, an object still follows what it needs, and the last copy wins"(context) {
    const { objects, home } = operatorBundle();
    const maps = ["a", "b", "c", "d", "e", "e", "e"].map((name, at) =>
      mapOf(name, home, { at: `${at}` })
    );
    let [open, most] = [0, 0];
    const kube = intercepting(context, async (request, send) => {
      if (!request.startsWith("PATCH")) return;
      most = Math.max(most, ++open);
      await sleep(5);
      return await send().finally(() => open--);
    });
    const seen = [];
    const set = [...objects.reverse(), ...maps];
    const onProgress = ({ kind }) => seen.push(kind);
    const stored = await applyAll(kube, set, { fieldManager, concurrency: 3, onProgress });
    assertEquals(
      stored.map(({ metadata }) => metadata.name),
      set.map(({ metadata }) => metadata.name),
    );
    assert(most > 1 && most <= 3, `${most} at once`);
    assertEquals(seen.slice(2, 4).sort(), ["ClusterRole", "ServiceAccount"]);
    assertEquals(seen.slice(-3), ["Deployment", "Widget", "Widget"]);
    assertEquals((await kube.api(ConfigMap, home).get("e")).data, { at: "6" });
  },

  async "a dry run stores nothing, and says what it could not check"({ kube, ns, api }) {
    const { objects, home } = operatorBundle();
    const seen = [];
    const set = [...objects, manifest("v1", "ConfigMap", "a", ns)];
    await applyAll(kube, set, { fieldManager, dryRun: true, onProgress: (p) => seen.push(p) });
    assertEquals(seen.filter(({ state }) => state === "unchecked").map(({ kind }) => kind), [
      "ServiceAccount",
      "ConfigMap",
      "Deployment",
      "Widget",
      "Widget",
    ]);
    assertEquals(await kube.api(Namespace).find(home), undefined);
    assertEquals(await api(ConfigMap).find("a"), undefined);
    const elsewhere = [manifest("v1", "ConfigMap", "a", home)];
    await assertRejects(() => applyAll(kube, elsewhere, { fieldManager, dryRun: true }), ApiError);
  },

  async "it stops at the first failure, and force takes over a field"({ kube, ns, api }) {
    const map = (name, value) => manifest("v1", "ConfigMap", name, ns, { data: { value } });
    await applyAll(kube, [map("a", "theirs")], { fieldManager: "other" });
    const objects = [map("a", "ours"), map("b", "ours")];
    assert(isConflict(await assertRejects(() => applyAll(kube, objects, { fieldManager }))));
    assertEquals(await api(ConfigMap).find("b"), undefined);
    const [stored] = await applyAll(kube, objects, { fieldManager, force: true });
    assertEquals(stored.data, { value: "ours" });
    const unknown = [manifest("v1", "ConfigMop", "a", ns)];
    await assertRejects(() => applyAll(kube, unknown, { fieldManager }), UnknownResourceError);
  },

  async "a namespace that is still terminating is waited for, and made anew"({ kube }) {
    const name = randomName("again");
    const namespaces = kube.api(Namespace);
    const old = await namespaces.create({ metadata: { name, finalizers: [HOLD] } });
    await namespaces.delete(name);
    const objects = [manifest("v1", "Namespace", name), manifest("v1", "ConfigMap", "a", name)];
    const hasty = { fieldManager, timeoutMs: 100 };
    await assertRejects(() => applyAll(kube, objects, hasty), KubeError, "Waited 100 ms");
    const applied = applyAll(kube, objects, { fieldManager });
    await namespaces.patch(old, { metadata: { finalizers: null } });
    assertNotEquals((await applied)[0].metadata.uid, old.metadata.uid);
  },

  async "a CRD whose kind is taken fails at once"({ kube, plane }) {
    if (!plane) return;
    const crd = crdOf();
    await installCrd(kube, crd);
    const twin = structuredClone(crd);
    twin.metadata.name = `twins.${crd.spec.group}`;
    twin.spec.names.plural = "twins";
    await assertRejects(
      () => applyAll(kube, [twin], { fieldManager }),
      KubeError,
      "already in use",
    );
  },
});
