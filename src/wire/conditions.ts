import { check, TEXT } from "../base/check.ts";
import type { KubeObject } from "./types.ts";

interface Workload extends KubeObject {
  spec?: {
    replicas?: number;
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
  };
  status?: Record<string, number | undefined> & {
    conditions?: { type: string; status: string; observedGeneration?: number }[];
  };
}

/**
 * Makes a test for `waitUntil`: whether the object has this condition. As with `kubectl wait`,
 * case is ignored, and a condition from an older generation does not count.
 */
export function hasCondition(type: string, status = "True"): (object: KubeObject) => boolean {
  check("The condition's type", type, TEXT);
  check("The condition's status", status, TEXT);
  const same = (a: string, b: string): boolean => String(a).toLowerCase() === b.toLowerCase();
  return (object) => {
    const { metadata: { generation = 0 }, status: now } = object as Workload;
    const found = now?.conditions?.find((condition) => same(condition.type, type));
    const observed = found?.observedGeneration ?? now?.observedGeneration ?? generation;
    return !!found && same(found.status, status) && observed >= generation;
  };
}

/**
 * A test for `waitUntil`: whether a Deployment, StatefulSet or DaemonSet runs its latest template
 * on every replica, as `kubectl rollout status` judges it.
 */
export function isRolledOut(object: KubeObject): boolean {
  const { kind, metadata, spec, status } = object as Workload;
  if (!status?.observedGeneration || status.observedGeneration < (metadata.generation ?? 0)) {
    return false;
  }
  const count = (field: string): number => status[field] ?? 0;
  const wanted = spec?.replicas ?? 1;
  const updated = count("updatedReplicas");
  if (kind === "DaemonSet") {
    return Math.min(count("updatedNumberScheduled"), count("numberAvailable")) >=
      count("desiredNumberScheduled");
  }
  if (kind === "StatefulSet") {
    const rolling = spec?.updateStrategy?.rollingUpdate;
    return count("readyReplicas") >= wanted &&
      (rolling
        ? updated >= wanted - (rolling.partition ?? 0)
        : status.updateRevision === status.currentRevision);
  }
  return updated >= wanted && count("replicas") <= updated && count("availableReplicas") >= updated;
}

/** A test for `waitUntil`: whether a Job has ended, as `Complete` or as `Failed`. */
export function isJobFinished(job: KubeObject): boolean {
  return hasCondition("Complete")(job) || hasCondition("Failed")(job);
}
