// What holds a claim, a volume or a class that is in use.
import {
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  type ResourceClaim,
} from "../../kinds/mod.ts";
import { type Entry, indexBy, kubectl } from "../entry.ts";
import { unchecked } from "../gaps.ts";
import { hasEnded } from "../pods.ts";
import { claimsOf, DESTRUCTIVE } from "../storage.ts";
import type { Blocker } from "../types.ts";
import { type Use, usedBy } from "./in_use.ts";
import { entryFor, type Inquiry } from "./inquiry.ts";

function podUse(pod: Pod, relation: string, loss = ""): Use {
  const advice = hasEnded(pod)
    ? `It has finished, but holds the claim for as long as it exists.${loss} To let go, delete it:`
    : `The claim serves the pod for as long as that runs, and stays until it has gone.${loss}`;
  return { relation, advice, ended: hasEnded(pod) };
}

const DATA_LOSS = " The claim's data goes with it, unless its volume's reclaim policy is Retain.";

/** What holds `kubernetes.io/pvc-protection`. */
export async function podsUsing(
  inquiry: Inquiry,
  claim: Entry,
  relation = "uses the claim",
): Promise<Blocker[]> {
  const { survey } = inquiry;
  const { items, gaps } = await survey.listWhole(Pod, claim.namespace);
  const byClaim = await survey.once(
    `users ${claim.namespace}`,
    () => Promise.resolve(indexBy(items.values(), claimsOf)),
  );
  const loss = claim.deletionTimestamp && DATA_LOSS;
  const blockers: Blocker[] = [];
  for (const pod of byClaim.get(claim.name) ?? []) {
    // An ephemeral volume's claim counts only if it was made for this very pod.
    const named = pod.spec!.volumes!.some((v) => v.persistentVolumeClaim?.claimName === claim.name);
    if (!named && !claim.owners.some(({ uid }) => uid === pod.metadata.uid)) continue;
    blockers.push(await usedBy(inquiry, Pod, pod, podUse(pod, relation, loss)));
  }
  return [...blockers, ...unchecked(gaps)];
}

function claimUse(volume: Entry, policy: string): Use {
  const relation = "is bound to it";
  const advice = "The volume serves the claim, and stays until that has been deleted.";
  if (!DESTRUCTIVE.includes(policy)) return { relation, advice };
  const patch = JSON.stringify({ spec: { persistentVolumeReclaimPolicy: "Retain" } });
  return {
    relation,
    first: {
      advice: `The reclaim policy is ${policy}. To keep the data, first set it to Retain:`,
      command: kubectl("patch", volume, "-p", patch),
    },
    advice: `${advice} Without Retain, that destroys the data.`,
  };
}

/** What holds `kubernetes.io/pv-protection`. */
export async function boundClaim(inquiry: Inquiry, volume: Entry): Promise<Blocker[]> {
  const { object, gap } = await inquiry.whole<PersistentVolume>(volume);
  if (gap) return unchecked([gap]);
  const ref = object?.spec?.claimRef;
  if (!ref?.name) return [];
  const found = await inquiry.survey.get(PersistentVolumeClaim, ref.name, ref.namespace ?? "");
  if (found.gap) return unchecked([found.gap]);
  const claim = found.object;
  if (!claim || (ref.uid && ref.uid !== claim.metadata.uid)) return [];

  const use = claimUse(volume, object?.spec?.persistentVolumeReclaimPolicy ?? "Retain");
  const bound = await usedBy(inquiry, PersistentVolumeClaim, claim, use);
  if (claim.metadata.deletionTimestamp) return [bound];
  // The claim would stick in its turn, and whoever deletes it should know what still needs it.
  const entry = await entryFor(inquiry, PersistentVolumeClaim, claim);
  return [bound, ...await podsUsing(inquiry, entry, `uses its claim ${entry.name}`)];
}

/** What holds `kubernetes.io/vac-protection`. */
export async function usersOfClass(inquiry: Inquiry, { name }: Entry): Promise<Blocker[]> {
  const claims = await inquiry.survey.listWhole(PersistentVolumeClaim);
  const volumes = await inquiry.survey.listWhole(PersistentVolume);
  const use = {
    relation: "uses the class",
    advice: "The class stays until this has been moved to another, or has gone.",
  };
  const blockers: Blocker[] = [];
  for (const claim of claims.items.values()) {
    const classes = [
      claim.spec?.volumeAttributesClassName,
      claim.status?.currentVolumeAttributesClassName,
      claim.status?.modifyVolumeStatus?.targetVolumeAttributesClassName,
    ];
    if (!classes.includes(name)) continue;
    blockers.push(await usedBy(inquiry, PersistentVolumeClaim, claim, use));
  }
  for (const volume of volumes.items.values()) {
    if (volume.spec?.volumeAttributesClassName !== name) continue;
    blockers.push(await usedBy(inquiry, PersistentVolume, volume, use));
  }
  return [...blockers, ...unchecked([...claims.gaps, ...volumes.gaps])];
}

/** What holds a ResourceClaim's `resource.kubernetes.io/delete-protection`. */
export async function podsReserving(inquiry: Inquiry, claim: Entry): Promise<Blocker[]> {
  const { object, gap } = await inquiry.whole<ResourceClaim>(claim);
  if (gap) return unchecked([gap]);
  const blockers: Blocker[] = [];
  for (const { apiGroup, resource, name, uid } of object?.status?.reservedFor ?? []) {
    if (apiGroup || resource !== "pods") {
      const message = `${resource}${apiGroup ? `.${apiGroup}` : ""}/${name} reserves the claim`;
      const advice = "Its own controller must give the claim up.";
      blockers.push({ type: "in-use", message, cause: `in-use:${uid}`, advice });
      continue;
    }
    const { object: pod, gap } = await inquiry.survey.get(Pod, name, claim.namespace);
    if (gap) blockers.push(...unchecked([gap]));
    if (pod?.metadata.uid !== uid) continue;
    blockers.push(await usedBy(inquiry, Pod, pod, podUse(pod, "reserves the claim")));
  }
  return blockers;
}
