import { PersistentVolume, PersistentVolumeClaim } from "../kinds/mod.ts";
import { type Entry, indexBy, isOf, labelOf } from "./entry.ts";
import type { Survey } from "./survey.ts";
import type { PlanNote, Unchecked } from "./types.ts";

/** The reclaim policies under which a volume's data goes with its claim. */
export const DESTRUCTIVE: string[] = ["Delete", "Recycle"];

/** Warns of each volume whose reclaim policy destroys its data once these objects are deleted. */
export async function dataAtRisk(
  survey: Survey,
  doomed: Entry[],
): Promise<{ warnings: PlanNote[]; gaps: Unchecked[] }> {
  const claims = doomed.filter((entry) => isOf(entry, "persistentvolumeclaims"));
  const own = new Set(doomed.filter((e) => isOf(e, "persistentvolumes")).map(({ uid }) => uid));
  if (!claims.length && !own.size) return { warnings: [], gaps: [] };

  // The policy is in `spec`, so metadata will not do.
  const found = await survey.listWhole(PersistentVolume);
  const gaps = found.gaps.map((gap) => ({
    ...gap,
    message: `${gap.message}, so it is unknown whether a volume's data would be destroyed`,
  }));
  const fragile = [...found.items.values()]
    .filter(({ spec }) => DESTRUCTIVE.includes(spec?.persistentVolumeReclaimPolicy ?? ""));
  const byName = indexBy(claims, ({ namespace, name }) => [`${namespace}/${name}`]);

  // A claim may name its volume before that volume names the claim.
  const byVolume = new Map<string | undefined, Entry>();
  if (claims.length && fragile.some(({ spec }) => !spec?.claimRef)) {
    const [{ namespace }] = claims;
    const together = claims.every((claim) => claim.namespace === namespace);
    const whole = await survey.listWhole(PersistentVolumeClaim, together ? namespace : undefined);
    gaps.push(...whole.gaps);
    for (const claim of claims) byVolume.set(whole.items.get(claim.uid)?.spec?.volumeName, claim);
  }

  const warnings = fragile.flatMap(({ metadata: { name, uid }, spec }) => {
    const ref = spec!.claimRef;
    const claim = ref
      ? byName.get(`${ref.namespace}/${ref.name}`)?.find((c) => !ref.uid || c.uid === ref.uid)
      : byVolume.get(name);
    if (!claim && !own.has(uid)) return [];
    const loss = claim
      ? `deleting ${labelOf(claim)} destroys its data`
      : "its data may be destroyed with it";
    const policy = spec!.persistentVolumeReclaimPolicy;
    return [{
      object: { apiVersion: "v1", kind: "PersistentVolume", name, uid },
      message: `PersistentVolume ${name} has the reclaim policy ${policy}: ${loss}`,
    }];
  });
  return { warnings, gaps };
}
