import { assertEquals } from "@std/assert";
import { join } from "node:path";
import { createClient } from "../../../mod.ts";
import { startDaemon } from "../../../scripts/control_plane/daemon.ts";
import { NEWEST, serverBin } from "../../../scripts/control_plane/programs.ts";
import { Deployment, Job, Pod, StatefulSet } from "../../../src/kinds/mod.ts";
import { rawClient } from "../../support/raw.ts";
import { deployment, job, statefulSet } from "./fidelity/objects.ts";
import { withServedFake } from "./outside/programs.ts";

const room = { cpu: "8", memory: "8Gi", pods: "100" };
const NODE = {
  apiVersion: "v1",
  kind: "Node",
  metadata: { name: "node" },
  status: { capacity: room, allocatable: room, conditions: [{ type: "Ready", status: "True" }] },
};

/** Starts or finishes each pod that has been given a node, and removes those that are deleted. */
async function playKubelet(kube, send) {
  for (const { metadata, spec, status } of (await kube.api(Pod).list()).items) {
    const path = `/api/v1/namespaces/default/pods/${metadata.name}`;
    if (metadata.deletionTimestamp) await send("DELETE", `${path}?gracePeriodSeconds=0`);
    else if (spec.nodeName && status.phase === "Pending") {
      const running = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
      const next = spec.restartPolicy === "Always" ? running : { phase: "Succeeded" };
      await send("PATCH", `${path}/status`, { status: next });
    }
  }
}

Deno.test("the real controller manager and scheduler roll out workloads on the fake", async () => {
  const bin = await serverBin(NEWEST);
  await withServedFake(
    { objects: [NODE], controllers: false },
    async ({ fake, dir, kubeconfig }) => {
      const [kube, send] = [createClient(fake), rawClient(fake)];
      const flags = { kubeconfig, "secure-port": 0, "leader-elect": false };
      const controllers = "deployment,replicaset,statefulset,job,garbagecollector";
      const manager = startDaemon(
        join(bin, "kube-controller-manager"),
        { ...flags, controllers },
        dir,
      );
      const scheduler = startDaemon(join(bin, "kube-scheduler"), flags, dir);
      const until = (holds) =>
        manager.until(async () => {
          await playKubelet(kube, send);
          return await holds();
        });
      const rolledOut = (kind) => async () => {
        const { metadata, status } = await kube.api(kind).get("it");
        const counts = [status.replicas, status.updatedReplicas, status.readyReplicas];
        return status.observedGeneration === metadata.generation && counts.every((it) => it === 2);
      };
      const pods = async () => (await kube.api(Pod).list()).items;
      try {
        for (const [kind, make] of [[Deployment, deployment], [StatefulSet, statefulSet]]) {
          await kube.api(kind).create({ ...make({ replicas: 2 }), metadata: { name: "it" } });
          await until(rolledOut(kind));
          const template = { spec: { containers: [{ name: "web", image: "next" }] } };
          const path = `/apis/apps/v1/namespaces/default/${kind.plural}/it`;
          await send("PATCH", path, { spec: { template } });
          await until(rolledOut(kind));
          const placed = (await pods()).filter(({ metadata }) => !metadata.deletionTimestamp)
            .map(({ spec }) => `${spec.containers[0].image} on ${spec.nodeName}`);
          assertEquals(placed, ["next on node", "next on node"]);
          await kube.api(kind).delete("it");
          await until(async () => !(await pods()).length);
        }
        await kube.api(Job).create({ ...job({ completions: 2 }), metadata: { name: "it" } });
        await until(async () => (await kube.api(Job).get("it")).status.completionTime);
        assertEquals((await kube.api(Job).get("it")).status.succeeded, 2);
        const misread = fake.requests.filter(({ status }) => [400, 415, 501].includes(status));
        assertEquals(misread.map(({ method, path }) => `${method} ${path}`), []);
      } finally {
        await Promise.all([manager.stop(), scheduler.stop()]);
      }
    },
  );
});
