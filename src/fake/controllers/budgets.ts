import { BUDGETS, type State } from "../state/state.ts";
import { type Loose, valueAt, withCondition } from "../values.ts";
import { covers, isReady } from "../verbs/evict.ts";
import { type Controller, drain, hold, MANAGER, writeObject } from "./controller.ts";

function controllerOf({ registry, store }: State, { metadata }: Loose): Loose | undefined {
  const reference = metadata.ownerReferences?.find((it: Loose) => it.controller);
  const served = reference && registry.kindOf(reference);
  if (!served?.subresources.includes("scale")) return undefined;
  return store.get(served.store, metadata.namespace, reference.name);
}

/** How many pods the workloads behind these pods want. */
function wantedBy(state: State, pods: Loose[]): number {
  const workloads = new Set(pods.map((pod) => {
    const owner = controllerOf(state, pod);
    return (owner?.kind === "ReplicaSet" && controllerOf(state, owner)) || owner;
  }));
  let wanted = 0;
  for (const workload of workloads) {
    const path = workload && state.registry.kindOf(workload)?.scale?.specReplicasPath;
    if (path) wanted += Number(valueAt(workload, path)) || 0;
  }
  return wanted;
}

function statusOf(state: State, budget: Loose): Loose {
  const { metadata: { namespace, generation }, spec: { minAvailable, maxUnavailable } } = budget;
  const pods = state.store.all("pods", namespace).filter((pod) => covers(budget, pod));
  const limit = maxUnavailable ?? minAvailable;
  const byCount = maxUnavailable === undefined && typeof minAvailable === "number";
  const expectedPods = byCount ? pods.length : limit === undefined ? 0 : wantedBy(state, pods);
  const count = typeof limit === "string"
    ? Math.ceil((parseInt(limit) || 0) * expectedPods / 100)
    : limit ?? 0;
  const desiredHealthy = maxUnavailable === undefined ? count : Math.max(expectedPods - count, 0);
  const currentHealthy = pods.filter((it) => isReady(it) && !it.metadata.deletionTimestamp).length;
  const disruptionsAllowed = expectedPods ? Math.max(currentHealthy - desiredHealthy, 0) : 0;
  const conditions = withCondition(budget.status.conditions, {
    type: "DisruptionAllowed",
    status: disruptionsAllowed ? "True" : "False",
    observedGeneration: generation,
    reason: disruptionsAllowed ? "SufficientPods" : "InsufficientPods",
    message: "",
  }, state.now);
  const counts = { disruptionsAllowed, currentHealthy, desiredHealthy, expectedPods };
  return { observedGeneration: generation, ...counts, conditions };
}

/** Keeps the status of each PodDisruptionBudget, but for one whose status a test has set. */
export function budgetController(state: State): Controller {
  const namespaces = new Set<string>();
  /** By uid, the generation that this controller last wrote a status for. */
  const written = new Map<string, number>();
  const isSetByTest = ({ metadata, status }: Loose): boolean =>
    status.observedGeneration !== written.get(metadata.uid) ||
    !!metadata.managedFields?.some((it: Loose) => it.subresource && it.manager !== MANAGER);
  return {
    observe({ served, before, after }) {
      const { namespace, uid } = (after ?? before)!.metadata;
      const matters = ["pods", BUDGETS].includes(served.store) ||
        served.subresources.includes("scale");
      if (matters && namespace) namespaces.add(namespace);
      if (!after) written.delete(uid);
    },
    work: () =>
      drain(namespaces, (namespace) => {
        for (const budget of state.store.all(BUDGETS, namespace)) {
          if (isSetByTest(budget)) continue;
          written.set(budget.metadata.uid, budget.metadata.generation);
          const status = statusOf(state, budget);
          writeObject(state, hold(state, budget), { ...budget, status }, "status");
        }
      }),
  };
}
