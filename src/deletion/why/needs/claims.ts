// Weighs all that speaks against removing an add-on's finalizer by hand.
import { type Entry, isOf, labelOf } from "../../entry.ts";
import { knownFinalizer } from "../../finalizers.ts";
import { unchecked } from "../../gaps.ts";
import type { Blocker } from "../../types.ts";
import { bearsOnDelete, type Report, withStatus } from "../evidence.ts";
import { type Inquiry, isInEmptiedNamespace, waitFor } from "../inquiry.ts";
import { unfinishedCleanup } from "./cleanup.ts";
import { drainOf } from "./drain.ts";
import { projectOf } from "./naming.ts";
import {
  dependentsOf,
  type Need,
  type Needs,
  ownersOf,
  partsOf,
  referrersOf,
  usersOf,
} from "./needs.ts";
import { isGuard, saysInUse, usersInStatus } from "./words.ts";

/** What is known of an object being needed. */
export interface Claims {
  /** What the finalizer most likely waits for. */
  blockers: Blocker[];
  /** The other signs of use, as lines of evidence. */
  evidence: string[];
  /** Why no removal is offered, if anything speaks against one. */
  objection?: string;
  /** What could not be read. */
  hidden: Blocker[];
}

const NONE: Needs = { found: [], gaps: [] };
const MOST_NAMED = 3;
const GUARDS = "the finalizer's name says that it guards the object";

const isLive = ({ entry }: Need): boolean => !entry.deletionTimestamp;

/** An operator guards an object, or puts its finalizer on data, to keep that for an owner. */
function isKeptFor(owner: Entry, { resource }: Entry, finalizer: string): boolean {
  if (owner.finalizers.includes("foregroundDeletion")) return false;
  if (knownFinalizer(finalizer, resource)) return false;
  return isGuard(finalizer) ||
    (["Secret", "ConfigMap"].includes(resource.kind) &&
      projectOf(owner.resource.apiVersion) === projectOf(finalizer));
}

function blockerOf(
  inquiry: Inquiry,
  { entry, relation }: Need,
  isOwner: boolean,
): Promise<Blocker> {
  const advice = isOwner
    ? "The finalizer keeps the object for this owner, which may not survive its loss. " +
      "Leave it in place for as long as you need the owner."
    : "The finalizer most likely waits until this no longer needs the object. Leave both " +
      "for as long as this is in use.";
  const remedy = { cause: `in-use:${entry.uid}`, advice };
  const message = `${labelOf(entry)} ${relation}${
    entry.deletionTimestamp ? ", and is being deleted" : ""
  }`;
  return waitFor(inquiry, "in-use", entry, message, () => Promise.resolve(remedy));
}

function linesOf(needs: Need[]): string[] {
  const lines = needs.slice(0, MOST_NAMED)
    .map(({ entry, relation }) => `${labelOf(entry)} ${relation}, and has not been deleted`);
  const more = needs.length - MOST_NAMED;
  return more > 0 ? [...lines, `${more} more objects need it`] : lines;
}

/** What the garbage collector takes once the object goes. A claim is named first. */
function heirLines(dependents: Entry[]): string[] {
  const live = dependents.filter(({ deletionTimestamp }) => !deletionTimestamp);
  const first = live.find((one) => isOf(one, "persistentvolumeclaims")) ?? live[0];
  const more = live.length > 1 ? ` and ${live.length - 1} more` : "";
  return first ? [`It owns ${labelOf(first)}${more}, which may go with it: plan tells`] : [];
}

/**
 * What needs an object. Of a finalizer that is `known`, what it waits for has been searched already.
 * `isExplained` says that its controller is down or reports trouble, which is the likelier cause.
 */
export async function claimsOn(
  inquiry: Inquiry,
  entry: Entry,
  { name, known, isExplained }: { name: string; known: boolean; isExplained: boolean },
  reports: Report[],
): Promise<Claims> {
  const guards = !known && isGuard(name);
  const counts = known ? [] : usersInStatus(await withStatus(inquiry, entry));
  const answers = reports.filter((report) => bearsOnDelete(report, entry));
  const words = [...answers.map(({ text }) => text).filter(saysInUse), ...counts].join(" ");
  const owners = await ownersOf(inquiry, entry);
  const named = known ? NONE : await usersOf(inquiry, entry, { name, guards, words });
  const drain = known ? undefined : await drainOf(inquiry, entry);
  // In a namespace that is being emptied, all that could use it is on its way out too.
  const isEmptied = !guards && await isInEmptiedNamespace(inquiry, entry);
  const { found: referrers, gaps: unread } = known || isEmptied
    ? NONE
    : await referrersOf(inquiry, entry);
  const isCollected = ["foregroundDeletion", "orphan"].some((one) =>
    entry.finalizers.includes(one)
  );
  const dependents = known || isCollected ? [] : await dependentsOf(inquiry, entry);

  const isOwner = ({ entry: { uid } }: Need): boolean => entry.owners.some((o) => o.uid === uid);
  const isItsOwn = ({ entry: { owners } }: Need): boolean =>
    owners.some(({ uid, controller }) => controller && uid === entry.uid);
  const isSure = guards || !!words;
  // What a controller made for the object names it too, but only goes with it.
  const users = [...named.found, ...isSure ? referrers : []]
    .filter((need) => !isOwner(need) && (isSure || !isItsOwn(need)));
  // Only a guard waits for these. But they lose the object all the same.
  const bystanders = isSure ? [] : referrers.filter((need) => isLive(need) && !isItsOwn(need));
  const keepers = owners.found.filter((one) => isKeptFor(one.entry, entry, name));
  // A controller deletes what it made and then waits, so one that is stuck holds its owner.
  const awaited = dependents
    .filter((one) => !one.finalizers.some((name) => isKeptFor(entry, one, name)))
    .map((entry) => ({ entry, relation: "is its dependent" }));
  const leaving = new Map(
    [...await partsOf(inquiry, entry), ...users, ...awaited, ...keepers].filter((need) =>
      !isLive(need)
    )
      .map((need) => [need.entry.uid, need]),
  );
  const [live, liveOwners] = [users, owners.found].map((needs) => needs.filter(isLive));
  const blamed = isSure || !isExplained ? [...live, ...keepers.filter(isLive)] : [];

  const blockers = [
    ...await unfinishedCleanup(inquiry, entry, dependents),
    ...drain?.blockers ?? [],
  ];
  for (const need of blamed) blockers.push(await blockerOf(inquiry, need, isOwner(need)));
  for (const need of leaving.values()) {
    // Two that name each other would each be sent to the other.
    if (!inquiry.isAbove(need.entry)) blockers.push(await blockerOf(inquiry, need, false));
  }

  const lostOwners = owners.gaps.length
    ? []
    : entry.owners.filter(({ uid }) => !owners.found.some((one) => one.entry.uid === uid));
  const gaps = [...owners.gaps, ...named.gaps, ...unread, ...drain?.gaps ?? []];
  const objections = [
    live.length + bystanders.length > 0 && "it is in use",
    !!drain?.isBusy && "pods still run on the node",
    liveOwners.length > 0 && "its owner has not been deleted",
    !!words && "its controller last said that it is in use",
    gaps.length > 0 && "what may use it could not be read",
    guards && GUARDS,
    answers.some(({ unread }) => unread) && "its status was not read: ask why about it",
  ];
  const objection = objections.find((objection) => objection !== false);
  return {
    blockers,
    evidence: [
      ...counts,
      ...objection === GUARDS && !blockers.length ? ["Nothing was found that still uses it"] : [],
      ...lostOwners.map(({ kind, name }) => `Its owner ${kind} ${name} is gone`),
      ...blockers.length ? [] : heirLines(dependents),
      ...linesOf([...live, ...bystanders, ...liveOwners].filter((n) => !blamed.includes(n))),
    ],
    objection,
    hidden: unchecked(gaps),
  };
}
