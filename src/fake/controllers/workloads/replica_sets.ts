import type { Refusal } from "../../refusals.ts";
import { hasLabels, requirementsOf } from "../../rules/label_selector.ts";
import type { State } from "../../state/state.ts";
import { type Loose, withCondition } from "../../values.ts";
import { isReady } from "../../verbs/evict.ts";
import {
  availableAt,
  claim,
  isActive,
  isDeleted,
  isRunnable,
  leastUsefulFirst,
  MAX_PODS,
  nextAvailable,
  podOf,
} from "./owned.ts";
import type { Duty } from "./reconciler.ts";
import { discard, make, saveStatus } from "./writes.ts";

export const REPLICA_SETS = "replicasets.apps";

function scale(state: State, set: Loose, pods: Loose[]): Refusal | undefined {
  const wanted = Math.min(set.spec.replicas, MAX_PODS);
  const surplus = Math.max(pods.length - wanted, 0);
  for (const pod of leastUsefulFirst(pods).slice(0, surplus)) discard(state, pod);
  for (let count = pods.length; count < wanted; count++) {
    const refusal = make(state, podOf(set, set.spec.template));
    if (refusal) return refusal;
  }
}

/** Keeps each ReplicaSet's number of pods. */
export function replicaSets(state: State): Duty {
  return {
    store: REPLICA_SETS,
    owns: ["pods"],
    sync(set) {
      if (!isRunnable(set)) return;
      const pods = claim(state, set, "pods").filter(isActive);
      const refusal = isDeleted(set) ? undefined : scale(state, set, pods);
      const failure = refusal &&
        {
          type: "ReplicaFailure",
          status: "True",
          reason: "FailedCreate",
          message: refusal.message,
        };
      const { conditions } = set.status;
      const labels = requirementsOf({ matchLabels: set.spec.template.metadata.labels });
      saveStatus(state, set, {
        replicas: pods.length,
        fullyLabeledReplicas: pods.filter((pod) => hasLabels(pod, labels)).length,
        readyReplicas: pods.filter(isReady).length,
        availableReplicas: pods.filter((pod) => availableAt(set, pod) <= state.now).length,
        observedGeneration: set.metadata.generation,
        // Each refusal names another pod, so the first one stands.
        conditions: failure && (conditions ?? withCondition([], failure, state.now)),
      });
      // What stands in the way, such as a missing PriorityClass, may go. A real controller retries too.
      if (refusal) return Math.max(state.now + 1000, state.horizon);
      return nextAvailable(state, set, pods);
    },
  };
}
