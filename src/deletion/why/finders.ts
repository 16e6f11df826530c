import { type Entry, isOf } from "../entry.ts";
import { applicationsOf } from "./argo.ts";
import { attachmentsOf } from "./attachments.ts";
import { blockingDependents, ownedDependents } from "./dependents.ts";
import type { Finder } from "./inquiry.ts";
import { leftOfCrd } from "./leftovers.ts";
import {
  boundContent,
  boundSnapshot,
  groupOfSnapshot,
  pendingCopies,
  unfinishedSnapshots,
} from "./snapshots.ts";
import { boundClaim, podsReserving, podsUsing, usersOfClass } from "./users.ts";

/** How to find what a finalizer waits for. */
export interface Search {
  find: Finder;
  /** What is said when nothing is found, where the finalizer waits for no more than that. */
  done?: string;
}

const COPIES = { find: pendingCopies, done: "No claim is being made from it" };

/** The keys are those of the table of finalizers. */
const SEARCHES = new Map<string, Search>(Object.entries({
  foregroundDeletion: { find: blockingDependents, done: "No dependent blocks it any more" },
  orphan: { find: ownedDependents, done: "No dependent names it any more" },
  "customresourcecleanup.apiextensions.k8s.io": {
    find: leftOfCrd,
    done: "None of its objects is left",
  },
  "kubernetes.io/pvc-protection": { find: podsUsing, done: "No pod uses it" },
  "kubernetes.io/pv-protection": { find: boundClaim, done: "No claim is bound to it" },
  "kubernetes.io/vac-protection": { find: usersOfClass, done: "No claim or volume uses it" },
  "resource.kubernetes.io/delete-protection": { find: podsReserving, done: "No pod reserves it" },
  "external-attacher/": { find: attachmentsOf, done: "No VolumeAttachment names it" },
  "provisioner.storage.kubernetes.io/cloning-protection": COPIES,
  "provisioner.storage.kubernetes.io/volumesnapshot-as-source-protection": COPIES,
  "snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection": COPIES,
  "snapshot.storage.kubernetes.io/volumesnapshot-bound-protection": { find: boundContent },
  "snapshot.storage.kubernetes.io/volumesnapshot-in-group-protection": { find: groupOfSnapshot },
  "snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection": { find: boundSnapshot },
  "snapshot.storage.kubernetes.io/pvc-as-source-protection": {
    find: unfinishedSnapshots,
    done: "No snapshot of it is being taken",
  },
  "resources-finalizer.argocd.argoproj.io": { find: applicationsOf },
}));

/** The search for a known finalizer, unless it waits for something that the API does not show. */
export function searchFor(name: string, entry: Entry): Search | undefined {
  // An attachment's own finalizer waits for the driver alone.
  if (isOf(entry, "volumeattachments.storage.k8s.io") && name.startsWith("external-attacher/")) {
    return undefined;
  }
  return SEARCHES.get(name) ?? SEARCHES.get(name.slice(0, name.indexOf("/") + 1));
}
