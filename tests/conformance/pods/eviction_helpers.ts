import { defineResource } from "../../../mod.ts";
import { DaemonSet, Node, Pod } from "../../../src/kinds/mod.ts";
import { drain, DrainError } from "../../../src/pods/mod.ts";
import { podOf, sleep } from "../../support/context.ts";

/** The metadata of a pod that has this controller. */
export function ownedBy(kind, name, more) {
  const owner = { apiVersion: "apps/v1", kind, name, uid: name, controller: true, ...more };
  return { ownerReferences: [owner] };
}

export const CONTROLLED = ownedBy("ReplicaSet", "web");

export function createDaemonSet({ api }, name) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podOf("").spec };
  const spec = { selector: { matchLabels: labels }, template };
  return api(DaemonSet).create({ metadata: { name }, spec });
}

/** What a drain of the case's node would do: "evicted", "skipped" or "refused", by pod name. */
export async function verdicts({ kube, ns, api }, options) {
  const fates = {};
  for (const { metadata } of (await api(Pod).list()).items) fates[metadata.name] = "evicted";
  const onProgress = ({ name, state }) => {
    if (state !== "terminating") fates[name] = state;
  };
  await drain(kube, ns, { ...options, dryRun: true, onProgress }).catch((error) => {
    if (!(error instanceof DrainError)) throw error;
  });
  return fates;
}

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
