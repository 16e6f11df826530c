import { type Entry, kubectl, labelOf, refOf } from "./entry.ts";
import { type Inquiry, overdue, unchecked, waitFor } from "./inquiry.ts";
import { blocks, dependentsByOwner, ownerKind } from "./owners.ts";
import type { Survey } from "./survey.ts";
import type { Blocker, Unchecked } from "./types.ts";

const COLLECTOR = "the garbage collector in kube-controller-manager";

/** The dependents in one namespace, among the cluster-scoped objects, or everywhere. */
function dependentsIn(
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

async function findDependents(
  survey: Survey,
  owner: Entry,
  counts: (dependent: Entry) => boolean,
): Promise<{ found: Entry[]; gaps: Unchecked[] }> {
  const { namespace } = owner;
  // A cluster-scoped object cannot have a namespaced owner, but one that names it does block it.
  const places = namespace ? [{ namespace, namespaced: true }, { namespaced: false }] : [{}];
  const gaps = await survey.brokenGroups();
  for (const place of places) {
    const seen = await dependentsIn(survey, place);
    gaps.push(...seen.gaps);
    const found = seen.byOwner.get(owner.uid)?.filter(counts);
    if (found?.length) return { found, gaps };
  }
  return { found: [], gaps };
}

async function whyUncollected(
  survey: Survey,
  entry: Entry,
): Promise<Pick<Blocker, "advice" | "blockers">> {
  for (const ref of entry.deletionTimestamp ? [] : entry.owners) {
    const kind = await ownerKind(survey, entry, ref);
    if (typeof kind !== "string") continue;
    const blocker: Blocker = {
      type: "owner",
      message: `It is never collected, since ${kind}`,
      object: refOf(entry),
      advice: "Delete it yourself, or take that reference out of its metadata.ownerReferences:",
      command: kubectl("edit", entry),
    };
    return { blockers: [blocker] };
  }
  return { advice: `If this lasts, check that ${COLLECTOR} runs, and that no webhook refuses it.` };
}

/** What holds `foregroundDeletion`. */
export async function blockingDependents(inquiry: Inquiry, owner: Entry): Promise<Blocker[]> {
  const { survey } = inquiry;
  const { found, gaps } = await findDependents(survey, owner, (entry) => blocks(entry, owner));
  const blockers: Blocker[] = [];
  for (const entry of found) {
    const message = `${labelOf(entry)} is a dependent with blockOwnerDeletion`;
    blockers.push(
      await waitFor(inquiry, "dependent", entry, message, await whyUncollected(survey, entry)),
    );
  }
  if (found.length || gaps.length) return [...blockers, ...unchecked(gaps)];
  return [overdue(COLLECTOR, "No dependent blocks it any more")];
}

/** What holds `orphan`. */
export async function ownedDependents({ survey }: Inquiry, owner: Entry): Promise<Blocker[]> {
  const { found, gaps } = await findDependents(survey, owner, () => true);
  if (!found.length && !gaps.length) return [overdue(COLLECTOR, "No dependent names it any more")];
  const blockers = found.map((entry): Blocker => ({
    type: "dependent",
    message: `${labelOf(entry)} still names it as an owner`,
    object: refOf(entry),
    advice: `If this lasts, check that ${COLLECTOR} runs, and that no webhook refuses its patch.`,
  }));
  return [...blockers, ...unchecked(gaps)];
}
