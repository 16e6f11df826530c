// Follows each stuck object to its root causes. An object is explained once, however many wait for it.
import type { KubeObject } from "../../wire/types.ts";
import type { Entry } from "../entry.ts";
import type { Blocker, Unchecked } from "../types.ts";
import { ownHolds } from "../why/holds.ts";
import { leaves } from "../why/inquiry.ts";
import { isSureRefusal } from "../why/refusals.ts";
import { cycle } from "../why/walk.ts";
import { mayHaveEvidence } from "./hints.ts";
import type { ScanSurvey } from "./survey.ts";

/** One root cause, with each place where it was met. */
export interface Group {
  /** The leaves that name it, each with the terminating object that it holds directly. */
  roots: { entry: Entry; blocker: Blocker }[];
  /** Those objects, and all that wait for them. */
  holds: Entry[];
}

/** What an object waits for in the end. */
interface Outcome {
  groups: Set<Group>;
  /** Whether it waits for a deletion that is not overdue. */
  underWay: boolean;
}

const UNKNOWN: Blocker = {
  type: "unchecked",
  message: "What holds it is among what could not be read",
  cause: "unchecked",
  advice: "Ask again as a user who may read more, or once the server answers.",
};

/**
 * The leaves that are causes now. Those that follow a refused write are not yet: until that write
 * gets through, nobody can tell whether its controller would do its part.
 */
function rootsOf(blockers: Blocker[]): Blocker[] {
  const isRefused = blockers.some(isSureRefusal);
  return blockers.flatMap((blocker) => {
    if (blocker.blockers) return rootsOf(blocker.blockers);
    const comesLater = isRefused &&
      ["controller", "in-use", "node", "owner"].includes(blocker.type);
    return blocker.cause && !comesLater ? [blocker] : [];
  });
}

/** Groups the overdue objects among `entries` by what holds them. */
export async function trace(
  survey: ScanSurvey,
  entries: Entry[],
  { now, isOverdue }: { now: number; isOverdue(entry: Entry): boolean },
): Promise<{ groups: Group[]; gaps: Unchecked[] }> {
  const groups = new Map<string | undefined, Group>();
  const gaps = new Map<string, Unchecked>();
  /** An object has no outcome yet while the walk is below it. */
  const outcomes = new Map<string, Outcome | undefined>();

  function groupFor(entry: Entry, blocker: Blocker): Group {
    const group = groups.get(blocker.cause) ?? { roots: [], holds: [] };
    groups.set(blocker.cause, group);
    group.roots.push({ entry, blocker });
    return group;
  }

  async function whole<T extends KubeObject>(
    entry: Entry,
  ): Promise<{ object?: T; gap?: Unchecked }> {
    const { object, gap } = await survey.get(entry.resource, entry.name, entry.namespace);
    return {
      object: object?.metadata.uid === entry.uid ? object as KubeObject as T : undefined,
      gap,
    };
  }

  async function outcomeOf(entry: Entry): Promise<Outcome> {
    if (!isOverdue(entry)) return { groups: new Set(), underWay: true };
    if (outcomes.has(entry.uid)) {
      return outcomes.get(entry.uid) ??
        { groups: new Set([groupFor(entry, cycle(entry))]), underWay: false };
    }
    outcomes.set(entry.uid, undefined);
    const outcome: Outcome = { groups: new Set(), underWay: false };
    async function holds(awaited: Entry): Promise<Blocker[]> {
      const { groups, underWay } = await outcomeOf(awaited);
      for (const group of groups) outcome.groups.add(group);
      outcome.underWay ||= underWay;
      return [];
    }
    const metadataOnly = !await mayHaveEvidence(survey, entry);
    const blockers = await ownHolds({ survey, now, metadataOnly, holds, whole }, entry);
    for (const root of rootsOf(blockers)) outcome.groups.add(groupFor(entry, root));
    for (const gap of leaves(blockers).flatMap(({ unchecked = [] }) => unchecked)) {
      gaps.set(gap.message, gap);
    }
    if (!outcome.groups.size && !outcome.underWay) outcome.groups.add(groupFor(entry, UNKNOWN));
    for (const group of outcome.groups) group.holds.push(entry);
    outcomes.set(entry.uid, outcome);
    return outcome;
  }

  for (const entry of entries) await outcomeOf(entry);
  return { groups: [...groups.values()], gaps: [...gaps.values()] };
}
