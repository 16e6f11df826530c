import { blockingDependents, ownedDependents } from "../dependents.ts";
import { CRDS, type Entry, isOf, kubectl, refOf } from "../entry.ts";
import type { Inquiry } from "../inquiry.ts";
import { leftInNamespace, leftOfCrd } from "../leftovers.ts";
import { boundClaim, podsUsing } from "../storage.ts";
import type { Blocker } from "../types.ts";

/** A finalizer whose meaning Kubernetes or its CSI sidecars fix. */
interface Known {
  /** The one kind on which its controller looks for it. */
  on?: string;
  who: string;
  when: string;
  find?: (inquiry: Inquiry, entry: Entry) => Promise<Blocker[]>;
}

const [CLAIMS, VOLUMES] = ["persistentvolumeclaims", "persistentvolumes"];
const MANAGER = "kube-controller-manager";

/** A key that ends in "/" stands for every name that starts so. */
const KNOWN = new Map<string, Known>(Object.entries({
  foregroundDeletion: {
    who: "the garbage collector",
    when: "its blocking dependents are gone",
    find: blockingDependents,
  },
  orphan: {
    who: "the garbage collector",
    when: "no dependent names it as an owner",
    find: ownedDependents,
  },
  "customresourcecleanup.apiextensions.k8s.io": {
    on: CRDS,
    who: "the API server",
    when: "the CRD's objects are gone",
    find: leftOfCrd,
  },
  "kubernetes.io/pvc-protection": {
    on: CLAIMS,
    who: MANAGER,
    when: "no pod uses the claim",
    find: podsUsing,
  },
  "kubernetes.io/pv-protection": {
    on: VOLUMES,
    who: MANAGER,
    when: "no claim is bound to the volume",
    find: boundClaim,
  },
  "kubernetes.io/pv-controller": { on: VOLUMES, who: MANAGER, when: "the storage is deleted" },
  "kubernetes.io/vac-protection": { who: MANAGER, when: "no claim or volume uses the class" },
  "external-provisioner.volume.kubernetes.io/finalizer": {
    on: VOLUMES,
    who: "the CSI driver's provisioner",
    when: "the storage is deleted",
  },
  "external-attacher/": { who: "the CSI driver's attacher", when: "the volume is detached" },
  "provisioner.storage.kubernetes.io/cloning-protection": {
    on: CLAIMS,
    who: "the CSI driver's provisioner",
    when: "the claim's clones are made",
  },
  "snapshot.storage.kubernetes.io/": {
    who: "the snapshot controller",
    when: "no snapshot or restore needs the object",
  },
  "batch.kubernetes.io/job-tracking": {
    on: "pods",
    who: `the Job controller in ${MANAGER}`,
    when: "it has counted the pod",
  },
  "service.kubernetes.io/load-balancer-cleanup": {
    on: "services",
    who: "the cloud's service controller",
    when: "the load balancer is deleted",
  },
  "networking.k8s.io/service-cidr-finalizer": {
    who: MANAGER,
    when: "no Service needs an address of the range",
  },
  "resource.kubernetes.io/delete-protection": {
    who: MANAGER,
    when: "the claim's devices are released",
  },
}));

const EMPTYING: Known = {
  who: "the namespace controller",
  when: "the namespace is empty",
  find: leftInNamespace,
};

async function known(inquiry: Inquiry, entry: Entry, name: string, about: Known): Promise<Blocker> {
  const { who, when, find } = about;
  const blocker: Blocker = {
    type: "finalizer",
    message: `Finalizer ${name}: ${who} removes it once ${when}`,
    object: refOf(entry),
    finalizer: name,
  };
  if (find) return { ...blocker, blockers: await find(inquiry, entry) };
  return { ...blocker, advice: `If this lasts, check that ${who} runs, and read its log.` };
}

function unknown(entry: Entry, name: string, managers: string[], lastResort: string): Blocker {
  const origin = managers.length ? `set by ${managers.join(" and ")}` : "set by an unknown manager";
  return {
    type: "finalizer",
    message: `Finalizer ${name}, ${origin}`,
    object: refOf(entry),
    finalizer: name,
    advice: `Check that its controller runs. If that is gone for good, ${lastResort}`,
  };
}

/** Explains the finalizer at this index of `metadata.finalizers`. */
export async function finalizer(inquiry: Inquiry, entry: Entry, index: number): Promise<Blocker> {
  const name = entry.finalizers[index];
  const about = KNOWN.get(name) ?? KNOWN.get(name.slice(0, name.indexOf("/") + 1));
  if (about && (!about.on || isOf(entry, about.on))) {
    return await known(inquiry, entry, name, about);
  }
  return {
    ...unknown(entry, name, entry.managers?.[index] ?? [], "skip its cleanup:"),
    command: removal(entry, index),
  };
}

/** Removes one finalizer, and fails if the list has changed since. */
export function removal(entry: Entry, index: number): string[] {
  const path = `/metadata/finalizers/${index}`;
  const patch = [{ op: "test", path, value: entry.finalizers[index] }, { op: "remove", path }];
  return kubectl("patch", entry, "--type=json", "-p", JSON.stringify(patch));
}

/** Explains a finalizer of a Namespace's `spec`, which no patch can change. */
export async function specFinalizer(
  inquiry: Inquiry,
  entry: Entry,
  name: string,
): Promise<Blocker> {
  if (name === "kubernetes") return await known(inquiry, entry, name, EMPTYING);
  const path = `/api/v1/namespaces/${entry.name}/finalize`;
  return unknown(entry, name, [], `take it out of spec.finalizers with a PUT to ${path}.`);
}
