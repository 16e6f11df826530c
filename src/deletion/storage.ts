// What holds a claim or a volume that is in use.
import type { DiscoveredResource } from "../discovery/mod.ts";
import { type PersistentVolume, PersistentVolumeClaim, Pod } from "../kinds/mod.ts";
import type { KubeObject } from "../wire/types.ts";
import { type Entry, entryOf, indexBy, kubectl, labelOf } from "./entry.ts";
import { type Inquiry, overdue, unchecked, waitFor } from "./inquiry.ts";
import type { Blocker } from "./types.ts";

/** The reclaim policies under which a volume's data goes with its claim. */
export const DESTRUCTIVE: string[] = ["Delete", "Recycle"];

async function usedBy(
  inquiry: Inquiry,
  kind: Pick<DiscoveredResource, "apiVersion" | "kind">,
  { metadata }: KubeObject,
  relation: string,
  advice: string,
): Promise<Blocker> {
  const resource = await inquiry.survey.resolve(kind);
  const entry = entryOf(resource, metadata);
  const message = `${labelOf(entry)} ${relation}`;
  const owner = entry.owners.find(({ controller }) => controller);
  const note = owner ? `It belongs to ${owner.kind} ${owner.name}, which may replace it. ` : "";
  const command = kubectl("delete", entry);
  return await waitFor(inquiry, "in-use", entry, message, { advice: note + advice, command });
}

/** The names of the claims that a pod keeps from going. One that no node has keeps none. */
export function claimsOf({ metadata, spec }: Pod): string[] {
  if (!spec?.nodeName) return [];
  const shutDown = metadata.deletionTimestamp && metadata.deletionGracePeriodSeconds === 0;
  return (spec.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) => {
    if (persistentVolumeClaim) return [persistentVolumeClaim.claimName];
    return ephemeral && !shutDown ? [`${metadata.name}-${name}`] : [];
  });
}

/** What holds `kubernetes.io/pvc-protection`. */
export async function podsUsing(inquiry: Inquiry, claim: Entry): Promise<Blocker[]> {
  const { survey } = inquiry;
  const { items, gaps } = await survey.listWhole(Pod, claim.namespace);
  const byClaim = await survey.once(
    `users ${claim.namespace}`,
    () => Promise.resolve(indexBy(items.values(), claimsOf)),
  );
  const blockers: Blocker[] = [];
  for (const pod of byClaim.get(claim.name) ?? []) {
    // An ephemeral volume's claim counts only if it was made for this very pod.
    const named = pod.spec!.volumes!.some((v) => v.persistentVolumeClaim?.claimName === claim.name);
    if (!named && !claim.owners.some(({ uid }) => uid === pod.metadata.uid)) continue;
    const advice = "When the pod is no longer needed, delete it:";
    blockers.push(await usedBy(inquiry, Pod, pod, "uses the claim", advice));
  }
  blockers.push(...unchecked(gaps));
  return blockers.length ? blockers : [overdue("kube-controller-manager", "No pod uses it")];
}

/** What holds `kubernetes.io/pv-protection`. */
export async function boundClaim(inquiry: Inquiry, volume: Entry): Promise<Blocker[]> {
  const { object, gap } = await inquiry.whole<PersistentVolume>(volume);
  if (gap) return unchecked([gap]);
  const ref = object?.spec?.claimRef;
  const claim = ref?.name
    ? await inquiry.survey.get(PersistentVolumeClaim, ref.name, ref.namespace)
    : {};
  if (claim.gap) return unchecked([claim.gap]);
  if (!claim.object || (ref!.uid && ref!.uid !== claim.object.metadata.uid)) {
    return [overdue("kube-controller-manager", "No claim is bound to it")];
  }
  const policy = object!.spec!.persistentVolumeReclaimPolicy;
  const advice = !DESTRUCTIVE.includes(policy!)
    ? "When the claim is no longer needed, delete it:"
    : `Deleting the claim destroys the data, as the reclaim policy is ${policy}. If that is meant:`;
  return [await usedBy(inquiry, PersistentVolumeClaim, claim.object, "is bound to it", advice)];
}
