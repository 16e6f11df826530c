import type { Loose } from "../../values.ts";
import { type Defaults, fill } from "./fill.ts";

/** Counts the changes to a DaemonSet's template. */
export const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

const MAX_INT32 = 2 ** 31 - 1;

function inheritLabels({ metadata, spec }: Loose): void {
  const labels = spec.template?.metadata.labels;
  // The very same map, so that the labels which a Job's template gets later are the Job's too.
  if (labels) metadata.labels ??= labels;
}

function defaultScaling(behavior: Loose): void {
  const policy = (type: string, value: number): Loose => ({ type, value, periodSeconds: 15 });
  fill(behavior.scaleUp ??= {}, {
    stabilizationWindowSeconds: 0,
    selectPolicy: "Max",
    policies: [policy("Pods", 4), policy("Percent", 100)],
  });
  fill(behavior.scaleDown ??= {}, { selectPolicy: "Max", policies: [policy("Percent", 100)] });
}

export const WORKLOAD_DEFAULTS: Defaults = {
  "core.v1.ReplicationController"(object) {
    const labels = object.spec.template?.metadata.labels;
    fill(object.spec, { selector: labels && { ...labels } });
    inheritLabels(object);
  },
  "apps.v1.DeploymentStrategy"(strategy) {
    if (strategy.type !== "RollingUpdate") return;
    strategy.rollingUpdate ??= { maxUnavailable: "25%", maxSurge: "25%" };
  },
  "apps.v1.DaemonSetUpdateStrategy"(strategy) {
    if (strategy.type !== "RollingUpdate") return;
    strategy.rollingUpdate ??= { maxUnavailable: 1, maxSurge: 0 };
  },
  "apps.v1.DaemonSet"({ metadata }) {
    fill(metadata.annotations ??= {}, { [TEMPLATE_GENERATION]: "0" });
  },
  "apps.v1.StatefulSetSpec"(spec) {
    spec.persistentVolumeClaimRetentionPolicy ??= { whenDeleted: "Retain", whenScaled: "Retain" };
    for (const claim of spec.volumeClaimTemplates ?? []) {
      Object.assign(claim, { apiVersion: "v1", kind: "PersistentVolumeClaim" });
    }
    // One that names this type itself gets no partition.
    if (spec.updateStrategy.type) return;
    fill(spec.updateStrategy, { type: "RollingUpdate", rollingUpdate: { partition: 0 } });
  },
  // A CronJob's template gets none of these.
  "batch.v1.Job"(job) {
    const { spec } = job;
    if (spec.parallelism === undefined) spec.completions ??= 1;
    fill(spec, {
      parallelism: 1,
      backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : MAX_INT32,
      manualSelector: false,
      completionMode: "NonIndexed",
      suspend: false,
      podReplacementPolicy: spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed",
    });
    inheritLabels(job);
  },
  "autoscaling.v2.HorizontalPodAutoscalerSpec"(spec) {
    const target = { type: "Utilization", averageUtilization: 80 };
    spec.metrics ??= [{ type: "Resource", resource: { name: "cpu", target } }];
    if (spec.behavior) defaultScaling(spec.behavior);
  },
};
