import { check, TEXT } from "../base/check.ts";
import type { KubeObject } from "./types.ts";

interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number | string;
}

interface Workload extends KubeObject {
  spec?: {
    replicas?: number;
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
  };
  status?: Record<string, number | undefined> & {
    conditions?: Condition[];
  };
}

/**
 * Makes a test for `waitUntil`: whether the object has this condition. As with `kubectl wait`,
 * case is ignored, and a condition from an older generation does not count.
 *
 * @example
 * ```ts
 * import { hasCondition } from "@kubefetch/client";
 * import { Pod } from "@kubefetch/client/kinds";
 * import { connect } from "@kubefetch/client/kubeconfig";
 *
 * const pods = (await connect()).api(Pod);
 * await pods.waitUntil("web", hasCondition("Ready"));
 * ```
 */
export function hasCondition(type: string, status = "True"): (object: KubeObject) => boolean {
  check("The condition's type", type, TEXT);
  check("The condition's status", status, TEXT);
  const same = (a: string, b: string): boolean => String(a).toLowerCase() === b.toLowerCase();
  return (object) => {
    const { metadata: { generation = 0 }, status: now } = object as Workload;
    const found = now?.conditions?.find((condition) => same(condition.type, type));
    const observed = found?.observedGeneration ?? now?.observedGeneration ?? generation;
    // Some controllers write a hash there, which says nothing about age.
    const isStale = typeof observed === "number" && observed < generation;
    return !!found && same(found.status, status) && !isStale;
  };
}

/**
 * A test for `waitUntil`: whether a Deployment, StatefulSet or DaemonSet runs its latest template
 * on every replica, as `kubectl rollout status` judges it.
 *
 * @example
 * ```ts
 * import { isRolledOut } from "@kubefetch/client";
 * import { Deployment } from "@kubefetch/client/kinds";
 * import { connect } from "@kubefetch/client/kubeconfig";
 *
 * const deployments = (await connect()).api(Deployment);
 * await deployments.waitUntil("web", isRolledOut, { timeoutMs: 120_000 });
 * ```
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
    if (count("readyReplicas") < wanted) return false;
    const { type, rollingUpdate } = spec?.updateStrategy ?? {};
    // With OnDelete the controller never moves `currentRevision` on.
    return rollingUpdate || type === "OnDelete"
      ? updated >= wanted - (rollingUpdate?.partition ?? 0)
      : status.updateRevision === status.currentRevision;
  }
  return updated >= wanted && count("replicas") <= updated && count("availableReplicas") >= updated;
}

/**
 * A test for `waitUntil`: whether a Job has ended, as `Complete` or as `Failed`.
 *
 * @example
 * ```ts
 * import { isJobFinished } from "@kubefetch/client";
 * import { Job } from "@kubefetch/client/kinds";
 * import { connect } from "@kubefetch/client/kubeconfig";
 *
 * const job = await (await connect()).api(Job).waitUntil("migrate", isJobFinished);
 * console.log(job.status?.succeeded ? "done" : "failed");
 * ```
 */
export function isJobFinished(job: KubeObject): boolean {
  return hasCondition("Complete")(job) || hasCondition("Failed")(job);
}

/** How far an object has come: its replica counts, and the conditions that are false. */
export function describeProgress(object: KubeObject): string {
  const { metadata: { generation = 0 }, spec, status } = object as Workload;
  const facts: string[] = [];
  const wanted = spec?.replicas ?? status?.desiredNumberScheduled;
  if (typeof wanted === "number") {
    const updated = status?.updatedReplicas ?? status?.updatedNumberScheduled ?? 0;
    const ready = status?.readyReplicas ?? status?.numberReady ?? 0;
    const available = status?.availableReplicas ?? status?.numberAvailable ?? 0;
    facts.push(`of ${wanted} replicas, ${updated} updated, ${ready} ready, ${available} available`);
  }
  if ((status?.observedGeneration ?? generation) < generation) {
    facts.push(`its controller has not seen generation ${generation}`);
  }
  for (const condition of Array.isArray(status?.conditions) ? status.conditions : []) {
    if (condition?.status !== "False") continue;
    const { type, reason, message } = condition;
    facts.push([`${type}=False`, reason, message].filter(Boolean).join(": "));
  }
  return ["it has not passed", ...facts].join("; ");
}
