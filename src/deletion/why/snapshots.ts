// What the finalizers of snapshots, restores and clones wait for.
import { PersistentVolumeClaim, StorageClass } from "../../kinds/mod.ts";
import type { KubeObject } from "../../wire/types.ts";
import type { Entry } from "../entry.ts";
import { unchecked } from "../gaps.ts";
import type { Blocker } from "../types.ts";
import { usedBy, usersAmong } from "./in_use.ts";
import type { Inquiry } from "./inquiry.ts";

/** The fields of the snapshot kinds that are read here. */
interface Snapshot extends KubeObject {
  spec?: {
    source?: { persistentVolumeClaimName?: string };
    deletionPolicy?: string;
    volumeSnapshotRef?: { namespace?: string; name?: string; uid?: string };
  };
  status?: { readyToUse?: boolean; volumeGroupSnapshotName?: string };
}

const SNAPSHOTS = "volumesnapshots.snapshot.storage.k8s.io";
const CONTENTS = "volumesnapshotcontents.snapshot.storage.k8s.io";
const GROUPS = "volumegroupsnapshots.groupsnapshot.storage.k8s.io";

/** Whether a claim's volume is made only once the scheduler has chosen a node, and it has not. */
async function awaitsPod(
  { survey }: Inquiry,
  { metadata, spec }: PersistentVolumeClaim,
): Promise<boolean> {
  const { object } = await survey.get(StorageClass, spec?.storageClassName ?? "");
  return object?.volumeBindingMode === "WaitForFirstConsumer" &&
    !metadata.annotations?.["volume.kubernetes.io/selected-node"];
}

/** The pending claims that are being restored from this snapshot, or cloned from this claim. */
export async function pendingCopies(inquiry: Inquiry, source: Entry): Promise<Blocker[]> {
  const { items, gaps } = await inquiry.survey.listWhole(PersistentVolumeClaim, source.namespace);
  const { kind } = source.resource;
  const use = {
    relation: `is being ${kind === PersistentVolumeClaim.kind ? "cloned" : "restored"} from it`,
    advice: "The source stays until that claim is bound, or has been given up.",
    pending: true,
  };
  const blockers: Blocker[] = [];
  for (const claim of items.values()) {
    const from = claim.spec?.dataSource;
    if (from?.kind !== kind || from.name !== source.name) continue;
    if ((claim.status?.phase ?? "Pending") !== "Pending") continue;
    const evidence = await awaitsPod(inquiry, claim)
      ? ["That has not begun: its class waits for a pod to use the claim, and none has a node"]
      : [];
    blockers.push(await usedBy(inquiry, PersistentVolumeClaim, claim, { ...use, evidence }));
  }
  return [...blockers, ...unchecked(gaps)];
}

function binds({ spec }: Snapshot, snapshot: Pick<Entry, "namespace" | "name" | "uid">): boolean {
  const { namespace, name, uid } = spec?.volumeSnapshotRef ?? {};
  return namespace === snapshot.namespace && name === snapshot.name && uid === snapshot.uid;
}

/** The content that must go before its VolumeSnapshot. One that is retained need not. */
export async function boundContent(inquiry: Inquiry, snapshot: Entry): Promise<Blocker[]> {
  const restoring = await inquiry.survey.listWhole(PersistentVolumeClaim, snapshot.namespace);
  const isRestoring = [...restoring.items.values()].some(({ spec, status }) => {
    return spec?.dataSource?.name === snapshot.name && status?.phase !== "Bound";
  });
  const advice = isRestoring
    ? "The snapshot controller deletes it once no claim is being restored from it."
    : "The snapshot controller should have deleted it: check that it runs, and read its log.";
  return await usersAmong<Snapshot>(inquiry, CONTENTS, undefined, (content) => {
    const goes = content.spec?.deletionPolicy === "Delete" && binds(content, snapshot);
    return goes && { relation: "is its content", advice };
  });
}

/** The VolumeSnapshot that keeps its content, until it is deleted itself. */
export async function boundSnapshot(inquiry: Inquiry, entry: Entry): Promise<Blocker[]> {
  const { object: content, gap } = await inquiry.whole<Snapshot>(entry);
  if (gap) return unchecked([gap]);
  const namespace = content?.spec?.volumeSnapshotRef?.namespace;
  if (!content || !namespace) return [];
  const loss = content.spec?.deletionPolicy === "Delete" ? ", and the stored data with it" : "";
  const advice = `The content goes once that snapshot has been deleted${loss}.`;
  return await usersAmong<Snapshot>(inquiry, SNAPSHOTS, namespace, ({ metadata }) => {
    const keeps = !metadata.deletionTimestamp && binds(content, metadata);
    return keeps && { relation: "is bound to it", advice };
  });
}

/** The snapshots of a claim that are not ready yet. */
export function unfinishedSnapshots(inquiry: Inquiry, claim: Entry): Promise<Blocker[]> {
  const advice = "The claim stays until that snapshot is ready, or has been given up.";
  return usersAmong<Snapshot>(inquiry, SNAPSHOTS, claim.namespace, ({ spec, status }) => {
    const taking = spec?.source?.persistentVolumeClaimName === claim.name && !status?.readyToUse;
    return taking && { relation: "is being taken of it", advice, pending: true };
  });
}

/** The group snapshot that a snapshot is part of. */
export async function groupOfSnapshot(inquiry: Inquiry, snapshot: Entry): Promise<Blocker[]> {
  const { object, gap } = await inquiry.whole<Snapshot>(snapshot);
  if (gap) return unchecked([gap]);
  const advice = "A member goes only with its group, whose delete destroys all of its snapshots.";
  return await usersAmong<Snapshot>(inquiry, GROUPS, snapshot.namespace, ({ metadata }) => {
    const isItsGroup = metadata.name === object?.status?.volumeGroupSnapshotName;
    return isItsGroup && { relation: "is its group", advice };
  });
}
