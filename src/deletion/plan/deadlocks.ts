// The foreground deletes that the garbage collector never finishes.
import { labelOf } from "../entry.ts";
import { blocks } from "../owners.ts";
import type { Findings } from "./findings.ts";
import { type Doomed, type Outcome, waits } from "./outcome.ts";

/** The foreground deletes that wait for this one, at any remove. */
function waitersOf({ doomed }: Outcome, start: Doomed): Set<Doomed> {
  const waiters = new Set<Doomed>();
  const add = ({ entry }: Doomed): void => {
    for (const { uid, blockOwnerDeletion } of entry.owners) {
      const owner = doomed.get(uid);
      if (blockOwnerDeletion && owner && waits(owner)) waiters.add(owner);
    }
  };
  add(start);
  for (const waiter of waiters) add(waiter);
  return waiters;
}

/**
 * The collector breaks a cycle as it deletes the cycle's last member. It has no such turn when an
 * object owns itself, and may have none when others delete two of the members.
 */
function warnOfCycles(findings: Findings, outcome: Outcome): void {
  const direct = [...outcome.doomed.values()]
    .filter((one) => waits(one) && (one.by !== "collector" || one.entry.deletionTimestamp));
  const waiters = new Map(direct.map((one) => [one, waitersOf(outcome, one)]));
  for (const [one, all] of waiters) {
    const other = [...all].find((waiter) => waiter !== one && waiters.get(waiter)?.has(one));
    if (blocks(one.entry, one.entry)) {
      findings.warn("hangs", one.entry, "would wait for ever for itself, as its own dependent");
    } else if (other) {
      const text = `may wait for ever for ${labelOf(other.entry)}, which waits for it in turn`;
      findings.warn("hangs", one.entry, text);
    }
  }
}

/** Warns of each foreground delete with a blocking dependent that neither goes nor lets go. */
export function warnOfDeadlocks(findings: Findings, outcome: Outcome): void {
  for (const { entry, lost, unresolvable } of outcome.survivors) {
    // The collector does not touch one that is terminating.
    if (!unresolvable.size && !entry.deletionTimestamp) continue;
    const text = entry.deletionTimestamp
      ? `would wait for ${labelOf(entry)}, which is terminating already`
      : `would wait for ever for ${labelOf(entry)}, which is never collected`;
    for (const owner of lost) {
      if (waits(owner) && blocks(entry, owner.entry)) findings.warn("hangs", owner.entry, text);
    }
  }
  warnOfCycles(findings, outcome);
}
