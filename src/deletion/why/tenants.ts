// Some operators are installed once in each namespace. This tells another's from an object's own.
import { type Entry, isCustom, labelOf } from "../entry.ts";
import type { Survey } from "../survey.ts";
import { grantsIn } from "./grants.ts";
import { outOfSight } from "./hindrances.ts";
import type { Workload } from "./workloads.ts";

/** Whether a workload may write an object's kind at home only, and was not told to serve it. */
async function isAnotherTenants(
  survey: Survey,
  workload: Workload,
  entry: Entry,
): Promise<boolean> {
  const { namespace, resource } = entry;
  if (!namespace || !isCustom(resource)) return false;
  const grants = await grantsIn(survey);
  if (grants.mayWrite(workload, resource, namespace) !== false) return false;
  if (!grants.mayWrite(workload, resource, workload.entry.namespace)) return false;
  // One that was told to serve the namespace has only lost its rights there.
  return !JSON.stringify(workload.object.spec?.template?.spec?.containers ?? [])
    .split(/[^\w-]+/).includes(namespace);
}

/** The workloads that may serve an object, and one of those that seem to serve another tenant. */
export async function byTenant(
  survey: Survey,
  found: Workload[],
  entry: Entry,
): Promise<{ ours: Workload[]; foreign?: Workload }> {
  const near = found.filter((one) => one.entry.namespace === entry.namespace);
  if (near.length) return { ours: near };
  const ours: Workload[] = [];
  let foreign: Workload | undefined;
  for (const one of found) {
    if (await isAnotherTenants(survey, one, entry)) foreign ??= one;
    else ours.push(one);
  }
  return { ours, foreign };
}

/** The line of evidence for a workload that seems to serve another tenant. */
export function foreignState(workload: Workload, entry: Entry): string {
  const rights = `${labelOf(workload.entry)} has rights in its own namespace but none in ` +
    `${entry.namespace}: it is another tenant's, or has lost its RoleBinding there`;
  return [rights, ...outOfSight(entry, workload)?.evidence ?? []].join(". ");
}
