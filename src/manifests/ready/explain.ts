// Says why an object is not ready, down to its pods.
import { KubeError } from "../../base/errors.ts";
import type { Client } from "../../client/mod.ts";
import { type Deployment, Pod } from "../../kinds/mod.ts";
import type { UnknownObject } from "../../wire/types.ts";
import { label, refOf } from "../manifest.ts";
import { roleOf } from "../roles.ts";
import { podReadiness, troubleOf } from "./pods.ts";

/** How many of a workload's pods are named. */
const MAX_PODS = 3;

/** Whether a pod is this workload's, directly or through a ReplicaSet, and not only labelled alike. */
function belongsTo({ kind, metadata: { name, uid } }: UnknownObject, { metadata }: Pod): boolean {
  const replicaSet = kind === "Deployment" && `${name}-${metadata.labels?.["pod-template-hash"]}`;
  const controller = metadata.ownerReferences?.find((owner) => owner.controller);
  return !controller || controller.uid === uid || controller.name === replicaSet;
}

async function podsOf(kube: Client, workload: UnknownObject, signal?: AbortSignal): Promise<Pod[]> {
  const labelSelector = (workload as Partial<Deployment>).spec?.selector;
  if (roleOf(workload) !== "workload" || !labelSelector) return [];
  try {
    const pods = await kube.api(Pod, workload.metadata.namespace!).list({ labelSelector, signal });
    return pods.items.filter((pod) => belongsTo(workload, pod));
  } catch (error) {
    // The failure that is being explained matters more than this one.
    if (error instanceof KubeError) return [];
    throw error;
  }
}

/** A line for the object, and one for each of its worst pods. */
export async function explain(
  kube: Client,
  object: UnknownObject,
  message: string,
  signal?: AbortSignal,
): Promise<string> {
  const unready = (await podsOf(kube, object, signal))
    .filter((pod) => !pod.metadata.deletionTimestamp && podReadiness(pod).state !== "ready")
    .sort((a, b) => Number(!troubleOf(a)) - Number(!troubleOf(b)));
  const lines = unready.slice(0, MAX_PODS)
    .map((pod) => `${label(refOf(pod))}: ${podReadiness(pod).message}`);
  if (unready.length > MAX_PODS) lines.push(`and ${unready.length - MAX_PODS} more pods`);
  return [`${label(refOf(object))}: ${message}`, ...lines].join("\n  ");
}
