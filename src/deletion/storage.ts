// Facts about claims and volumes that plans and explanations share.
import type { Pod } from "../kinds/mod.ts";

/** The reclaim policies under which a volume's data goes with its claim. */
export const DESTRUCTIVE: string[] = ["Delete", "Recycle"];

/** The names of the claims that a pod keeps from going. One that no node has keeps none. */
export function claimsOf({ metadata, spec }: Pod): string[] {
  if (!spec?.nodeName) return [];
  const shutDown = metadata.deletionTimestamp && metadata.deletionGracePeriodSeconds === 0;
  return (spec.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) => {
    if (persistentVolumeClaim) return [persistentVolumeClaim.claimName];
    return ephemeral && !shutDown ? [`${metadata.name}-${name}`] : [];
  });
}
