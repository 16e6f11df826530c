// How many pods each of a Deployment's ReplicaSets should have next.
import type { Loose } from "../../values.ts";
import { portion } from "./owned.ts";

export const sum = (sets: Loose[], count: (set: Loose) => number | undefined): number =>
  sets.reduce((total, set) => total + (count(set) ?? 0), 0);
export const wantedOf = (set: Loose): number => set.spec.replicas;
export const availableOf = (set: Loose): number => set.status.availableReplicas ?? 0;

/** How far a rollout may go above and below the Deployment's replicas. */
export function limitsOf(
  { spec: { replicas, strategy } }: Loose,
): { surge: number; unavailable: number } {
  if (strategy.type !== "RollingUpdate" || !replicas) return { surge: 0, unavailable: 0 };
  const surge = portion(strategy.rollingUpdate.maxSurge, replicas);
  const unavailable = portion(strategy.rollingUpdate.maxUnavailable, replicas, Math.floor);
  return { surge, unavailable: Math.min(unavailable || (surge ? 0 : 1), replicas) };
}

/** The next step of a rolling update, as the new size of each set that changes. */
export function rollingStep(deployment: Loose, current: Loose, old: Loose[]): Map<Loose, number> {
  const { replicas } = deployment.spec;
  const { surge, unavailable } = limitsOf(deployment);
  const all = [...old, current];
  const room = Math.max(replicas + surge - sum(all, wantedOf), 0);
  const size = Math.min(wantedOf(current) + room, replicas);
  if (size !== wantedOf(current)) return new Map([[current, size]]);

  const needed = replicas - unavailable;
  let spare = sum(old, wantedOf) + availableOf(current) - needed;
  if (spare <= 0) return new Map();
  // Pods that are not available go first, since that costs nothing.
  const sizes = new Map<Loose, number>();
  for (const set of old) {
    const cut = Math.min(spare, Math.max(wantedOf(set) - availableOf(set), 0));
    sizes.set(set, wantedOf(set) - cut);
    spare -= cut;
  }
  spare = Math.max(sum(all, availableOf) - needed, 0);
  for (const [set, left] of sizes) {
    const cut = Math.min(spare, left);
    sizes.set(set, left - cut);
    spare -= cut;
  }
  return sizes;
}

/** A paused Deployment is still scaled, where it is plain which set that concerns. */
export function pausedStep({ spec }: Loose, sets: Loose[]): Map<Loose, number> {
  const active = sets.filter(wantedOf);
  if (active.length > 1 || !sets.length) return new Map();
  return new Map([[active[0] ?? sets[sets.length - 1], spec.replicas]]);
}
