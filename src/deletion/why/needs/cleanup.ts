// A controller may hand its cleanup to a Job or a pod, and wait for that to succeed.
import type { Job, Pod } from "../../../kinds/mod.ts";
import { type Entry, isOf, labelOf, refOf } from "../../entry.ts";
import type { Blocker } from "../../types.ts";
import { evidenceOf, reportsOf } from "../evidence.ts";
import { deletedAt, type Inquiry, OBSTACLE } from "../inquiry.ts";
import { firstTrouble, logsOf, podsOf } from "../workloads.ts";

const CLEANS = /clean|delet|destroy|finaliz|remov|teardown|uninstall|wipe/;

/** The Jobs, or else the pods, that were made for an object after its delete. */
async function madeFor({ survey }: Inquiry, entry: Entry, dependents: Entry[]): Promise<Entry[]> {
  // A controller is quick, and timestamps have whole seconds.
  const isNew = ({ name, creationTimestamp = "", deletionTimestamp }: Entry): boolean =>
    !deletionTimestamp && Date.parse(creationTimestamp) >= deletedAt(entry) &&
    (creationTimestamp !== entry.creationTimestamp || CLEANS.test(name));
  // One that must outlive the object has no owner, and only its name tells.
  const isNamedAfter = ({ name, owners }: Entry): boolean =>
    !owners.length && CLEANS.test(name) && `-${name}-`.includes(`-${entry.name}-`);
  for (const name of ["jobs.batch", "pods"]) {
    const kind = await survey.kindNamed(name);
    // A scan has kept only the dependents.
    const others = kind && !survey.listsAll && await survey.list(kind, entry.namespace);
    const made = [
      ...dependents.filter((one) => isOf(one, name)),
      ...others ? [...others.items.values()].filter(isNamedAfter) : [],
    ].filter(isNew);
    if (made.length) return made;
  }
  return [];
}

/** How a Job or a pod has ended, if it has. */
function endOf(object: Job | Pod): string | undefined {
  const { phase, conditions } = (object as Pod).status ?? {};
  const ends = [phase, ...(conditions ?? []).map(({ type, status }) => status === "True" && type)];
  return ["Failed", "Succeeded", "Complete"].find((end) => ends.includes(end));
}

/** The blocker for the latest cleanup that was started for an object, unless that has succeeded. */
export async function unfinishedCleanup(
  inquiry: Inquiry,
  entry: Entry,
  dependents: Entry[],
): Promise<Blocker[]> {
  const [worker] = (await madeFor(inquiry, entry, dependents))
    .sort((a, b) => b.creationTimestamp!.localeCompare(a.creationTimestamp!));
  const { object } = worker ? await inquiry.whole<Job | Pod>(worker) : {};
  const end = object && endOf(object);
  if (!object || (end && end !== "Failed")) return [];
  const pods = isOf(worker, "pods") ? [object as Pod] : await podsOf(inquiry.survey, object as Job);
  const trouble = firstTrouble(pods);
  return [{
    type: "dependent",
    message: `${labelOf(worker)}, made after the delete and so likely its cleanup, ` +
      `${end ? "has failed" : "has not finished"}${trouble ? `: ${trouble}` : ""}`,
    object: refOf(worker),
    cause: `cleanup:${worker.uid}`,
    ...evidenceOf(await reportsOf(inquiry, worker)),
    first: logsOf(worker),
    advice: `${OBSTACLE} Removing the finalizer would skip that cleanup.`,
  }];
}
