import { checkOptions } from "../base/check.ts";
import type { Client } from "../client/mod.ts";
import type { Namespace } from "../kinds/mod.ts";
import type { KubeObject } from "../wire/types.ts";
import { type Entry, isOf, labelOf, refOf } from "./entry.ts";
import { finalizer, removal, specFinalizer } from "./why/finalizer.ts";
import { gracePeriod } from "./grace.ts";
import { type Inquiry, unchecked } from "./inquiry.ts";
import { Survey } from "./survey.ts";
import { readSubject, type Subject } from "./target.ts";
import type { Blocker, DeletionExplanation, DeletionTarget, Unchecked } from "./types.ts";

/** What {@link explainDeletion} takes. */
export interface ExplainOptions {
  signal?: AbortSignal;
}

async function ownHolds(inquiry: Inquiry, entry: Entry): Promise<Blocker[]> {
  const blockers: Blocker[] = [];
  if (entry.graceSeconds > 0) blockers.push(await gracePeriod(inquiry, entry));
  if (isOf(entry, "namespaces")) {
    const { object, gap } = await inquiry.whole<Namespace>(entry);
    if (gap) blockers.push(...unchecked([gap]));
    for (const name of object?.spec?.finalizers ?? []) {
      blockers.push(await specFinalizer(inquiry, entry, name));
    }
  }
  for (const index of entry.finalizers.keys()) {
    blockers.push(await finalizer(inquiry, entry, index));
  }
  if (blockers.length) return blockers;
  return [{
    type: "controller",
    message: "No finalizer or grace period holds it, so it should be about to go",
    object: refOf(entry),
    advice: "If this lasts, delete it again.",
  }];
}

function cycle(entry: Entry): Blocker {
  const index = entry.finalizers.indexOf("foregroundDeletion");
  return {
    type: "cycle",
    message: `${labelOf(entry)} waits for itself, by the chain above`,
    object: refOf(entry),
    advice: index < 0 ? "Remove one finalizer of the chain." : "If this lasts, break the cycle:",
    ...index >= 0 && { command: removal(entry, index) },
  };
}

function inquire(survey: Survey, subject: Subject): Inquiry {
  /** The objects between the subject and the one in hand. The walk is depth first. */
  const path = new Set<string>();
  const seen = new Set<string>();
  const inquiry: Inquiry = {
    survey,
    now: subject.now,
    async holds(entry) {
      if (path.has(entry.uid)) return [cycle(entry)];
      // Where many objects wait for the same ones, repeating those would grow without bound.
      if (seen.has(entry.uid)) {
        return [{
          type: "repeated",
          message: "What holds it is shown above",
          object: refOf(entry),
        }];
      }
      seen.add(entry.uid);
      path.add(entry.uid);
      const blockers = await ownHolds(inquiry, entry);
      path.delete(entry.uid);
      return blockers;
    },
    async whole<T extends KubeObject>(entry: Entry): Promise<{ object?: T; gap?: Unchecked }> {
      if (entry.uid === subject.entry.uid) return { object: subject.object as unknown as T };
      const { items, gaps } = await survey.listWhole(entry.resource, entry.namespace);
      return { object: items.get(entry.uid) as T | undefined, gap: gaps[0] };
    },
  };
  return inquiry;
}

/** As {@link explainDeletion}, with how long ago the object was deleted. */
export async function explainWithAge(
  kube: Client,
  object: DeletionTarget,
  options: ExplainOptions = {},
): Promise<[explanation: DeletionExplanation, ageMs?: number]> {
  checkOptions("explainDeletion", options, {});
  const survey = new Survey(kube, options.signal);
  const subject = await readSubject(survey, object);
  if (!subject?.entry.deletionTimestamp) {
    return [{ state: subject ? "live" : "gone", blockers: [] }];
  }
  const { entry, now } = subject;
  const blockers = await inquire(survey, subject).holds(entry);
  // The timestamp is the end of the grace period, not its start.
  const ageMs = now - Date.parse(entry.deletionTimestamp!) + entry.graceSeconds * 1000;
  return [{ state: "terminating", blockers }, ageMs];
}

/**
 * Says why an object is still terminating, as a tree whose leaves are the causes. It only reads.
 *
 * What this user may not read is reported as an `unchecked` blocker. Only the object itself must be
 * readable.
 */
export async function explainDeletion(
  kube: Client,
  object: DeletionTarget,
  options?: ExplainOptions,
): Promise<DeletionExplanation> {
  return (await explainWithAge(kube, object, options))[0];
}
