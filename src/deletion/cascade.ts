// Replays what the garbage collector, the namespace controller and the API server would do.
import type { PropagationPolicy } from "../wire/delete_options.ts";
import type { OwnerReference } from "../wire/types.ts";
import { crdInstances } from "./contents.ts";
import { CRDS, type Entry, indexBy, isOf, labelOf, refOf } from "./entry.ts";
import { blocks, dependentsByOwner, ownerKind } from "./owners.ts";
import type { Survey } from "./survey.ts";
import type { PlanNote, Unchecked } from "./types.ts";

/** An object that would be deleted. */
export interface Doomed {
  entry: Entry;
  policy: PropagationPolicy;
  parent?: Entry;
  /** Whether timing decides between this policy and another. */
  racy?: boolean;
}

/** A dependent that loses an owner. */
export interface Bereft {
  entry: Entry;
  /** Why each remaining owner keeps it, by that owner's uid. */
  keepers: Map<string, string>;
  /** The uids among those that the collector cannot look up. */
  unresolvable: Set<string>;
  /** Its deleted owners, in the order in which they go. */
  lost: Doomed[];
}

/** What follows from one delete. */
export interface Cascade {
  doomed: Map<string, Doomed>;
  survivors: Bereft[];
  warnings: PlanNote[];
  gaps: Unchecked[];
}

/** The policy that an object's own finalizers ask for, if any. */
export function finalizerPolicy({ finalizers }: Entry): PropagationPolicy | undefined {
  if (finalizers.includes("orphan")) return "Orphan";
  return finalizers.includes("foregroundDeletion") ? "Foreground" : undefined;
}

const orphans = ({ policy }: Doomed): boolean => policy === "Orphan";
const waits = ({ policy }: Doomed): boolean => policy === "Foreground";

/** How the collector deletes an object that has lost its last owner. */
function collected({ entry, lost }: Bereft): Doomed {
  const last = lost.at(-1)!;
  const own = finalizerPolicy(entry) ?? "Background";
  if (entry.deletionTimestamp) return { entry, policy: own, parent: last.entry };
  // A waiting owner passes its policy on, even over an `orphan` finalizer, but only while it is
  // still there. Only a blocking reference makes sure of that.
  const sure = lost.every((owner) => waits(owner) && !owner.racy && blocks(entry, owner.entry));
  const racy = own !== "Foreground" && lost.some(waits) && !sure;
  return { entry, policy: waits(last) ? "Foreground" : own, parent: last.entry, racy };
}

/** Finds all that goes with `root`, among `entries`, which were listed in `scope` or everywhere. */
export async function cascade(
  survey: Survey,
  root: Doomed,
  entries: Map<string, Entry>,
  scope: string | undefined,
): Promise<Cascade> {
  const dependents = dependentsByOwner(entries.values());
  const inNamespace = indexBy(entries.values(), ({ namespace }) => namespace ? [namespace] : []);
  const endpoints = indexBy(entries.values(), (entry) => {
    return isOf(entry, "endpoints") ? [`${entry.namespace}/${entry.name}`] : [];
  });
  const doomed = new Map([[root.entry.uid, root]]);
  const bereft = new Map<string, Bereft>();
  const warnings: PlanNote[] = [];
  const gaps = new Set<Unchecked>();
  const warn = (entry: Entry, text: string): void =>
    void warnings.push({ object: refOf(entry), message: `${labelOf(entry)} ${text}` });

  /** Adds an owner to the keepers, unless the collector would find it missing or on its way out. */
  async function judge(state: Bereft, ref: OwnerReference): Promise<void> {
    const kind = await ownerKind(survey, state.entry, ref);
    if (typeof kind === "string") {
      state.keepers.set(ref.uid, kind);
      state.unresolvable.add(ref.uid);
      return;
    }
    let owner = doomed.get(ref.uid)?.entry ?? entries.get(ref.uid);
    if (!owner) {
      const found = await survey.list(kind, scope);
      owner = found.items.get(ref.uid);
      if (!owner && found.gaps.length) {
        gaps.add(found.gaps[0]);
        state.keepers.set(
          ref.uid,
          `it also names the owner ${ref.kind} ${ref.name}, if that exists`,
        );
      }
    }
    // An owner is looked up by name, in the dependent's own namespace.
    const namespace = kind.namespaced ? state.entry.namespace : undefined;
    if (owner?.name !== ref.name || owner.resource.kind !== kind.kind) return;
    if (owner.namespace !== namespace) return;
    const leaving = owner.deletionTimestamp && finalizerPolicy(owner) === "Foreground";
    if (leaving && owner.uid !== root.entry.uid) return;
    const until = owner.deletionTimestamp ? ", until that has finished terminating" : "";
    state.keepers.set(ref.uid, `it is also owned by ${labelOf(owner)}${until}`);
  }

  async function loseOwner(entry: Entry, owner: Doomed): Promise<void> {
    let state = bereft.get(entry.uid);
    if (!state) {
      state = { entry, keepers: new Map(), unresolvable: new Set(), lost: [] };
      bereft.set(entry.uid, state);
      for (const ref of entry.owners) await judge(state, ref);
    }
    state.lost.push(owner);
    const { uid } = owner.entry;
    // Orphaning strips a reference by its uid, with no look-up.
    if (orphans(owner)) state.unresolvable.delete(uid);
    if (!state.unresolvable.has(uid)) state.keepers.delete(uid);
    if (state.keepers.size) return;
    if (state.lost.some(orphans) && !state.lost.every(orphans)) {
      warn(entry, "may stay or go: one owner orphans it and another takes it, whichever is last");
    }
    if (orphans(owner)) return;
    const next = collected(state);
    doomed.set(entry.uid, next);
    if (next.racy && finalizerPolicy(entry) === "Orphan" && dependents.has(entry.uid)) {
      warn(entry, 'may orphan its dependents or take them: its "orphan" finalizer is in a race');
    }
  }

  /** What goes with an object though it names no owner, under every policy. */
  async function containedIn(entry: Entry): Promise<Iterable<Entry>> {
    if (isOf(entry, "namespaces")) return inNamespace.get(entry.name) ?? [];
    if (isOf(entry, "services")) return endpoints.get(`${entry.namespace}/${entry.name}`) ?? [];
    if (!isOf(entry, CRDS)) return [];
    const found = await crdInstances(survey, entry);
    for (const gap of found.gaps) gaps.add(gap);
    return found.items.values();
  }

  // A Map's iterator reaches what is added meanwhile, so this goes breadth first, and ends.
  for (const owner of doomed.values()) {
    for (const entry of await containedIn(owner.entry)) {
      const policy = !isOf(owner.entry, "namespaces") && finalizerPolicy(entry) || "Background";
      if (!doomed.has(entry.uid)) doomed.set(entry.uid, { entry, policy, parent: owner.entry });
    }
    for (const entry of dependents.get(owner.entry.uid) ?? []) {
      if (!doomed.has(entry.uid)) await loseOwner(entry, owner);
    }
  }

  const survivors = [...bereft.values()].filter(({ entry }) => !doomed.has(entry.uid));
  for (const { entry, lost, unresolvable } of survivors) {
    for (const owner of unresolvable.size ? lost.filter(waits) : []) {
      if (!blocks(entry, owner.entry)) continue;
      warn(owner.entry, `would wait for ever for ${labelOf(entry)}, which is never collected`);
    }
  }
  return { doomed, survivors, warnings, gaps: [...gaps] };
}
