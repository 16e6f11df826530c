import { assert, assertEquals } from "@std/assert";
import { kubectlPath } from "../../scripts/control_plane/programs.ts";
import { ClusterRole, ClusterRoleBinding, Node, Pod } from "../../src/kinds/mod.ts";
import { drain, evict } from "../../src/pods/mod.ts";
import {
  CONTROLLED,
  createDaemonSet,
  ownedBy,
  runPod,
  verdicts,
  withKubelet,
} from "../conformance/pods/eviction_helpers.ts";
import { clusterSuite } from "../support/cluster.ts";
import { eventually } from "../support/context.ts";
import { runCommand } from "../support/program.ts";

const OWNERS = {
  bare: {},
  owned: ownedBy("ReplicaSet", "web", { controller: false }),
  managed: CONTROLLED,
  daemon: ownedBy("DaemonSet", "agent"),
  orphan: ownedBy("DaemonSet", "gone"),
};
const FORMS = {
  plain: [{}, {}],
  scratch: [{}, { volumes: [{ name: "scratch", emptyDir: {} }] }],
  mirror: [{ annotations: { "kubernetes.io/config.mirror": "a" } }, {}],
};
const FLAGS = {
  force: "--force",
  deleteEmptyDirData: "--delete-emptydir-data",
  ignoreDaemonSets: "--ignore-daemonsets",
};

/** A client of the user `limited`, once these rules hold for it. `probe` works from then on. */
async function granted({ api, ns, plane, clientWith }, rules, probe) {
  const metadata = { name: ns };
  await api(ClusterRole).create({
    metadata,
    rules: Object.entries(rules).map(([resource, verbs]) => ({
      apiGroups: [""],
      resources: [resource],
      verbs,
    })),
  });
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: ns };
  const subjects = [{ kind: "User", name: "limited" }];
  await api(ClusterRoleBinding).create({ metadata, roleRef, subjects });
  const kube = clientWith({ token: plane.limitedToken });
  await eventually(() => probe(kube));
  return kube;
}

clusterSuite("drain and evict on a real server", { real: true }, {
  async "a drain is refused by the same pods as kubectl's, and evicts the same"(context) {
    const { plane, ns } = context;
    await createDaemonSet(context, "agent");
    for (const [owner, owners] of Object.entries(OWNERS)) {
      for (const [form, [metadata, spec]] of Object.entries(FORMS)) {
        // No kubelet makes such a pod. kubectl wants force before it skips one, and we do not.
        if (owner === "orphan" && form === "mirror") continue;
        for (const phase of ["Pending", "Running", "Succeeded", "Failed"]) {
          const name = `${owner}-${form}-${phase.toLowerCase()}`;
          await runPod(context, name, { ...owners, ...metadata }, spec, phase);
        }
      }
    }
    const kubectl = await kubectlPath();
    for (let bits = 0; bits < 8; bits++) {
      const chosen = Object.keys(FLAGS).map((option, i) => [option, !!(bits >> i & 1)]);
      const flags = chosen.map(([option, on]) => `${FLAGS[option]}=${on}`);
      const fates = await verdicts(context, Object.fromEntries(chosen));
      const ours = (fate) => Object.keys(fates).filter((name) => fates[name] === fate).sort();
      const run = (...more) =>
        runCommand([kubectl, "drain", ns, "--dry-run=client", ...flags, ...more], {
          dir: plane.dir,
          env: { KUBECONFIG: plane.kubeconfig },
        });
      const named = (text) =>
        [...new Set(text.match(/\b[a-z]+-(plain|scratch|mirror)-[a-z]+/g))].sort();
      const { code, stderr } = await run();
      assertEquals(code === 0 ? [] : named(stderr), ours("refused"), flags.join(" "));
      const others = ours("refused").length
        ? [`--pod-selector=name notin (${ours("refused")})`]
        : [];
      assertEquals(named((await run(...others)).stdout), ours("evicted"), flags.join(" "));
      assert(ours("evicted").length > 0);
    }
  },

  async "a user who may not watch pods can evict and drain, and waits all the same"(context) {
    for (const name of ["a", "b"]) await runPod(context, name);
    const forEvict = { "pods/eviction": ["create"], "pods": ["get"] };
    const evicter = await granted(context, forEvict, (kube) => kube.api(Pod).get("a"));
    const { state } = await withKubelet(context, () => evict(evicter, "a", { wait: true }));
    assertEquals([state, await context.api(Pod).find("a")], ["gone", undefined]);

    const drainer = await granted(
      { ...context, ns: "drainer" },
      { pods: ["list"], nodes: ["get", "patch"] },
      (kube) => kube.api(Node).get(context.ns),
    );
    const { evicted } = await withKubelet(context, () => drain(drainer, context.ns));
    assertEquals([evicted.length, (await context.api(Pod).list()).items], [1, []]);
  },
});
