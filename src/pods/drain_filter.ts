import type { Client } from "../client/mod.ts";
import { DaemonSet, type Pod } from "../kinds/mod.ts";
import { groupOf } from "../wire/resource.ts";
import type { KubeObject } from "../wire/types.ts";

/** Which pods a drain may evict. */
export interface DrainFilter {
  /** Also evicts pods that no controller will create again. */
  force?: boolean;
  /** Also evicts pods that have an `emptyDir` volume, whose data is lost. */
  deleteEmptyDirData?: boolean;
  /** DaemonSet pods are left running. With `false`, one of them refuses the drain. */
  ignoreDaemonSets?: boolean;
  /** Skips, and stops waiting for, a pod whose grace period ended more than this long ago. */
  skipWaitForDeleteTimeoutSeconds?: number;
}

/** Why a pod is left where it is, or why it stops the drain. With neither, it is evicted. */
export interface Verdict {
  skip?: string;
  refuse?: string;
}

/** Why a pod is left where it is, if it should have gone long ago, as on a node that is down. */
export function overdue({ metadata }: KubeObject, filter: DrainFilter): string | undefined {
  const limit = filter.skipWaitForDeleteTimeoutSeconds;
  const seconds = (Date.now() - Date.parse(metadata.deletionTimestamp ?? "")) / 1000;
  return limit && seconds > limit ? `its grace period ended more than ${limit} s ago` : undefined;
}

/** Judges a pod by kubectl's rules, in kubectl's order. */
export async function judge(
  kube: Client,
  pod: Pod,
  filter: DrainFilter & { signal?: AbortSignal },
): Promise<Verdict> {
  const { force, deleteEmptyDirData, ignoreDaemonSets = true, signal } = filter;
  const { namespace, annotations, ownerReferences } = pod.metadata;
  const finished = pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
  const controller = ownerReferences?.find((owner) => owner.controller);
  const skip = overdue(pod, filter);
  if (skip) return { skip };

  let managed = !!controller;
  // The kind of the same name in another group is an ordinary controller.
  const daemon = controller?.kind === "DaemonSet" && groupOf(controller.apiVersion) === "apps";
  if (daemon && !finished) {
    managed = !!await kube.api(DaemonSet, namespace!).find(controller.name, { signal });
    if (managed && ignoreDaemonSets) return { skip: "a DaemonSet manages it" };
    if (managed) return { refuse: "a DaemonSet manages it (leave out ignoreDaemonSets: false)" };
  }
  if (annotations?.["kubernetes.io/config.mirror"] !== undefined) {
    return { skip: "it mirrors a static pod" };
  }
  if (finished) return {};
  const reasons = [
    !managed && !force && "it has no controller to create it again (pass force: true)",
    pod.spec?.volumes?.some((volume) => volume.emptyDir) && !deleteEmptyDirData &&
    "its emptyDir data would be lost (pass deleteEmptyDirData: true)",
  ];
  return { refuse: reasons.filter(Boolean).join(", and ") || undefined };
}
