// Which pods a drain evicts, leaves and is refused by. tests/live/drain_test.ts asks kubectl too.
import { assertEquals, assertMatch, assertRejects } from "@std/assert";
import { Pod } from "../../../src/kinds/mod.ts";
import { drain, DrainError } from "../../../src/pods/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { CONTROLLED, createDaemonSet, ownedBy, runPod, verdicts } from "./eviction_helpers.ts";

const MIRROR = { annotations: { "kubernetes.io/config.mirror": "" } };
const HOST = { name: "host", hostPath: { path: "/var/log" } };
const SCRATCH = { volumes: [HOST, { name: "scratch", emptyDir: {} }] };
const AGENT = ownedBy("DaemonSet", "agent");
const bystander = (kind) => ownedBy(kind, "agent", { controller: false }).ownerReferences[0];

const OPTIONS = [{}, { force: true }, { deleteEmptyDirData: true }, { ignoreDaemonSets: false }];
const ALWAYS_EVICTED = "evicted evicted evicted evicted";
const NEEDS_FORCE = "refused evicted refused refused";
const DAEMON = "skipped skipped skipped refused";

/** For each pod: its fate under each of `OPTIONS`, then its metadata, spec and phase. */
const PODS = {
  "managed": [ALWAYS_EVICTED, CONTROLLED],
  "managed-host-path": [ALWAYS_EVICTED, CONTROLLED, { volumes: [HOST] }],
  "managed-annotated": [ALWAYS_EVICTED, { ...CONTROLLED, annotations: { a: "b" } }],
  "managed-scratch": ["refused refused evicted refused", CONTROLLED, SCRATCH],
  "managed-by-second-owner": [ALWAYS_EVICTED, {
    ownerReferences: [bystander("DaemonSet"), ...CONTROLLED.ownerReferences],
  }],
  "managed-by-namesake": [ALWAYS_EVICTED, ownedBy("ReplicaSet", "agent")],
  "managed-by-other-group": [
    ALWAYS_EVICTED,
    ownedBy("DaemonSet", "agent", { apiVersion: "example.com/v1" }),
  ],
  "bare": [NEEDS_FORCE, {}],
  "bare-pending": [NEEDS_FORCE, {}, {}, "Pending"],
  "bare-unknown": [NEEDS_FORCE, {}, {}, "Unknown"],
  "bare-owned": [NEEDS_FORCE, { ownerReferences: [bystander("ReplicaSet")] }],
  "bare-scratch": ["refused refused refused refused", {}, SCRATCH],
  "bare-succeeded": [ALWAYS_EVICTED, {}, SCRATCH, "Succeeded"],
  "bare-failed": [ALWAYS_EVICTED, {}, SCRATCH, "Failed"],
  "daemon": [DAEMON, AGENT, SCRATCH],
  "daemon-mirror": [DAEMON, { ...AGENT, ...MIRROR }],
  "daemon-succeeded": [ALWAYS_EVICTED, AGENT, {}, "Succeeded"],
  "daemon-failed": [ALWAYS_EVICTED, AGENT, {}, "Failed"],
  "daemon-orphan": [NEEDS_FORCE, ownedBy("DaemonSet", "gone")],
  "mirror": ["skipped skipped skipped skipped", MIRROR, SCRATCH],
  "mirror-failed": ["skipped skipped skipped skipped", MIRROR, {}, "Failed"],
};

clusterSuite("drain's filters", {}, {
  async "each kind of pod is evicted, skipped or refused as its options say"(context) {
    await createDaemonSet(context, "agent");
    for (const [name, [, ...form]] of Object.entries(PODS)) await runPod(context, name, ...form);
    const fates = [];
    for (const options of OPTIONS) fates.push(await verdicts(context, options));
    for (const [name, [expected]] of Object.entries(PODS)) {
      assertEquals(fates.map((fate) => fate[name]).join(" "), expected, name);
    }
  },

  async "a refusal gives every option that a pod needs, and counts what it does not name"(context) {
    for (let i = 10; i < 32; i++) await runPod(context, `pod-${i}`, {}, SCRATCH);
    const { message, pods } = await assertRejects(
      () => drain(context.kube, context.ns),
      DrainError,
    );
    assertMatch(message, /pod-29: .*force: true.*deleteEmptyDirData: true\)\n {2}and 2 more$/);
    assertEquals(pods.length, 22);
  },

  async "a terminating pod is skipped only once it is overdue"(context) {
    await runPod(context, "stopping", {});
    await context.api(Pod).delete("stopping", { gracePeriodSeconds: 600 });
    await runPod(context, "running", {});
    const fates = async (limit, minutesLater) => {
      const now = Date.now;
      Date.now = () => now() + minutesLater * 60_000;
      try {
        const fate = await verdicts(context, { skipWaitForDeleteTimeoutSeconds: limit });
        return `${fate.stopping} ${fate.running}`;
      } finally {
        Date.now = now;
      }
    };
    assertEquals(await fates(600, 15), "refused refused");
    assertEquals(await fates(600, 25), "skipped refused");
    assertEquals(await fates(0, 25), "refused refused");
    assertEquals(await fates(undefined, 25), "refused refused");
  },
});
