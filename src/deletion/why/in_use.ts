import type { Resource } from "../../wire/resource.ts";
import type { KubeObject } from "../../wire/types.ts";
import { controllingOwner, kubectl, labelOf, refOf } from "../entry.ts";
import { unchecked } from "../gaps.ts";
import type { Blocker } from "../types.ts";
import { evidenceOf, reportsOf } from "./evidence.ts";
import { entryFor, type Inquiry, OBSTACLE, type Remedy, waitFor } from "./inquiry.ts";
import { refusalsOf } from "./refusals.ts";

/** How one object uses another, and what to do about that. */
export interface Use extends Pick<Remedy, "first" | "evidence"> {
  /** Such as `uses the claim`. */
  relation: string;
  advice: string;
  /** Set where the user is itself under way, so that its own trouble is the cause. */
  pending?: boolean;
  /** Set where the user has done its work. Only then does the advice end with its delete. */
  ended?: boolean;
}

/** The blocker for an object that uses a terminating one. */
export async function usedBy(
  inquiry: Inquiry,
  kind: Pick<Resource, "apiVersion" | "kind">,
  user: KubeObject,
  { relation, evidence = [], advice, first, pending, ended }: Use,
): Promise<Blocker> {
  const entry = await entryFor(inquiry, kind, user);
  return await waitFor(inquiry, "in-use", entry, `${labelOf(entry)} ${relation}`, async () => {
    const reports = pending ? await reportsOf(inquiry, entry) : [];
    const fault = reports.some(({ trouble }) => trouble) ? `${OBSTACLE} ` : "";
    const owner = !ended && controllingOwner(entry);
    const belongs = owner ? [`It belongs to ${owner.kind} ${owner.name}`] : [];
    const known = {
      cause: `in-use:${entry.uid}`,
      ...evidenceOf([...reports, ...belongs, ...evidence]),
      ...first && { first },
      advice: fault + advice,
    };
    if (!ended) return known;
    // kubectl would wait for it to go, which may need a later command.
    const remedy = { ...known, command: kubectl("delete", entry, "--wait=false") };
    const { blockers } = await refusalsOf(inquiry, entry, "DELETE");
    if (!blockers.length) return remedy;
    const message = `Then ${labelOf(entry)} can go`;
    return {
      blockers: [...blockers, { type: "in-use", message, object: refOf(entry), ...remedy }],
    };
  });
}

/** A blocker for each object of a kind that `useOf` finds a use in. Its CRD may be missing. */
export async function usersAmong<T extends KubeObject>(
  inquiry: Inquiry,
  name: string,
  namespace: string | undefined,
  useOf: (object: T) => Use | false,
): Promise<Blocker[]> {
  const kind = await inquiry.survey.kindNamed(name);
  if (!kind) return [];
  const { items, gaps } = await inquiry.survey.listWhole(kind as Resource<T>, namespace);
  const blockers: Blocker[] = [];
  for (const object of items.values()) {
    const use = useOf(object);
    if (use) blockers.push(await usedBy(inquiry, kind, object, use));
  }
  return [...blockers, ...unchecked(gaps)];
}
