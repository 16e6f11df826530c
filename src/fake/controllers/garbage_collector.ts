import { FOREGROUND, ORPHAN } from "../rules/metadata.ts";
import type { State } from "../state/state.ts";
import type { Change } from "../state/store.ts";
import { ensure, type Loose, withMeta } from "../values.ts";
import {
  awaits,
  type Controller,
  deleteObject,
  drain,
  dropFinalizer,
  type Held,
  writeObject,
} from "./controller.ts";

const ownersOf = (object?: Loose): Loose[] => object?.metadata.ownerReferences ?? [];

/**
 * Follows owner references. Each change queues only the objects next to it, so a cascade takes
 * time in proportion to its size, however deep or wide it is.
 */
export class GarbageCollector implements Controller {
  readonly #state: State;
  readonly #byUid = new Map<string, Held>();
  /** By an owner's uid, the uids of its dependents, and of those among them that block it. */
  readonly #dependents = new Map<string, Set<string>>();
  readonly #blockers = new Map<string, Set<string>>();
  /** Objects with an owner of a kind that is not served. A new CRD may decide them. */
  readonly #undecided = new Set<string>();
  readonly #queue = new Set<string>();

  constructor(state: State) {
    this.#state = state;
  }

  observe({ served, before, after }: Change): void {
    // The real one does not watch Events.
    if (served.store === "events") return;
    const { uid } = (after ?? before)!.metadata;
    if (after) this.#byUid.set(uid, { served, object: after });
    else this.#byUid.delete(uid);

    for (const { uid: owner } of ownersOf(before)) {
      for (const index of [this.#dependents, this.#blockers]) {
        if (index.get(owner)?.delete(uid) && !index.get(owner)!.size) index.delete(owner);
      }
      if (this.#byUid.get(owner)?.object.metadata.deletionTimestamp) this.#queue.add(owner);
    }
    for (const { uid: owner, blockOwnerDeletion } of ownersOf(after)) {
      ensure(this.#dependents, owner, () => new Set()).add(uid);
      if (blockOwnerDeletion) ensure(this.#blockers, owner, () => new Set()).add(uid);
    }

    if (!after || (awaits(after, FOREGROUND) && !(before && awaits(before, FOREGROUND)))) {
      for (const dependent of this.#dependents.get(uid) ?? []) this.#queue.add(dependent);
    }
    if (after?.metadata.deletionTimestamp || ownersOf(after).length) this.#queue.add(uid);
    if (served.kind === "CustomResourceDefinition") {
      drain(this.#undecided, (it) => this.#queue.add(it));
    }
  }

  work(): boolean {
    return drain(this.#queue, (uid) => {
      const held = this.#byUid.get(uid);
      if (!held) return;
      if (awaits(held.object, ORPHAN)) this.#orphan(held);
      else if (awaits(held.object, FOREGROUND)) {
        if (!this.#blockers.has(uid)) dropFinalizer(this.#state, held, FOREGROUND);
      } else if (!held.object.metadata.deletionTimestamp) this.#collect(held);
    });
  }

  #dependentsOf({ metadata }: Loose): Held[] {
    return [...this.#dependents.get(metadata.uid) ?? []].map((uid) => this.#byUid.get(uid)!);
  }

  #setOwners(held: Held, ownerReferences: Loose[]): void {
    writeObject(this.#state, held, withMeta(held.object, { ownerReferences }));
  }

  #orphan({ object }: Held): void {
    const { uid } = object.metadata;
    for (const dependent of this.#dependentsOf(object)) {
      this.#setOwners(dependent, ownersOf(dependent.object).filter((owner) => owner.uid !== uid));
    }
    if (!this.#dependents.has(uid)) dropFinalizer(this.#state, this.#byUid.get(uid)!, ORPHAN);
  }

  /** An owner is looked up by name, in its dependent's namespace, and must have the right uid. */
  #judge(reference: Loose, namespace?: string): "solid" | "waiting" | "absent" | "unknown" {
    const served = this.#state.registry.kindOf(reference);
    if (!served || (served.namespaced && !namespace)) return "unknown";
    const within = served.namespaced ? namespace : undefined;
    const owner = this.#state.store.get(served.store, within, reference.name);
    if (!owner || owner.metadata.uid !== reference.uid) return "absent";
    return awaits(owner, FOREGROUND) ? "waiting" : "solid";
  }

  #collect(held: Held): void {
    const { uid, namespace, finalizers = [] } = held.object.metadata;
    const owners = ownersOf(held.object);
    const verdicts = owners.map((owner) => this.#judge(owner, namespace));
    if (verdicts.includes("unknown")) return void this.#undecided.add(uid);
    const solid = owners.filter((_, index) => verdicts[index] === "solid");
    if (solid.length === owners.length) return;
    if (solid.length) return this.#setOwners(held, solid);

    let policy = finalizers.includes(ORPHAN) ? "Orphan" : "Background";
    if (finalizers.includes(FOREGROUND)) policy = "Foreground";
    if (verdicts.includes("waiting") && this.#dependents.has(uid)) {
      policy = "Foreground";
      // In a cycle each object would wait for the next, so this one stops blocking its owners.
      if (this.#dependentsOf(held.object).some(({ object }) => awaits(object, FOREGROUND))) {
        const unblocked = (it: Loose): Loose =>
          it.blockOwnerDeletion ? { ...it, blockOwnerDeletion: false } : it;
        this.#setOwners(held, owners.map(unblocked));
      }
    }
    deleteObject(this.#state, held, { propagationPolicy: policy });
  }
}
