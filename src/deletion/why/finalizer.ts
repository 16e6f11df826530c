// Explains one finalizer: what refuses its removal, what it waits for, or whose turn it is.
import type { Namespace } from "../../kinds/mod.ts";
import { CRDS, type Entry, isOf, refOf } from "../entry.ts";
import { type KnownFinalizer, knownFinalizer, NAMESPACE_FINALIZER } from "../finalizers.ts";
import type { Blocker } from "../types.ts";
import { addOnTurn, UNSEEN } from "./add_on.ts";
import { controlPlaneTurn } from "./control_plane.ts";
import { evidenceOf, reportsOf } from "./evidence.ts";
import { type Search, searchFor } from "./finders.ts";
import { deletedAt, type Inquiry, type Remedy, tooEarly, type Turn } from "./inquiry.ts";
import { leftInNamespace } from "./leftovers.ts";
import { logged } from "./logged.ts";
import { type Claims, claimsOn } from "./needs/claims.ts";
import { missingReferents } from "./needs/missing.ts";
import { type Refusals, refusalsOf } from "./refusals.ts";
import { runnerFor } from "./runners.ts";
import { authorsOf, originOf } from "./sighting.ts";
import { finalization, finalizePath, removal } from "./skip.ts";

/** One thing that holds an object. Whether its blocker offers a skip depends on all the others. */
export interface Hold {
  /** Whether there is something to do, or to wait for, before any cleanup is skipped. */
  busy: boolean;
  /** Whether a skip is all that is left for this one. */
  skippable: boolean;
  /** What could not be read, and may need the object. */
  hidden?: Blocker[];
  blocker(maySkip: boolean): Blocker;
}

interface Finalizer {
  name: string;
  about?: KnownFinalizer;
  search?: Search;
  /** The field managers that wrote it. */
  managers: string[];
  /** Where its controller writes to remove it. */
  subresource?: string;
  skip: Pick<Blocker, "command" | "stdin">;
  /** What is said of the skip while it is not offered. */
  later: string;
}

function remedyOf(turn: Turn, { skip, later }: Finalizer, maySkip: boolean): Remedy {
  const { remedy, lastResort } = turn;
  if (!lastResort) return remedy;
  if (!maySkip) return { ...remedy, advice: `${remedy.advice} ${later}` };
  return { ...remedy, advice: `${remedy.advice} ${lastResort}`, ...skip };
}

function controllerOf(heading: Blocker, remedy: Remedy): Blocker {
  const message = `Its controller must remove ${heading.finalizer}`;
  return { ...heading, type: "controller", message, ...remedy };
}

/** A removal is the last advice. It is struck while anything speaks against it. */
function earned(
  inquiry: Inquiry,
  entry: Entry,
  turn: Turn,
  { barred, sure, suspects }: Refusals,
  claims: Claims | undefined,
  evidence: string[],
): Turn {
  const lines = [...evidence, ...claims?.evidence ?? [], ...suspects];
  const remedy = { ...turn.remedy, ...evidenceOf(lines) };
  // Until its write gets through, nobody can tell whether the controller would do its part.
  const against = claims?.objection ??
    ((barred || sure) && "it would be refused too: put that right, and ask again");
  const objection = against ? `No removal is offered, since ${against}.` : undefined;
  const instead = turn.lastResort && (objection ?? tooEarly(inquiry, entry));
  if (!instead) return { ...turn, remedy };
  const cause = `${remedy.cause} ${instead}`;
  return { busy: !!objection, remedy: { ...remedy, cause, advice: `${remedy.advice} ${instead}` } };
}

/** A write that only a dry run was refused comes after what keeps the controller from trying it. */
function inTurn({ blockers, isUntried }: Refusals, others: Blocker[]): Blocker[] {
  return isUntried ? [...others, ...blockers] : [...blockers, ...others];
}

async function holdOf(inquiry: Inquiry, entry: Entry, finalizer: Finalizer): Promise<Hold> {
  const { name, about, search, managers, subresource } = finalizer;
  const message = about
    ? `Finalizer ${name}: ${about.who} removes it once ${about.when}`
    : `Finalizer ${name}, ${subresource ? "in spec.finalizers" : originOf(entry, managers)}`;
  const heading: Blocker = { type: "finalizer", message, object: refOf(entry), finalizer: name };

  const waits = await search?.find(inquiry, entry) ?? [];
  const runner = about?.own || waits.length
    ? undefined
    : await runnerFor(inquiry, entry, finalizer, authorsOf(entry, managers));
  const said = about?.own && search ? [] : await reportsOf(inquiry, entry);
  const reports = [...said, ...runner?.logger ? await logged(inquiry, entry, runner.logger) : []];
  // What was denied before the delete was another write.
  const ofThisWrite = reports
    .filter(({ time, text }) => time >= deletedAt(entry) || !text.includes("denied"));
  const write = { subresource, without: [name], reports: ofThisWrite };
  const refusals = await refusalsOf(inquiry, entry, "UPDATE", write);
  // The control plane needs no second look: it acts as soon as its write gets through.
  if (waits.length || (about?.own && refusals.sure)) {
    const blockers = inTurn(refusals, waits);
    return { busy: true, skippable: false, blocker: () => ({ ...heading, blockers }) };
  }

  const judged = about?.own
    ? await controlPlaneTurn(inquiry, entry, name, about, reports, refusals.suspects)
    : await addOnTurn(inquiry, entry, { name, about, managers, runner }, reports);
  const { isExplained = false } = judged;
  const claims = about?.own
    ? undefined
    : await claimsOn(inquiry, entry, { name, known: !!about, isExplained }, reports);
  const isUnexplained = claims && !claims.blockers.length && !judged.isDown;
  const isSought = claims && !judged.isDown && !judged.lastResort;
  const lines = [
    ...isUnexplained && search?.done
      ? [`${search.done}, so the finalizer has nothing left to wait for`]
      : [],
    ...judged.remedy.evidence ?? [],
    ...isSought ? await missingReferents(inquiry, entry) : [],
  ];
  const turn = earned(inquiry, entry, judged, refusals, claims, lines);
  if (claims?.blockers.length) {
    const { first } = turn.remedy;
    const unseen = judged.lastResort ? [UNSEEN] : [];
    const evidence = evidenceOf([...lines, ...claims.evidence, ...unseen]);
    // A controller that is down would not notice that the object is free.
    const down = judged.isDown ? [controllerOf(heading, turn.remedy)] : [];
    const blockers = [...inTurn(refusals, [...claims.blockers, ...down]), ...claims.hidden];
    const blocker = {
      ...heading,
      ...!down.length && { ...evidence, ...first && { first } },
      blockers,
    };
    return { busy: true, skippable: false, blocker: () => blocker };
  }
  const state = about?.own && search ? search.done : undefined;
  return {
    busy: turn.busy,
    skippable: !!turn.lastResort,
    hidden: claims?.hidden,
    blocker(maySkip) {
      const remedy = remedyOf(turn, finalizer, maySkip);
      if (!state && !refusals.blockers.length) return { ...heading, ...remedy };
      const controller: Blocker = state
        ? { type: "controller", message: state, ...remedy }
        : controllerOf(heading, remedy);
      const isUntried = refusals.isUntried && isExplained;
      return { ...heading, blockers: inTurn({ ...refusals, isUntried }, [controller]) };
    },
  };
}

/** Explains the finalizer at this index of `metadata.finalizers`. */
export function metadataHold(inquiry: Inquiry, entry: Entry, index: number): Promise<Hold> {
  const name = entry.finalizers[index];
  const about = knownFinalizer(name, entry.resource);
  return holdOf(inquiry, entry, {
    name,
    about,
    search: about && searchFor(name, entry),
    managers: entry.managers?.[index] ?? [],
    subresource: about?.on && isOf(entry, CRDS) ? "status" : undefined,
    skip: { command: removal(entry, index) },
    later: "It may be waiting for what else holds the object: see to that, then ask again.",
  });
}

/** Explains the finalizer at this index of a Namespace's `spec.finalizers`. */
export async function specHold(
  inquiry: Inquiry,
  entry: Entry,
  namespace: Namespace,
  index: number,
): Promise<Hold> {
  const names = namespace.spec?.finalizers ?? [];
  const own = names[index] === "kubernetes";
  // The commands come in this order, so none puts back what an earlier one took out.
  const left = names.filter((name, other) => other > index || name === "kubernetes");
  const hold = await holdOf(inquiry, entry, {
    name: names[index],
    about: own ? NAMESPACE_FINALIZER : undefined,
    search: own ? { find: leftInNamespace, done: "Nothing is left in it" } : undefined,
    managers: [],
    subresource: "finalize",
    skip: finalization(entry, namespace, left),
    later: `Once the namespace is empty, a PUT to ${finalizePath(entry)} can take it out.`,
  });
  // Until the namespace controller is done, a PUT of the whole list would race with its own.
  return own ? { ...hold, busy: true } : hold;
}
