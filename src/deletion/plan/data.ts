// The data that a delete destroys outside the API server.
import { PersistentVolume, PersistentVolumeClaim, StatefulSet } from "../../kinds/mod.ts";
import type { KubeObject } from "../../wire/types.ts";
import { type Entry, fullName, indexBy, labelOf } from "../entry.ts";
import { DESTRUCTIVE } from "../storage.ts";
import { type Findings, namespacesOf } from "./findings.ts";
import { orphans, type Outcome } from "./outcome.ts";

const SNAPSHOTS = [
  ["snapshot.storage.k8s.io", "volumesnapshot", "volumeSnapshotRef"],
  ["groupsnapshot.storage.k8s.io", "volumegroupsnapshot", "volumeGroupSnapshotRef"],
] as const;

/** How a volume names its claim, and a snapshot's content its snapshot. */
interface Binding {
  namespace?: string;
  name?: string;
  uid?: string;
}

interface SnapshotContent extends KubeObject {
  spec?: { deletionPolicy?: string } & { [field in typeof SNAPSHOTS[number][2]]?: Binding };
}

/** Makes the function that finds which of these objects a binding names. */
function boundAmong(entries: Entry[]): (ref: Binding) => Entry | undefined {
  const byName = indexBy(entries, ({ namespace, name }) => [`${namespace}/${name}`]);
  return ({ namespace, name, uid }) =>
    byName.get(`${namespace}/${name}`)?.find((entry) => !uid || entry.uid === uid);
}

async function warnOfSnapshots(findings: Findings, outcome: Outcome): Promise<void> {
  for (const [group, singular, field] of SNAPSHOTS) {
    const contents = { apiVersion: `${group}/v1`, plural: `${singular}contents` };
    const snapshots = outcome.of(`${singular}s.${group}`);
    if (!snapshots.length && !outcome.of(fullName(contents)).length) continue;
    const bound = boundAmong(snapshots);
    const whether = "a snapshot's data would be destroyed";
    const all = await findings.whole<SnapshotContent>(contents, undefined, whether);
    for (const { entry, object: { spec } } of all) {
      const snapshot = bound(spec?.[field] ?? {});
      if (spec?.deletionPolicy !== "Delete" || !(snapshot || outcome.takes(entry))) continue;
      const loss = `deleting ${snapshot ? labelOf(snapshot) : "it"} destroys its data`;
      findings.warn("data", entry, `has the deletion policy Delete: ${loss}`);
    }
  }
}

/** A set that is to take its claims does so by owning them, which its controller may be yet to do. */
async function warnOfUnownedClaims(findings: Findings, outcome: Outcome): Promise<void> {
  const kept = new Set(outcome.survivors.map(({ entry }) => entry.uid));
  for (const namespace of namespacesOf(outcome.of(fullName(StatefulSet)))) {
    if (outcome.empties(namespace)) continue;
    for (const { entry, object: { spec } } of await findings.whole(StatefulSet, namespace)) {
      const fate = outcome.doomed.get(entry.uid);
      const takesClaims = spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted === "Delete";
      if (!fate || orphans(fate) || !takesClaims) continue;
      const stems = spec.volumeClaimTemplates?.map((one) => `${one.metadata?.name}-${entry.name}`);
      for (const claim of await findings.entries(PersistentVolumeClaim, namespace)) {
        const ofSet = stems?.includes(/^(.*)-\d+$/.exec(claim.name)?.[1] ?? "");
        if (!ofSet || outcome.takes(claim) || kept.has(claim.uid)) continue;
        const why = `${labelOf(entry)} is set to delete its claims, but does not own this one yet`;
        findings.warn("data", claim, `may go with its data: ${why}`);
      }
    }
  }
}

async function warnOfVolumes(findings: Findings, outcome: Outcome): Promise<void> {
  const claims = outcome.of("persistentvolumeclaims");
  if (!claims.length && !outcome.of("persistentvolumes").length) return;
  const whether = "a volume's data would be destroyed";
  const volumes = await findings.whole(PersistentVolume, undefined, whether);
  const bound = boundAmong(claims);

  // A claim may name its volume before that volume names the claim.
  const byVolume = new Map<string | undefined, Entry>();
  for (
    const namespace of volumes.some((v) => !v.object.spec?.claimRef) ? namespacesOf(claims) : []
  ) {
    for (const { entry, object } of await findings.whole(PersistentVolumeClaim, namespace)) {
      if (outcome.takes(entry)) byVolume.set(object.spec?.volumeName, entry);
    }
  }

  for (const { entry, object: { spec, status } } of volumes) {
    const ref = spec?.claimRef;
    const claim = ref ? bound(ref) : byVolume.get(entry.name);
    if (!claim && !outcome.takes(entry)) continue;
    const policy = spec?.persistentVolumeReclaimPolicy ?? "";
    const destroys = DESTRUCTIVE.includes(policy);
    const held = status?.phase === "Bound" &&
      entry.finalizers.includes("kubernetes.io/pv-protection");
    if (ref && !claim && held) {
      const until = `until PersistentVolumeClaim ${ref.namespace}/${ref.name} is deleted`;
      const then = destroys ? `, and then lose its data to the reclaim policy ${policy}` : "";
      findings.warn("hangs", entry, `would stay terminating ${until}${then}`);
    } else if (destroys) {
      const loss = claim
        ? `deleting ${labelOf(claim)} destroys its data`
        : "its data may be destroyed with it";
      findings.warn("data", entry, `has the reclaim policy ${policy}: ${loss}`);
    }
  }
}

/** Warns of each volume and snapshot whose data would be destroyed. */
export async function warnOfDataLoss(findings: Findings, outcome: Outcome): Promise<void> {
  await warnOfSnapshots(findings, outcome);
  await warnOfUnownedClaims(findings, outcome);
  await warnOfVolumes(findings, outcome);
}
