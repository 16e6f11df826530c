// Replays what the garbage collector would do.
import type { OwnerReference } from "../../wire/types.ts";
import { type Entry, isOf, labelOf } from "../entry.ts";
import { blocks, dependentsByOwner, ownerKind } from "../owners.ts";
import type { Findings } from "./findings.ts";
import { followersAmong } from "./followers.ts";
import { type Bereft, type Doomed, orphans, type Outcome, outcomeOf, waits } from "./outcome.ts";
import { finalizerPolicy } from "./policy.ts";

/** How the collector deletes an object that has lost its last owner. */
function collected({ entry, lost }: Bereft): Doomed {
  const last = lost.at(-1)!;
  const own = finalizerPolicy(entry) ?? "Background";
  const doomed: Doomed = { entry, policy: own, by: "collector", parent: last.entry };
  if (entry.deletionTimestamp) return doomed;
  // A waiting owner passes its policy on, even over an `orphan` finalizer, but only while it is
  // still there. Only a blocking reference makes sure of that.
  const sure = lost.every((owner) => waits(owner) && !owner.racy && blocks(entry, owner.entry));
  const racy = own !== "Foreground" && lost.some(waits) && !sure;
  return { ...doomed, policy: waits(last) ? "Foreground" : own, racy };
}

/** Finds all that goes with `roots`, among `entries`. */
export async function cascade(
  findings: Findings,
  roots: Doomed[],
  entries: Map<string, Entry>,
): Promise<Outcome> {
  const dependents = dependentsByOwner(entries.values());
  const followers = followersAmong(findings, entries);
  const doomed = new Map(roots.map((root) => [root.entry.uid, root]));
  const bereft = new Map<string, Bereft>();

  /** Adds an owner to the keepers, unless the collector would find it missing or on its way out. */
  async function judge(state: Bereft, ref: OwnerReference): Promise<void> {
    const kind = await ownerKind(findings.survey, state.entry, ref);
    if (typeof kind === "string") {
      state.keepers.set(ref.uid, kind);
      state.unresolvable.add(ref.uid);
      return;
    }
    let owner = doomed.get(ref.uid)?.entry ?? entries.get(ref.uid);
    if (!owner) {
      const { items, gaps } = await findings.listed(kind, state.entry.namespace);
      owner = items.get(ref.uid);
      if (!owner && gaps.length) {
        findings.miss(gaps);
        const why = `it also names the owner ${ref.kind} ${ref.name}, if that exists`;
        state.keepers.set(ref.uid, why);
      }
    }
    // An owner is looked up by name, in the dependent's own namespace.
    const namespace = kind.namespaced ? state.entry.namespace : undefined;
    if (owner?.name !== ref.name || owner.resource.kind !== kind.kind) return;
    if (owner.namespace !== namespace) return;
    const waiting = owner.deletionTimestamp && finalizerPolicy(owner) === "Foreground";
    if (waiting && doomed.get(owner.uid)?.by !== "user") return;
    if (owner.deletionTimestamp) state.leaving.add(ref.uid);
    const until = owner.deletionTimestamp ? ", until that has finished terminating" : "";
    state.keepers.set(ref.uid, `it is also owned by ${labelOf(owner)}${until}`);
  }

  async function loseOwner(entry: Entry, owner: Doomed): Promise<void> {
    let state = bereft.get(entry.uid);
    if (!state) {
      state = { entry, keepers: new Map(), unresolvable: new Set(), leaving: new Set(), lost: [] };
      bereft.set(entry.uid, state);
      for (const ref of entry.owners) await judge(state, ref);
    }
    state.lost.push(owner);
    const { uid } = owner.entry;
    // Orphaning strips a reference by its uid, with no look-up.
    if (orphans(owner)) state.unresolvable.delete(uid);
    if (!state.unresolvable.has(uid)) state.keepers.delete(uid);
    if (state.keepers.size || orphans(owner) || doomed.has(entry.uid)) return;
    doomed.set(entry.uid, collected(state));
  }

  // A Map's iterator reaches what is added meanwhile, so this goes breadth first, and ends.
  for (const owner of doomed.values()) {
    // The namespace controller asks for Background, which overrides an object's finalizers.
    const overrides = isOf(owner.entry, "namespaces");
    for (const entry of await followers(owner.entry)) {
      if (doomed.has(entry.uid)) continue;
      const policy = (overrides ? undefined : finalizerPolicy(entry)) ?? "Background";
      doomed.set(entry.uid, { entry, policy, by: "parent", parent: owner.entry });
    }
    for (const entry of dependents.get(owner.entry.uid) ?? []) await loseOwner(entry, owner);
  }

  const outcome = outcomeOf(doomed, bereft.values());
  for (const state of bereft.values()) {
    // In a namespace that goes, nothing stays whoever is first.
    if (outcome.empties(state.entry.namespace)) continue;
    warnOfRaces(findings, state, doomed.get(state.entry.uid), dependents.has(state.entry.uid));
  }
  return outcome;
}

/** Warns where timing decides what becomes of a dependent, or of its own dependents. */
function warnOfRaces(
  findings: Findings,
  state: Bereft,
  fate: Doomed | undefined,
  owns: boolean,
): void {
  const { entry, keepers, leaving, lost } = state;
  const taken = !lost.every(orphans);
  if (keepers.size) {
    const briefly = [...keepers.keys()].every((uid) => leaving.has(uid));
    if (briefly && !fate) {
      findings.warn("race", entry, "may go later: its only other owners are terminating");
    }
    return;
  }
  if (!taken) return;
  if (lost.some(orphans) && (!fate || fate.by === "collector")) {
    const text = "may stay or go: one owner orphans it and another takes it, whichever is last";
    findings.warn("race", entry, text);
  }
  if (!fate || !owns) return;
  const byCollector = collected(state);
  if (byCollector.racy && finalizerPolicy(entry) === "Orphan") {
    const text = 'may orphan its dependents or take them: its "orphan" finalizer is in a race';
    findings.warn("race", entry, text);
  } else if (orphans(fate) !== orphans(byCollector)) {
    const text = "may orphan its dependents or take them: the garbage collector deletes it too, " +
      "under another policy";
    findings.warn("race", entry, text);
  }
}
