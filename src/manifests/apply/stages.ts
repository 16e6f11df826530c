// Which objects may be applied at the same time.
import { indexBy } from "../../deletion/internal.ts";
import { groupKindOf, type Named, type Placed } from "../manifest.ts";
import { roleOf } from "../roles.ts";

/** What the server looks up when it admits another object. */
const LOOKED_UP = /^(ServiceAccount|(Cluster)?Role|LimitRange|ResourceQuota|\w+Class)$/;

/** Whether other objects go into it. */
export function isFoundation(manifest: Placed): boolean {
  return ["namespace", "crd"].includes(roleOf(manifest));
}

function stageOf(manifest: Named): number {
  const role = roleOf(manifest);
  if (role === "custom") return 4;
  if (role === "hook") return 3;
  if (role === "workload") return 2;
  return LOOKED_UP.test(manifest.kind) ? 0 : 1;
}

/**
 * Splits manifests into stages, which follow each other. A stage has chains that may run at once,
 * and a chain keeps the order of manifests that may be about the same object.
 */
export function stagesOf(manifests: Named[], parallel: boolean): Named[][][] {
  if (!parallel) return [[manifests]];
  const stages: Named[][] = [[], [], [], [], []];
  for (const manifest of manifests) stages[stageOf(manifest)].push(manifest);
  // Without the namespace, which means nothing if the kind turns out to be cluster-scoped.
  const keysOf = (manifest: Named): string[] => [
    `${groupKindOf(manifest)}/${manifest.metadata.name}`,
  ];
  return stages.map((stage) => [...indexBy(stage, keysOf).values()]);
}
