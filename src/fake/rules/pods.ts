// What the server and its usual admission plugins add to a pod.
import { amountOf } from "../schema/quantity.ts";
import type { State } from "../state/state.ts";
import { type Loose, own, timestamp } from "../values.ts";
import { containersOf } from "./defaults/pods.ts";

const PRIORITY_CLASSES = "priorityclasses.scheduling.k8s.io";
const SYSTEM_CLASSES: Record<string, Loose> = {
  "system-cluster-critical": { value: 2_000_000_000 },
  "system-node-critical": { value: 2_000_001_000 },
};

function qosClass(spec: Loose): string {
  const amounts = (spec.resources ? [spec] : containersOf(spec)).flatMap(({ resources }) =>
    ["cpu", "memory"].map((name) =>
      [resources.requests?.[name], resources.limits?.[name]].map((it) => amountOf(it))
    )
  );
  if (!amounts.flat().some(Boolean)) return "BestEffort";
  const fixed = amounts.every(([request, limit]) => limit && request === limit);
  return fixed ? "Guaranteed" : "Burstable";
}

/** A pod's spec with the tolerations that admission gives every pod. */
function tolerant(spec: Loose): Loose {
  const given: Loose[] = spec.tolerations ?? [];
  const effect = "NoExecute";
  const added = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"]
    .filter((key) =>
      !given.some((it) => (it.key || key) === key && (it.effect || effect) === effect)
    )
    .map((key) => ({ key, operator: "Exists", effect, tolerationSeconds: 300 }));
  return { ...spec, tolerations: [...given, ...added] };
}

/** The PriorityClass of this name, or with no name the cluster's default one. */
export function priorityClass({ store }: State, name?: string): Loose | undefined {
  if (name) return store.get(PRIORITY_CLASSES, undefined, name) ?? own(SYSTEM_CLASSES, name);
  return store.all(PRIORITY_CLASSES).find((it) => it.globalDefault);
}

/** Turns `matchLabelKeys` and its opposite into requirements, with the pod's own values. */
function mergeLabelKeys({ metadata, spec }: Loose): void {
  const terms = [spec.affinity?.podAffinity, spec.affinity?.podAntiAffinity].flatMap((it) => [
    ...it?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
    ...(it?.preferredDuringSchedulingIgnoredDuringExecution ?? [])
      .map((weighted: Loose) => weighted.podAffinityTerm),
  ]);
  for (const term of [...terms, ...spec.topologySpreadConstraints ?? []]) {
    for (const [field, operator] of [["matchLabelKeys", "In"], ["mismatchLabelKeys", "NotIn"]]) {
      for (const key of term[field] ?? []) {
        const value = own(metadata.labels, key);
        if (value === undefined || !term.labelSelector) continue;
        (term.labelSelector.matchExpressions ??= []).push({ key, operator, values: [value] });
      }
    }
  }
}

function gatedCondition(now: number): Loose {
  return {
    type: "PodScheduled",
    status: "False",
    lastProbeTime: null,
    lastTransitionTime: timestamp(now),
    reason: "SchedulingGated",
    message: "Scheduling is blocked due to non-empty scheduling gates",
  };
}

export function podCreated(pod: Loose, state: State): void {
  const chosen = priorityClass(state, pod.spec.priorityClassName);
  pod.spec = tolerant({
    priority: chosen?.value ?? 0,
    preemptionPolicy: chosen?.preemptionPolicy ?? "PreemptLowerPriority",
    ...chosen?.metadata && { priorityClassName: chosen.metadata.name },
    ...pod.spec,
  });
  mergeLabelKeys(pod);
  pod.status = {
    phase: "Pending",
    ...pod.spec.schedulingGates && { conditions: [gatedCondition(state.now)] },
    qosClass: qosClass(pod.spec),
    ...pod.status,
  };
}

export function podUpdated(pod: Loose, old: Loose): void {
  const { priority, preemptionPolicy } = old.spec;
  pod.spec = tolerant({ priority, preemptionPolicy, ...pod.spec });
  pod.status = { qosClass: old.status.qosClass, ...pod.status };
}
