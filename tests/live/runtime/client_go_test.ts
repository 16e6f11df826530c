// kube-controller-manager elects its leader with client-go, so it is the rival here.
import { assert, assertEquals, assertMatch } from "@std/assert";
import { join } from "node:path";
import { startDaemon } from "../../../scripts/control_plane/daemon.ts";
import { serverBin } from "../../../scripts/control_plane/programs.ts";
import { Lease, Namespace } from "../../../src/kinds/mod.ts";
import { LeaseLostError, runAsLeader } from "../../../src/runtime/mod.ts";
import { launch, untilAborted } from "../../runtime/helpers.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { eventually, sleep } from "../../support/context.ts";

const LEASE_MS = 15_000;

async function startManager({ plane, ns }) {
  const daemon = startDaemon(join(await serverBin(plane.version), "kube-controller-manager"), {
    kubeconfig: plane.kubeconfig,
    "secure-port": 0,
    controllers: "namespace",
    "leader-elect": true,
    "leader-elect-resource-name": "shared",
    "leader-elect-resource-namespace": ns,
    "leader-elect-retry-period": "500ms",
  }, plane.dir);
  return { ...daemon, [Symbol.asyncDispose]: daemon.stop };
}

function candidate({ clientWith, plane }, times) {
  const link = { cut: false };
  const kube = clientWith({
    fetch: (url, init) => link.cut ? new Promise(() => {}) : plane.fetch(url, init),
  });
  const options = { name: "shared", identity: "kubefetch", onError() {}, ...times };
  const task = launch((signal) =>
    runAsLeader(kube, { ...options, signal }, async (signal) => {
      task.began = performance.now();
      await untilAborted(signal);
      task.ended = performance.now();
    })
  );
  return Object.assign(task, { link });
}

const isTheirs = ({ spec }) => !!spec.holderIdentity && spec.holderIdentity !== "kubefetch";

clusterSuite("a Lease is shared with client-go", { real: true }, {
  async "it waits while we renew, and leads only after our work is aborted"(context) {
    const leases = context.api(Lease);
    await using ours = candidate(context);
    await eventually(() => ours.began);
    await using _manager = await startManager(context);
    await sleep(LEASE_MS + 5000);
    assertEquals([ours.ended, (await leases.get("shared")).spec.leaseTransitions], [undefined, 0]);

    ours.link.cut = true;
    const { spec } = await leases.waitUntil("shared", isTheirs);
    assert(ours.ended && ours.outcome.error instanceof LeaseLostError);
    assertEquals(spec.leaseTransitions, 1);
  },

  async "it takes what we release, and we take what it leaves behind"(context) {
    const leases = context.api(Lease);
    // Only a release lets the manager in before the test's time is up.
    await using first = candidate(context, { leaseDurationMs: 3_600_000, retryPeriodMs: 500 });
    await eventually(() => first.began);
    await using manager = await startManager(context);
    await first.stop();
    assertMatch((await leases.waitUntil("shared", isTheirs)).spec.holderIdentity, /_/);
    // It does lead: its namespace controller is at work.
    await context.api(Namespace).create({ metadata: { name: "doomed" } });
    await context.api(Namespace).delete("doomed", { wait: true });

    // It is the holder's duration that counts, so this shorter one must not let us in.
    await using second = candidate(context, { leaseDurationMs: 12_000, retryPeriodMs: 500 });
    await sleep(LEASE_MS + 2000);
    assertEquals(second.began, undefined);
    await manager.stop();
    const last = await leases.get("shared");
    await eventually(() => second.began);
    const { spec } = await leases.get("shared");
    assertEquals([spec.holderIdentity, spec.leaseTransitions], ["kubefetch", 2]);
    assert(Date.parse(spec.acquireTime) - Date.parse(last.spec.renewTime) >= LEASE_MS);
  },
});
