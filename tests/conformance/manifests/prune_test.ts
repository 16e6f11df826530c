import { assert, assertEquals, assertRejects } from "@std/assert";
import { ApiError, KubeError, UsageError } from "../../../mod.ts";
import {
  ClusterRole,
  ConfigMap,
  CustomResourceDefinition,
  Namespace,
  PersistentVolumeClaim,
  Secret,
  ServiceAccount,
} from "../../../src/kinds/mod.ts";
import { applyAll, diffAll } from "../../../src/manifests/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { crdOf, eventually, HOLD, installCrd, randomName } from "../../support/context.ts";
import {
  claimOf,
  fieldManager,
  forbidding,
  htmlNotFound,
  intercepting,
  manifest,
  mapOf,
  namesIn,
} from "./helpers.ts";

const PART_OF = "applyset.kubernetes.io/part-of";
const KINDS = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES = "applyset.kubernetes.io/additional-namespaces";

const roleOf = (name) => manifest("rbac.authorization.k8s.io/v1", "ClusterRole", name);

/** Applies the set "app" of the case's namespace, and says what became of those that it lost. */
async function release({ kube, ns }, objects, { prune, ...options } = {}) {
  const lost = [];
  await applyAll(kube, objects, {
    fieldManager,
    prune: { name: "app", namespace: ns, ...prune },
    onProgress({ kind, name, state }) {
      if (state === "pruned" || state === "kept") lost.push(`${kind} ${name} ${state}`);
    },
    ...options,
  });
  return lost.sort();
}

async function recordOf({ api }) {
  const { annotations } = (await api(Secret).get("app")).metadata;
  return [annotations[KINDS], annotations[NAMESPACES]];
}

async function newNamespace({ kube }) {
  return (await kube.api(Namespace).create({ metadata: { name: randomName("more") } })).metadata
    .name;
}

clusterSuite("prune", { controllers: true }, {
  async "what a version drops goes, also the last of a kind or of a namespace"(context) {
    const { kube, ns, api } = context;
    const other = await newNamespace(context);
    await api(ConfigMap).create({ metadata: { name: "bystander" } });
    const first = [mapOf("a", ns), mapOf("b", ns), mapOf("a", other), roleOf(ns)];
    assertEquals(await release(context, first), []);
    assertEquals(await recordOf(context), [
      "ClusterRole.rbac.authorization.k8s.io,ConfigMap",
      other,
    ]);
    assertEquals(await release(context, first.slice(0, 1)), [
      `ClusterRole ${ns} pruned`,
      "ConfigMap a pruned",
      "ConfigMap b pruned",
    ]);
    assertEquals(await namesIn(api(ConfigMap)), ["a", "bystander"]);
    assertEquals(await namesIn(kube.api(ConfigMap, other)), []);
    assertEquals(await kube.api(ClusterRole).find(ns), undefined);
    assertEquals(await recordOf(context), ["ConfigMap", ""]);
  },

  async "an object that merely has the set's label is never pruned"(context) {
    const { ns, api } = context;
    await release(context, [mapOf("a", ns), mapOf("b", ns)]);
    const { labels, managedFields } = (await api(ConfigMap).get("b")).metadata;
    await api(ConfigMap).create({ metadata: { name: "created", labels } }, { fieldManager });
    await api(ConfigMap).create({ metadata: { name: "cloned", labels, managedFields } });
    await api(ConfigMap).apply({ metadata: { name: "applied", labels } }, {
      fieldManager: "operator",
    });
    assertEquals(await release(context, [mapOf("a", ns)]), ["ConfigMap b pruned"]);
    assertEquals(await namesIn(api(ConfigMap)), ["a", "applied", "cloned", "created"]);
  },

  async "an object that existed before the set is pruned only if that is allowed"(context) {
    const { kube, ns, api } = context;
    await api(ConfigMap).create({ metadata: { name: "theirs" }, data: { x: "1" } });
    await applyAll(kube, [mapOf("ours", ns, { x: "1" })], { fieldManager });
    const all = ["a", "theirs", "ours"].map((name) => mapOf(name, ns));
    await release(context, all);
    await release(context, all);
    assertEquals(await release(context, [all[0]]), [
      "ConfigMap ours pruned",
      "ConfigMap theirs kept",
    ]);
    assertEquals(await namesIn(api(ConfigMap)), ["a", "theirs"]);
    const prune = { allow: ["adopted"] };
    assertEquals(await release(context, [all[0]], { prune }), ["ConfigMap theirs pruned"]);
  },

  async "an object that two sets share is pruned by neither"(context) {
    const { ns, api } = context;
    const other = { prune: { name: "other" } };
    await release(context, [mapOf("a", ns), mapOf("shared", ns)]);
    await release(context, [mapOf("b", ns), mapOf("shared", ns)], other);
    assertEquals(await release(context, [mapOf("a", ns)]), []);
    assertEquals(await release(context, [mapOf("b", ns)], other), ["ConfigMap shared kept"]);
    assertEquals(await namesIn(api(ConfigMap)), ["a", "b", "shared"]);
  },

  async "a member that a controller took over stays, and one that names its owner goes"(context) {
    const { ns, api } = context;
    const { metadata: { uid } } = await api(ConfigMap).create({ metadata: { name: "boss" } });
    const ownerReferences = [{
      apiVersion: "v1",
      kind: "ConfigMap",
      name: "boss",
      uid,
      controller: true,
    }];
    await release(context, [mapOf("taken", ns), mapOf("child", ns, {}, { ownerReferences })]);
    await api(ConfigMap).patch("taken", { metadata: { ownerReferences } });
    assertEquals(await release(context, [mapOf("a", ns)]), [
      "ConfigMap child pruned",
      "ConfigMap taken kept",
    ]);
  },

  async "the owner of an object that stays is not pruned"(context) {
    const { ns, api } = context;
    await release(context, [mapOf("owner", ns)]);
    const { uid } = (await api(ConfigMap).get("owner")).metadata;
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid }];
    const child = mapOf("child", ns, {}, { ownerReferences });
    assertEquals(await release(context, [child]), ["ConfigMap owner kept"]);
  },

  async "a CRD is not pruned while one of its objects owns a member"(context) {
    const { kube, ns } = context;
    const crd = crdOf();
    await release(context, [crd]);
    const apiVersion = `${crd.spec.group}/v1`;
    const [owner] = await applyAll(kube, [manifest(apiVersion, "Widget", "a", ns)], {
      fieldManager,
    });
    const ownerReferences = [{ apiVersion, kind: "Widget", name: "a", uid: owner.metadata.uid }];
    const prune = { allow: ["CustomResourceDefinition"] };
    assertEquals(await release(context, [mapOf("a", ns, {}, { ownerReferences })], { prune }), [
      `CustomResourceDefinition ${crd.metadata.name} kept`,
    ]);
  },

  async "a CRD is not pruned while one of its objects is kept"(context) {
    const { kube, ns } = context;
    const crd = crdOf();
    const widget = manifest(`${crd.spec.group}/v1`, "Widget", "a", ns, { size: 1 });
    await release(context, [crd]);
    await applyAll(kube, [widget], { fieldManager: "other" });
    await release(context, [crd, widget]);
    const prune = { allow: ["CustomResourceDefinition"] };
    assertEquals(await release(context, [mapOf("a", ns)], { prune }), [
      `CustomResourceDefinition ${crd.metadata.name} kept`,
      "Widget a kept",
    ]);
  },

  async "a new field manager prunes what the old one made"(context) {
    await release(context, [mapOf("a", context.ns), mapOf("b", context.ns)]);
    const lost = await release(context, [mapOf("a", context.ns)], { fieldManager: "new" });
    assertEquals(lost, ["ConfigMap b pruned"]);
  },

  async "a namespace, a CRD and a claim are reported until an option allows them"(context) {
    const { kube, ns, api } = context;
    const [home, crd, a] = [randomName("home"), crdOf(), mapOf("a", ns)];
    await release(context, [a, manifest("v1", "Namespace", home), crd, claimOf("data", ns)]);
    const names = [
      `CustomResourceDefinition ${crd.metadata.name}`,
      `Namespace ${home}`,
      "PersistentVolumeClaim data",
    ];
    for (const _ of [1, 2]) {
      assertEquals(
        await release(context, [a]),
        names.map((one) => `${one} kept`),
      );
    }
    assertEquals(
      (await api(PersistentVolumeClaim).get("data")).metadata.deletionTimestamp,
      undefined,
    );
    const prune = { allow: ["Namespace", "CustomResourceDefinition", "PersistentVolumeClaim"] };
    assertEquals(
      await release(context, [a], { prune, wait: true }),
      names.map((one) => `${one} pruned`),
    );
    assertEquals(await kube.api(Namespace).find(home), undefined);
    assertEquals(await kube.api(CustomResourceDefinition).find(crd.metadata.name), undefined);
    assertEquals(await recordOf(context), ["ConfigMap", ""]);
  },

  async "no namespace or CRD is pruned while it holds the record, or an object that stays"(
    context,
  ) {
    const [home, inUse, withClaim] = ["home", "used", "claim"].map(randomName);
    const crd = crdOf();
    const widget = manifest(`${crd.spec.group}/v1`, "Widget", "a", inUse);
    const namespaces = [home, inUse, withClaim].map((name) => manifest("v1", "Namespace", name));
    const prune = { namespace: home, allow: ["Namespace", "CustomResourceDefinition"] };
    await release(context, [widget, crd, claimOf("data", withClaim), ...namespaces], { prune });
    const lost = await release(context, [widget], { prune });
    assertEquals(lost.map((line) => line.split(" ")[2]), Array(5).fill("kept"));
  },

  async "keep spares a stored object"(context) {
    const { ns, api } = context;
    await release(context, ["a", "b", "c"].map((name) => mapOf(name, ns)));
    await api(ConfigMap).patch("b", { metadata: { annotations: { policy: "keep" } } });
    const prune = { keep: ({ metadata }) => metadata.annotations?.policy === "keep" };
    assertEquals(await release(context, [mapOf("a", ns)], { prune }), [
      "ConfigMap b kept",
      "ConfigMap c pruned",
    ]);
  },

  async "an object that moves to another version or group is not pruned"(context) {
    const { ns, plane } = context;
    const crd = crdOf();
    const [v1] = crd.spec.versions;
    const next = {
      ...crd,
      spec: { ...crd.spec, versions: [v1, { ...v1, name: "v2", storage: false }] },
    };
    const widget = (version) => manifest(`${crd.spec.group}/${version}`, "Widget", "a", ns);
    const about = { kind: "ConfigMap", name: "a", namespace: ns };
    const eventTime = "2024-01-01T00:00:00.000000Z";
    const event = {
      eventTime,
      reason: "Made",
      action: "Make",
      type: "Normal",
      reportingInstance: "a",
    };
    const [before, after] = plane
      ? [
        [manifest("v1", "Event", "a", ns, {
          ...event,
          involvedObject: about,
          reportingComponent: "a.b/c",
        })],
        [manifest("events.k8s.io/v1", "Event", "a", ns, {
          ...event,
          regarding: about,
          reportingController: "a.b/c",
        })],
      ]
      : [[], []];
    await release(context, [crd, widget("v1"), ...before]);
    for (const dryRun of [true, false]) {
      assertEquals(await release(context, [next, widget("v2"), ...after], { dryRun }), []);
    }
  },

  async "a kind whose CRD is gone leaves the record, and one that is only not served stays"(
    context,
  ) {
    const { kube, ns } = context;
    const crds = [crdOf(), crdOf()];
    const kinds = [await installCrd(kube, crds[0]), await installCrd(kube, crds[1])];
    await release(context, kinds.map(({ apiVersion }) => manifest(apiVersion, "Widget", "a", ns)));
    const definitions = kube.api(CustomResourceDefinition);
    await definitions.delete(crds[0].metadata.name, { wait: true });
    const versions = [{ ...crds[1].spec.versions[0], served: false }];
    await definitions.patch(crds[1].metadata.name, { spec: { versions } });
    await eventually(async () => {
      await kube.api(kinds[1], ns).list().then(() => assert(false), () => {});
      await release(context, [mapOf("a", ns)]);
      return (await recordOf(context))[0] === `ConfigMap,Widget.${crds[1].spec.group}`;
    });
    await definitions.patch(crds[1].metadata.name, { spec: { versions: crds[1].spec.versions } });
    await eventually(async () =>
      (await release(context, [mapOf("a", ns)])).join() === "Widget a pruned"
    );
  },

  async "nothing is pruned after a failed apply or wait, or in a dry run"(context) {
    const { kube, ns, api } = context;
    const account = manifest("v1", "ServiceAccount", "old", ns);
    await release(context, [mapOf("a", ns), account]);
    const { resourceVersion } = (await api(Secret).get("app")).metadata;
    const next = [mapOf("b", ns), roleOf(ns)];
    assertEquals(await release(context, next, { dryRun: true }), [
      "ConfigMap a pruned",
      "ServiceAccount old pruned",
    ]);
    const diffs = await diffAll(kube, next, {
      fieldManager,
      prune: { name: "app", namespace: ns },
    });
    assertEquals(diffs.map(({ change }) => change), ["create", "create", "prune", "prune"]);
    assertEquals((await api(Secret).get("app")).metadata.resourceVersion, resourceVersion);
    await assertRejects(() => release(context, [mapOf("Not_A_Name", ns)]), ApiError);
    const wait = { timeoutMs: 50 };
    await assertRejects(
      () => release(context, [claimOf("data", ns)], { wait }),
      KubeError,
      "not Bound",
    );
    assertEquals(await namesIn(api(ConfigMap)), ["a"]);
    assert(await api(ServiceAccount).find("old"));
  },

  async "a prune that is refused, or cannot look, throws and is made up for later"(context) {
    const { ns } = context;
    await release(context, [mapOf("a", ns), manifest("v1", "ServiceAccount", "old", ns)]);
    const clients = [
      forbidding(context, (request) => request.startsWith("DELETE")),
      forbidding(context, (request) => request.endsWith("/serviceaccounts")),
      intercepting(
        context,
        (request) => request.includes("/serviceaccounts") ? htmlNotFound() : undefined,
      ),
    ];
    for (const kube of clients) {
      await assertRejects(() => release({ kube, ns }, [mapOf("a", ns)]), ApiError);
    }
    assertEquals(await release(context, [mapOf("a", ns)]), ["ServiceAccount old pruned"]);
  },

  async "a kind or namespace that the user may not touch fails only the version that has it"(
    context,
  ) {
    const { ns } = context;
    const other = await newNamespace(context);
    const kube = forbidding(
      context,
      (request) => request.includes("/clusterroles") || request.includes(other),
    );
    await release({ kube, ns }, [mapOf("a", ns), manifest("v1", "Secret", "old", ns)]);
    for (const closed of [roleOf(ns), mapOf("b", other)]) {
      const objects = [manifest("v1", "ServiceAccount", "sent", ns), closed];
      await assertRejects(() => release({ kube, ns }, objects), ApiError, "403");
      assertEquals(await recordOf(context), ["ConfigMap,Secret,ServiceAccount", ""]);
    }
    assertEquals(await release({ kube, ns }, [mapOf("a", ns)]), [
      "Secret old pruned",
      "ServiceAccount sent pruned",
    ]);
  },

  async "an adopted object stays so through an apply without prune"(context) {
    const { kube, ns, api } = context;
    await api(ConfigMap).create({ metadata: { name: "theirs" } });
    const objects = ["a", "theirs"].map((name) => mapOf(name, ns, { x: "1" }));
    await release(context, objects);
    await applyAll(kube, objects, { fieldManager });
    await release(context, objects);
    assertEquals(await release(context, [mapOf("b", ns)]), [
      "ConfigMap a pruned",
      "ConfigMap theirs kept",
    ]);
  },

  async "a diff says that what is terminating would be made anew"(context) {
    const { kube, ns } = context;
    const other = await newNamespace(context);
    const objects = [
      manifest("v1", "Namespace", other),
      mapOf("held", other, {}, { finalizers: [HOLD] }),
    ];
    await release(context, objects);
    await kube.api(ConfigMap, other).delete("held");
    await kube.api(Namespace).delete(other);
    const options = { fieldManager, prune: { name: "app", namespace: ns } };
    // The server's admission learns of the namespace's state a moment later.
    await eventually(async () => {
      const diffs = await diffAll(kube, [...objects, mapOf("new", other)], options);
      assertEquals(diffs.map(({ change }) => change), ["create", "create", "create"]);
      return diffs.every(({ message }) => message);
    });
    await kube.api(ConfigMap, other).patch("held", { metadata: { finalizers: null } });
  },

  async "a successor that takes a member's name during the prune is spared"(context) {
    const { ns, api } = context;
    await release(context, [mapOf("a", ns), mapOf("b", ns)]);
    const kube = intercepting(context, async (request) => {
      if (!request.startsWith("DELETE")) return;
      await api(ConfigMap).delete("b");
      await api(ConfigMap).create({ metadata: { name: "b" } });
    });
    assertEquals(await release({ kube, ns }, [mapOf("a", ns)]), []);
    assertEquals(await namesIn(api(ConfigMap)), ["a", "b"]);
  },

  async "a member that comes back while it is terminating is made anew"(context) {
    const { kube, ns, api } = context;
    await release(context, [mapOf("a", ns)]);
    const old = await api(ConfigMap).patch("a", { metadata: { finalizers: [HOLD] } });
    await api(ConfigMap).delete("a");
    await assertRejects(
      () => release(context, [mapOf("a", ns)], { timeoutMs: 50 }),
      KubeError,
      HOLD,
    );
    const again = release({ kube, ns }, [mapOf("a", ns)]);
    await api(ConfigMap).patch(old, { metadata: { finalizers: null } });
    await again;
    assert((await api(ConfigMap).get("a")).metadata.uid !== old.metadata.uid);
  },

  async "a key that leaves a Secret's stringData is removed"(context) {
    const secret = (stringData) => manifest("v1", "Secret", "login", context.ns, { stringData });
    await release(context, [secret({ user: "é", password: "old" })]);
    await release(context, [secret({ user: "é" })]);
    assertEquals((await context.api(Secret).get("login")).data, { user: "w6k=" });
  },

  async "a record that is not ours is refused before anything is written"(context) {
    const { ns, api } = context;
    const tooling = (tool) => ({ "applyset.kubernetes.io/tooling": tool });
    const records = [
      [{}, "is not the record of a set"],
      [tooling("kubectl/v1.34.3"), '"kubectl" manages'],
      [tooling("kubefetch/v1"), "record of another set"],
    ];
    for (const [annotations, message] of records) {
      await api(Secret).apply({ metadata: { name: "app", annotations } }, { fieldManager: "them" });
      await assertRejects(() => release(context, [mapOf("a", ns)]), KubeError, message);
    }
    const sets = [
      [[], "no objects"],
      [[mapOf("a", ns), manifest("v1", "Secret", "app", ns)], "has the name of the set"],
      [[mapOf("a", ns, {}, { labels: { [PART_OF]: "x" } })], "of another set"],
    ];
    for (const [objects, message] of sets) {
      await assertRejects(() => release(context, objects), UsageError, message);
    }
    assertEquals(await namesIn(api(ConfigMap)), []);
  },

  async "a run that is killed at any request is repaired by the next"(context) {
    const { kube, ns, api } = context;
    const other = await newNamespace(context);
    const versions = [
      [mapOf("both", ns), mapOf("first", other), roleOf(ns)],
      [mapOf("both", ns), manifest("v1", "ServiceAccount", "second", ns)],
    ];
    const wanted = [[["both"], ["first"], true, false], [["both"], [], false, true]];
    const found = async () => [
      await namesIn(api(ConfigMap)),
      await namesIn(kube.api(ConfigMap, other)),
      !!await kube.api(ClusterRole).find(ns),
      !!await api(ServiceAccount).find("second"),
    ];
    // A run is cut after its nth request has taken effect. A cut before one is that after the last.
    async function killedAfter(count, objects) {
      const controller = new AbortController();
      const sending = [];
      const mortal = intercepting(context, async (request, send) => {
        if (/^GET \/apis?(\/v1|\/[^/]+\/[^/]+)?$/.test(request)) return;
        if (count-- <= 0) throw new Error("killed");
        const isLast = !count;
        const answer = await sending[sending.push(send()) - 1];
        if (isLast) controller.abort("killed");
        return answer;
      });
      await release({ kube: mortal, ns }, objects, { signal: controller.signal }).catch(() => {});
      await Promise.allSettled(sending);
      return controller.signal.aborted;
    }
    let cuts = 0;
    // The next run either finishes the upgrade, or goes back to the version before.
    for (const [from, to, next] of [[0, 1, 0], [1, 0, 1], [0, 1, 1]]) {
      for (let count = 1, killed = true; killed; count++, cuts++) {
        if (count === 1 || next !== from) await release(context, versions[from]);
        killed = await killedAfter(count, versions[to]);
        await release(context, versions[next]);
        assertEquals(await found(), wanted[next], `Cut after request ${count}`);
      }
    }
    assert(cuts > 30, `Only ${cuts} cuts`);
  },
});
