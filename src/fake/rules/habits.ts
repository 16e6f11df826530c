// What single kinds do on a create or an update, beyond what all kinds do.
import type { StatusCause } from "../../wire/types.ts";
import { forbiddenField, invalidField } from "../refusals.ts";
import { equal, type Loose } from "../values.ts";
import { crdCauses } from "./crd.ts";

/** One kind's own steps. `created` and `updated` change the new object that they are given. */
export interface Habits {
  created?(object: Loose): void;
  updated?(object: Loose, old: Loose, subresource?: string): void;
  causes?(object: Loose, old?: Loose): StatusCause[];
}

function qosClass({ containers = [], initContainers = [] }: Loose): string {
  const amounts = [...containers, ...initContainers].flatMap(({ resources }: Loose) =>
    ["cpu", "memory"].map((name) => [resources.requests?.[name], resources.limits?.[name]])
  );
  if (!amounts.flat().some(Boolean)) return "BestEffort";
  const fixed = amounts.every(([request, limit]) => limit && (request ?? limit) === limit);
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

function immutableData(object: Loose, old?: Loose): StatusCause[] {
  return ["immutable", "data", "binaryData"]
    .filter((key) => old?.immutable && !equal(object[key], old[key]))
    .map((key) => forbiddenField(key, "field is immutable when `immutable` is set"));
}

/** For a count of replicas, in a workload or in its Scale. */
export function replicaCauses({ spec }: Loose): StatusCause[] {
  if (!(spec.replicas < 0)) return [];
  return [invalidField("spec.replicas", spec.replicas, "must be greater than or equal to 0")];
}

function workloadCauses(object: Loose, old?: Loose): StatusCause[] {
  const { selector = null } = object.spec;
  const moved = old && !equal(selector, old.spec.selector ?? null);
  return moved
    ? [invalidField("spec.selector", selector, "field is immutable")]
    : replicaCauses(object);
}

/** By a kind's full name. */
export const HABITS: Record<string, Habits> = {
  configmaps: { causes: immutableData },
  secrets: { causes: immutableData },
  replicationcontrollers: { causes: replicaCauses },
  "daemonsets.apps": { causes: workloadCauses },
  "deployments.apps": { causes: workloadCauses },
  "replicasets.apps": { causes: workloadCauses },
  "statefulsets.apps": { causes: workloadCauses },
  pods: {
    created(pod) {
      const spec = { priority: 0, preemptionPolicy: "PreemptLowerPriority", ...pod.spec };
      pod.spec = tolerant(spec);
      pod.status = { phase: "Pending", qosClass: qosClass(spec), ...pod.status };
    },
    updated(pod, { spec: { priority, preemptionPolicy }, status: { qosClass } }) {
      pod.spec = tolerant({ priority, preemptionPolicy, ...pod.spec });
      pod.status = { qosClass, ...pod.status };
    },
  },
  namespaces: {
    created({ metadata, spec }) {
      metadata.labels = { ...metadata.labels, "kubernetes.io/metadata.name": metadata.name };
      if (spec.finalizers?.includes("kubernetes")) return;
      spec.finalizers = [...spec.finalizers ?? [], "kubernetes"];
    },
    updated(namespace, old, subresource) {
      if (subresource !== "finalize") namespace.spec = old.spec;
    },
  },
  "jobs.batch": {
    causes: workloadCauses,
    created({ metadata, spec }) {
      if (spec.manualSelector) return;
      const { name, uid } = metadata;
      const matchLabels = { "batch.kubernetes.io/controller-uid": uid };
      const template = spec.template.metadata;
      const inherits = equal(metadata.labels, template.labels);
      template.labels = {
        ...template.labels,
        ...matchLabels,
        "batch.kubernetes.io/job-name": name,
        "controller-uid": uid,
        "job-name": name,
      };
      if (inherits) metadata.labels = template.labels;
      spec.selector = { matchLabels };
    },
  },
  "customresourcedefinitions.apiextensions.k8s.io": {
    created(crd) {
      const stored = crd.spec.versions?.find((it: Loose) => it.storage)?.name;
      crd.status = { ...crd.status, storedVersions: [stored] };
    },
    updated(crd) {
      const stored = crd.spec.versions?.find((it: Loose) => it.storage)?.name;
      const storedVersions = [...new Set([...crd.status.storedVersions ?? [], stored])];
      crd.status = { ...crd.status, storedVersions };
    },
    causes: crdCauses,
  },
};
