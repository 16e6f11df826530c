// What the garbage collector waits for.
import { duration, type Entry, kubectl, labelOf, refOf } from "../entry.ts";
import { unchecked } from "../gaps.ts";
import { blocks, dependentsByOwner, ownerKind } from "../owners.ts";
import type { Survey } from "../survey.ts";
import type { Blocker, Unchecked } from "../types.ts";
import { overdue } from "./control_plane.ts";
import { unreadable } from "./conversion.ts";
import { deletedAt, type Inquiry, type Remedy, waitFor } from "./inquiry.ts";
import { type Refusals, refusalsOf, together, unlessRefused } from "./refusals.ts";

const COLLECTOR = "the garbage collector";

/** The dependents in one namespace, among the cluster-scoped objects, or everywhere. */
export function dependentsIn(
  survey: Survey,
  { namespace, namespaced }: { namespace?: string; namespaced?: boolean },
): Promise<{ byOwner: Map<string, Entry[]>; gaps: Unchecked[] }> {
  return survey.once(`dependents ${namespaced} ${namespace}`, async () => {
    const kinds = (await survey.collectedKinds())
      .filter((kind) => kind.namespaced === (namespaced ?? kind.namespaced));
    const { items, gaps } = await survey.scan(kinds, (kind) => survey.list(kind, namespace));
    return { byOwner: dependentsByOwner(items.values()), gaps };
  });
}

/** A kind that cannot be listed is blamed only where no dependent is in sight. */
async function findDependents(
  survey: Survey,
  owner: Entry,
  counts: (dependent: Entry) => boolean,
): Promise<{ found: Entry[]; hidden: Blocker[] }> {
  const { namespace } = owner;
  // A cluster-scoped object cannot have a namespaced owner, but one that names it does block it.
  const places = namespace ? [{ namespace, namespaced: true }, { namespaced: false }] : [{}];
  const gaps = await survey.brokenGroups();
  for (const place of places) {
    const seen = await dependentsIn(survey, place);
    gaps.push(...seen.gaps);
    const found = seen.byOwner.get(owner.uid)?.filter(counts);
    if (found?.length) return { found, hidden: unchecked(gaps) };
  }
  return { found: [], hidden: await unreadable(survey, gaps) };
}

/** The blocker for owner references that the collector cannot follow. */
async function lostOwners(survey: Survey, entry: Entry): Promise<Blocker | undefined> {
  const reasons: string[] = [];
  const patch: object[] = [];
  for (const [index, ref] of entry.owners.entries()) {
    const kind = await ownerKind(survey, entry, ref);
    if (typeof kind !== "string") continue;
    reasons.push(kind);
    // From the end, so that no removal moves a later one.
    const path = `/metadata/ownerReferences/${index}`;
    patch.unshift({ op: "test", path: `${path}/uid`, value: ref.uid }, { op: "remove", path });
  }
  if (!reasons.length) return undefined;
  return {
    type: "owner",
    message: `It is never collected, since ${reasons.join("; and ")}`,
    object: refOf(entry),
    cause: `owner:${reasons[0]}`,
    advice:
      "If that owner still exists, correct the reference, or bring its API back. If not, take " +
      "the reference out, and the garbage collector deletes this object:",
    command: kubectl("patch", entry, "--type=json", "-p", JSON.stringify(patch)),
  };
}

async function whyUncollected(inquiry: Inquiry, entry: Entry): Promise<Remedy> {
  const lost = await lostOwners(inquiry.survey, entry);
  if (lost) return { blockers: [...(await refusalsOf(inquiry, entry, "UPDATE")).blockers, lost] };
  // Where another owner keeps it, the collector only takes the reference out.
  const shared = entry.owners.length > 1;
  const refusals = [await refusalsOf(inquiry, entry, "DELETE", { perhaps: shared })];
  if (shared) refusals.push(await refusalsOf(inquiry, entry, "UPDATE", { perhaps: true }));
  return await collectorTurn(inquiry, together(...refusals));
}

/** Before 1.32, one kind that cannot be listed, anywhere, stops the collector for all. */
async function collectorTurn(inquiry: Inquiry, refusals: Refusals): Promise<Remedy> {
  const { survey } = inquiry;
  if (refusals.sure) return { blockers: refusals.blockers };
  const stalls = await survey.once("collector's stalls", async () => {
    const failures = (await dependentsIn(survey, {})).gaps.filter(({ forbidden }) => !forbidden);
    return (await unreadable(survey, failures)).filter(({ type }) => type !== "unchecked")
      .map((one) => ({ ...one, message: `${one.message}. That can stop ${COLLECTOR}` }));
  });
  const blockers = [...refusals.blockers, ...stalls];
  return unlessRefused({ ...refusals, blockers }, await overdue(inquiry, COLLECTOR));
}

/** The blocker for a controller that goes on making dependents for an owner that is deleted. */
async function makerOf({ survey }: Inquiry, owner: Entry, made: Entry): Promise<Blocker> {
  const { items } = await survey.select(made.resource, made.namespace, {
    "metadata.name": made.name,
  });
  const maker = items.get(made.uid)?.managedFields
    ?.find(({ fieldsV1 }) => JSON.stringify(fieldsV1 ?? {}).includes(owner.uid))?.manager;
  const delay = duration(Date.parse(made.creationTimestamp!) - deletedAt(owner));
  return {
    type: "dependent",
    message: `${labelOf(made)} was made ${delay} after the delete: ${maker ?? "a controller"} ` +
      `goes on making dependents for ${labelOf(owner)}`,
    object: refOf(made),
    cause: `recreated:${maker ?? owner.uid}`,
    advice: "That controller ignores the delete. Delete the owner again in the background, " +
      "which still removes all its dependents:",
    command: kubectl("delete", owner, "--cascade=background", "--wait=false"),
  };
}

/** What holds `foregroundDeletion`. */
export async function blockingDependents(inquiry: Inquiry, owner: Entry): Promise<Blocker[]> {
  const { found, hidden } = await findDependents(inquiry.survey, owner, (e) => blocks(e, owner));
  const isNew = ({ creationTimestamp = "" }: Entry): boolean =>
    Date.parse(creationTimestamp) > deletedAt(owner);
  const made = found.find(isNew);
  const blockers = made ? [await makerOf(inquiry, owner, made)] : [];
  // The collector deletes each new one within moments.
  for (const entry of found.filter((entry) => entry.deletionTimestamp || !isNew(entry))) {
    const message = `${labelOf(entry)} is a dependent with blockOwnerDeletion`;
    blockers.push(
      await waitFor(inquiry, "dependent", entry, message, () => whyUncollected(inquiry, entry)),
    );
  }
  return [...blockers, ...hidden];
}

/** What holds `orphan`. */
export async function ownedDependents(inquiry: Inquiry, owner: Entry): Promise<Blocker[]> {
  const { found, hidden } = await findDependents(inquiry.survey, owner, () => true);
  const blockers: Blocker[] = [];
  for (const entry of found) {
    const refusals = await refusalsOf(inquiry, entry, "UPDATE", { without: [owner.uid] });
    blockers.push({
      type: "dependent",
      message: `${labelOf(entry)} still names it as an owner`,
      object: refOf(entry),
      ...await collectorTurn(inquiry, refusals),
    });
  }
  return [...blockers, ...hidden];
}
