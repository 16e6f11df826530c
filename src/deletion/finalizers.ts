// The one table of finalizers whose meaning is fixed. It does no I/O.
import { CRDS, fullName, indexBy } from "./entry.ts";

/** What a finalizer is for. */
export interface KnownFinalizer {
  /** The kinds on which its controller looks for it. Unset for any kind. */
  on?: string[];
  /** Whether kube-apiserver or kube-controller-manager removes it, and no add-on. */
  own: boolean;
  /** Who removes it. */
  who: string;
  /** The name of its workload, container or image, where that is the same everywhere. */
  program?: string;
  /** What that waits for. It completes "removes it once ...". */
  when: string;
  /** What removing it by hand costs. It completes "Skipping it ...". */
  leak: string;
}

type Row = Omit<KnownFinalizer, "own">;

const MANAGER = "kube-controller-manager";
const PROVISIONER = { who: "the CSI driver's csi-provisioner", program: "csi-provisioner" };
const SNAPSHOT_CONTROLLER = { who: "the snapshot controller", program: "snapshot-controller" };
const SNAPSHOTTER = { who: "the CSI driver's csi-snapshotter", program: "csi-snapshotter" };
const BALANCER_LEAK = "leaves the load balancer running, and billed";
const STORAGE_LEAK = "leaves the disk in the storage system";

const CLAIMS = "persistentvolumeclaims";
const VOLUMES = "persistentvolumes";
const SNAPSHOTS = "volumesnapshots.snapshot.storage.k8s.io";

const CONTROL_PLANE: Record<string, Row> = {
  foregroundDeletion: {
    who: "the garbage collector",
    when: "its blocking dependents are gone",
    leak: "lets it go before its dependents",
  },
  orphan: {
    who: "the garbage collector",
    when: "no dependent names it as an owner",
    leak: "deletes the dependents that were meant to stay",
  },
  "customresourcecleanup.apiextensions.k8s.io": {
    on: [CRDS],
    who: "the API server",
    when: "the CRD's objects are gone",
    leak: "leaves its objects in etcd, to come back with the CRD",
  },
  "kubernetes.io/pvc-protection": {
    on: [CLAIMS],
    who: MANAGER,
    when: "no pod uses the claim",
    leak: "may delete the storage under a running pod",
  },
  "kubernetes.io/pv-protection": {
    on: [VOLUMES],
    who: MANAGER,
    when: "no claim is bound to the volume",
    leak: "leaves the claim without its volume",
  },
  "kubernetes.io/pv-controller": {
    on: [VOLUMES],
    who: MANAGER,
    when: "the storage is deleted",
    leak: STORAGE_LEAK,
  },
  "kubernetes.io/vac-protection": {
    on: ["volumeattributesclasses.storage.k8s.io"],
    who: MANAGER,
    when: "no claim or volume uses the class",
    leak: "leaves claims and volumes that name a missing class",
  },
  "batch.kubernetes.io/job-tracking": {
    on: ["pods"],
    who: `the Job controller in ${MANAGER}`,
    when: "it has counted the pod",
    leak: "leaves the pod out of its Job's counts",
  },
  "networking.k8s.io/service-cidr-finalizer": {
    on: ["servicecidrs.networking.k8s.io"],
    who: MANAGER,
    when: "no Service needs an address of the range",
    leak: "leaves Services with addresses outside every range",
  },
  "resource.kubernetes.io/delete-protection": {
    on: ["resourceclaims.resource.k8s.io"],
    who: MANAGER,
    when: "no pod reserves the claim, and its devices are released",
    leak: "may give a device that is in use to another pod",
  },
};

/** A key that ends in "/" stands for every name that starts so. */
const ADD_ONS: Record<string, Row> = {
  "service.kubernetes.io/load-balancer-cleanup": {
    on: ["services"],
    who: "the cloud's service controller",
    program: "cloud-controller-manager",
    when: "the load balancer is deleted",
    leak: BALANCER_LEAK,
  },
  "external-provisioner.volume.kubernetes.io/finalizer": {
    on: [VOLUMES],
    ...PROVISIONER,
    when: "the storage is deleted",
    leak: STORAGE_LEAK,
  },
  "external-attacher/": {
    on: [VOLUMES, "volumeattachments.storage.k8s.io"],
    who: "the CSI driver's csi-attacher",
    program: "csi-attacher",
    when: "the volume is detached",
    leak: "may leave the disk attached to its machine, so that no other can use it",
  },
  "provisioner.storage.kubernetes.io/cloning-protection": {
    on: [CLAIMS],
    ...PROVISIONER,
    when: "no clone of the claim is pending",
    leak: "may delete the source of a clone that is being made",
  },
  "provisioner.storage.kubernetes.io/volumesnapshot-as-source-protection": {
    on: [SNAPSHOTS],
    ...PROVISIONER,
    when: "no claim is being restored from the snapshot",
    leak: "may delete the source of a restore, and leak the half-made disk",
  },
  "snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection": {
    on: [SNAPSHOTS],
    ...SNAPSHOT_CONTROLLER,
    when: "no claim is being restored from the snapshot",
    leak: "may delete the source of a restore",
  },
  "snapshot.storage.kubernetes.io/volumesnapshot-bound-protection": {
    on: [SNAPSHOTS],
    ...SNAPSHOT_CONTROLLER,
    when: "its VolumeSnapshotContent is gone, unless that is to be retained",
    leak: "leaves the VolumeSnapshotContent, and the snapshot in the storage system",
  },
  "snapshot.storage.kubernetes.io/volumesnapshot-in-group-protection": {
    on: [SNAPSHOTS],
    ...SNAPSHOT_CONTROLLER,
    when: "its VolumeGroupSnapshot is gone",
    leak: "leaves the group snapshot incomplete",
  },
  "snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection": {
    on: ["volumesnapshotcontents.snapshot.storage.k8s.io"],
    ...SNAPSHOTTER,
    when: "its VolumeSnapshot is deleted, and the stored snapshot too unless it is to be retained",
    leak: "leaves the snapshot in the storage system",
  },
  "snapshot.storage.kubernetes.io/pvc-as-source-protection": {
    on: [CLAIMS],
    ...SNAPSHOT_CONTROLLER,
    when: "no snapshot of the claim is being taken",
    leak: "may delete the disk while a snapshot of it is being taken",
  },
  "groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection": {
    on: ["volumegroupsnapshots.groupsnapshot.storage.k8s.io"],
    ...SNAPSHOT_CONTROLLER,
    when: "its VolumeGroupSnapshotContent is gone, unless that is to be retained",
    leak: "leaves the group's snapshots in the storage system",
  },
  "groupsnapshot.storage.kubernetes.io/volumegroupsnapshotcontent-bound-protection": {
    on: ["volumegroupsnapshotcontents.groupsnapshot.storage.k8s.io"],
    ...SNAPSHOTTER,
    when: "its VolumeGroupSnapshot is deleted, and the stored snapshots too unless retained",
    leak: "leaves the group's snapshots in the storage system",
  },
};

const ARGO = { who: "Argo CD's application controller", program: "argocd-application-controller" };
const APPLICATIONS = ["applications.argoproj.io"];

const argoHooks = (phase: string): Row => ({
  on: APPLICATIONS,
  ...ARGO,
  when: `the Application's ${phase} hooks have run, and are cleaned up`,
  leak: `may leave its ${phase} hooks not run, or their objects behind`,
});

const ARGO_CASCADE: Row = {
  on: APPLICATIONS,
  ...ARGO,
  when: "it has deleted all that the Application deployed",
  leak: "leaves all that the Application deployed running",
};

/** Argo CD gives one name a meaning for each kind. */
const ARGO_CD: [string, Row][] = [
  ["resources-finalizer.argocd.argoproj.io", ARGO_CASCADE],
  ["resources-finalizer.argocd.argoproj.io/", ARGO_CASCADE],
  ["resources-finalizer.argocd.argoproj.io", {
    on: ["appprojects.argoproj.io"],
    ...ARGO,
    when: "no Application is in the project",
    leak: "leaves any Application of the project unable to sync, or to be deleted",
  }],
  ["resources-finalizer.argocd.argoproj.io", {
    on: ["applicationsets.argoproj.io"],
    who: "Argo CD's ApplicationSet controller",
    when: "it has released its Applications, or deleted them in order, where the set asks for that",
    leak: "may delete Applications that were meant to stay",
  }],
  ["pre-delete-finalizer.argocd.argoproj.io", argoHooks("PreDelete")],
  ["pre-delete-finalizer.argocd.argoproj.io/", argoHooks("PreDelete")],
  ["post-delete-finalizer.argocd.argoproj.io", argoHooks("PostDelete")],
  ["post-delete-finalizer.argocd.argoproj.io/", argoHooks("PostDelete")],
  ["argocd.argoproj.io/hook-finalizer", {
    ...ARGO,
    when: "the sync has recorded this hook's result",
    leak: "may leave a sync waiting for the hook",
  }],
];

const KNOWN = indexBy([
  ...Object.entries(CONTROL_PLANE).map(([name, row]) => ({ name, ...row, own: true })),
  ...[...Object.entries(ADD_ONS), ...ARGO_CD].map(([name, row]) => ({ name, ...row, own: false })),
], ({ name }) => [name]);

/** The finalizer `kubernetes` in a Namespace's `spec`. In `metadata`, nothing removes that name. */
export const NAMESPACE_FINALIZER: KnownFinalizer = {
  own: true,
  who: "the namespace controller",
  when: "the namespace is empty",
  leak: "leaves its objects in etcd, to come back with the namespace",
};

/** What a finalizer in `metadata` means on this kind. On another kind, nobody looks for it. */
export function knownFinalizer(
  name: string,
  resource: { apiVersion: string; plural: string },
): KnownFinalizer | undefined {
  const rows = KNOWN.get(name) ?? KNOWN.get(name.slice(0, name.indexOf("/") + 1));
  return rows?.find(({ on }) => !on || on.includes(fullName(resource)));
}

/** Where a known finalizer does have a meaning, such as `on persistentvolumeclaims`. */
export function homeOf(name: string): string | undefined {
  if (name === "kubernetes") return "in a Namespace's spec.finalizers";
  const kinds = KNOWN.get(name)?.flatMap(({ on = [] }) => on);
  return kinds && (kinds.length ? `on ${kinds.join(" and ")}` : "in metadata.finalizers");
}

/** Whether Kubernetes' own control plane takes this finalizer off an object of this kind. */
export function isOwnFinalizer(
  name: string,
  resource: { apiVersion: string; plural: string },
): boolean {
  return knownFinalizer(name, resource)?.own ?? false;
}
