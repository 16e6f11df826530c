import type { State } from "../../state/state.ts";
import type { Loose } from "../../values.ts";
import type { Controller } from "../controller.ts";

/** What a controller of one kind does. */
export interface Duty {
  store: string;
  /** The kinds that its objects control. A change to one of those is a change to its owner. */
  owns?: string[];
  /** Another kind, and which objects any change to that concerns. */
  minds?: { store: string; when(object: Loose): boolean };
  /** Takes one step for an object, and may give the time at which to look at it again. */
  sync(object: Loose): number | void;
  /** An object has gone. */
  forget?(uid: string): void;
}

/** The reference to the object that controls this one. */
export function controllerRef(object?: Loose): Loose | undefined {
  return object?.metadata.ownerReferences?.find((it: Loose) => it.controller);
}

/** A controller that looks at an object whenever it, or what it controls, has changed. */
export function reconciler(state: State, duty: Duty): Controller {
  const objects = new Map<string, Loose>();
  const alarms = new Map<string, number>();
  let queue = new Set<string>();
  let earliest = Infinity;
  const wake = (concerns: (object: Loose) => boolean): void => {
    for (const [uid, object] of objects) if (concerns(object)) queue.add(uid);
  };
  function ring(): void {
    earliest = Infinity;
    for (const [uid, time] of alarms) {
      if (time <= state.now) queue.add(uid);
      else earliest = Math.min(earliest, time);
    }
  }
  return {
    due: () => earliest,
    observe({ served: { store }, before, after }) {
      const { uid, namespace } = (after ?? before)!.metadata;
      if (store === duty.store) {
        queue.add(uid);
        if (after) return void objects.set(uid, after);
        objects.delete(uid);
        duty.forget?.(uid);
      } else if (store === duty.minds?.store) wake(duty.minds.when);
      else if (duty.owns?.includes(store)) {
        const owners = [controllerRef(before)?.uid, controllerRef(after)?.uid];
        for (const owner of owners) if (objects.has(owner)) queue.add(owner);
        // An orphan may be adopted, and one that has gone may have left its name free.
        if (!owners[after ? 1 : 0]) wake((it) => it.metadata.namespace === namespace);
      }
    },
    work() {
      if (earliest <= state.now) ring();
      if (!queue.size) return false;
      // What this turn changes waits for the next, so that earlier controllers see it first.
      const turn = queue;
      queue = new Set();
      try {
        for (const uid of turn) {
          turn.delete(uid);
          alarms.delete(uid);
          const object = objects.get(uid);
          const again = object && duty.sync(object);
          if (!again || again <= state.now || again === Infinity) continue;
          alarms.set(uid, again);
          earliest = Math.min(earliest, again);
        }
      } finally {
        // A test's `run` may have thrown.
        for (const uid of turn) queue.add(uid);
      }
      return true;
    },
  };
}
