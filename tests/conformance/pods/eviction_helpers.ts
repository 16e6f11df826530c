import { defineResource } from "../../../mod.ts";
import { Node, Pod } from "../../../src/kinds/mod.ts";
import { podOf, sleep } from "../../support/context.ts";

export const CONTROLLED = {
  ownerReferences: [
    { apiVersion: "apps/v1", kind: "ReplicaSet", name: "web", uid: "web", controller: true },
  ],
};

/** Creates a ready pod on the case's own node, which has the name of its namespace. */
export async function runPod(
  { api, ns },
  name,
  metadata = CONTROLLED,
  spec = {},
  phase = "Running",
) {
  if (!await api(Node).find(ns)) await api(Node).create({ metadata: { name: ns } });
  await api(Pod).create(podOf(name, { nodeName: ns, ...spec }, { labels: { name }, ...metadata }));
  const status = { phase, conditions: [{ type: "Ready", status: "True" }] };
  return await api(Pod).patch(name, { status }, { subresource: "status" });
}

/** Puts a pod under a budget that allows nothing. It gives the function that allows one more. */
export async function protect({ api, minor }, pod, name = pod) {
  const budgets = api(defineResource({
    apiVersion: minor < 21 ? "policy/v1beta1" : "policy/v1",
    kind: "PodDisruptionBudget",
    plural: "poddisruptionbudgets",
    namespaced: true,
  }));
  const spec = { minAvailable: 1, selector: { matchLabels: { name: pod } } };
  await budgets.create({ metadata: { name }, spec });
  const counts = { observedGeneration: 1, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1 };
  const allow = (disruptionsAllowed) =>
    budgets.patch(name, { status: { ...counts, disruptionsAllowed } }, { subresource: "status" });
  await allow(0);
  return () => allow(1);
}

/** Runs `work` while terminating pods are removed, as a kubelet does once they have stopped. */
export async function withKubelet({ api }, work) {
  let running = true;
  const kubelet = (async () => {
    for (; running; await sleep(30)) {
      for (const pod of (await api(Pod).list()).items) {
        if (!pod.metadata.deletionTimestamp) continue;
        await api(Pod).delete(pod, { gracePeriodSeconds: 0, ignoreNotFound: true });
      }
    }
  })();
  try {
    return await work();
  } finally {
    running = false;
    await kubelet;
  }
}

/** The names of the pods that nobody has deleted. */
export async function livePods({ api }) {
  const { items } = await api(Pod).list();
  return items.filter(({ metadata }) => !metadata.deletionTimestamp).map((p) => p.metadata.name);
}
