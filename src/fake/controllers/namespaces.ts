import type { State } from "../state/state.ts";
import { type Loose, withCondition } from "../values.ts";
import {
  type Controller,
  deleteObject,
  drain,
  type Held,
  hold,
  writeObject,
} from "./controller.ts";

/**
 * How long the real controller leaves a deleted namespace alone. `kubectl delete -f` relies on
 * that: it deletes a file's Namespace first, and fails for each later object that has gone.
 */
const SERVED_DELAY_MS = 5000;

/** The conditions of a terminating namespace, as they are when nothing is wrong. */
const ALL_WELL = [
  [
    "NamespaceDeletionDiscoveryFailure",
    "ResourcesDiscovered",
    "All resources successfully discovered",
  ],
  [
    "NamespaceDeletionGroupVersionParsingFailure",
    "ParsedGroupVersions",
    "All legacy kube types successfully parsed",
  ],
  [
    "NamespaceDeletionContentFailure",
    "ContentDeleted",
    "All content successfully deleted, may be waiting on finalization",
  ],
  ["NamespaceContentRemaining", "ContentRemoved", "All content successfully removed"],
  [
    "NamespaceFinalizersRemaining",
    "ContentHasNoFinalizers",
    "All content-preserving finalizers finished",
  ],
];

/** What a sweep has left in a namespace. It is kept up to date, so that no change needs another. */
interface Remains {
  /** The sweep stopped at the pods, and counted nothing else. */
  onlyPods: boolean;
  kinds: Map<string, number>;
  finalizers: Map<string, number>;
}

function count(remains: Remains, { served, object }: Held, by: number): void {
  if (remains.onlyPods && served.store !== "pods") return;
  const add = (counts: Map<string, number>, name: string): void => {
    counts.set(name, (counts.get(name) ?? 0) + by);
    if (!counts.get(name)) counts.delete(name);
  };
  add(remains.kinds, served.store.includes(".") ? served.store : `${served.store}.`);
  for (const name of object.metadata.finalizers ?? []) add(remains.finalizers, name);
}

function tally(counts: Map<string, number>, words: string): string {
  return [...counts].map(([name, n]) => `${name} ${words} ${n} resource instances`).sort().join(
    ", ",
  );
}

/** By a condition's type, the reason and message that say what keeps the namespace. */
function obstacles(
  { onlyPods, kinds, finalizers }: Remains,
  unreachable: string[],
): Record<string, string[] | false> {
  const stale = unreachable.map((it) => `${it}: stale GroupVersion discovery: ${it}`);
  return {
    NamespaceDeletionDiscoveryFailure: stale.length > 0 && [
      "DiscoveryFailed",
      `Discovery failed for some groups, ${stale.length} failing: unable to retrieve the ` +
      `complete list of server APIs: ${stale.join(", ")}`,
    ],
    // While it waits for pods, the real controller counts nothing as remaining.
    NamespaceContentRemaining: !onlyPods && kinds.size > 0 &&
      ["SomeResourcesRemain", `Some resources are remaining: ${tally(kinds, "has")}`],
    NamespaceFinalizersRemaining: !onlyPods && finalizers.size > 0 && [
      "SomeFinalizersRemain",
      `Some content in the namespace has finalizers remaining: ${tally(finalizers, "in")}`,
    ],
  };
}

/** Deletes what a namespace holds, pods first, and gives what is still there. */
function empty(state: State, namespace: string): Remains {
  const kinds = new Map(state.registry.all().map((served) => [served.store, served]));
  const sweep = (store: string): Held[] => {
    const contents = (): Held[] =>
      state.store.all(store, namespace).map((object) => hold(state, object, kinds.get(store)));
    for (const held of contents()) deleteObject(state, held, { propagationPolicy: "Background" });
    return contents();
  };
  const pods = sweep("pods");
  const remains: Remains = { onlyPods: pods.length > 0, kinds: new Map(), finalizers: new Map() };
  for (const held of pods.length ? pods : [...kinds.keys()].flatMap(sweep)) count(remains, held, 1);
  return remains;
}

function finalize(state: State, name: string, left: Remains): void {
  const read = (): Held => hold(state, state.store.get("namespaces", undefined, name)!);
  const unreachable = state.delegatedVersions();
  const found = obstacles(left, unreachable);
  let held = read();
  const conditions = ALL_WELL.reduce((conditions, [type, ...well]) => {
    const [reason, message] = found[type] || well;
    const status = found[type] ? "True" : "False";
    return withCondition(conditions, { type, status, reason, message }, state.now);
  }, held.object.status.conditions as Loose[]);
  writeObject(
    state,
    held,
    { ...held.object, status: { ...held.object.status, conditions } },
    "status",
  );
  if (left.kinds.size || unreachable.length) return;
  held = read();
  const others = held.object.spec.finalizers.filter((it: string) => it !== "kubernetes");
  const spec = { finalizers: others.length ? others : undefined };
  writeObject(state, held, { ...held.object, spec }, "finalize");
}

/** Empties a deleted namespace, says in its conditions what is left, and then lets it go. */
export function namespaceController(state: State): Controller {
  /** When each namespace that has yet to be emptied was deleted, oldest first. */
  const waiting = new Map<string, number>();
  const startOf = (deleted: number): number => deleted + (state.servers ? SERVED_DELAY_MS : 0);
  const terminating = new Set<string>();
  const queue = new Set<string>();
  const swept = new Map<string, Remains>();
  function work(name: string): void {
    if (!terminating.has(name)) return;
    let left = swept.get(name);
    if (!left?.kinds.size) {
      swept.delete(name);
      swept.set(name, left = empty(state, name));
    }
    finalize(state, name, left);
  }
  return {
    observe({ served, before, after }) {
      const { name, namespace } = (after ?? before)!.metadata;
      if (served.store === "namespaces") {
        const due = after?.metadata.deletionTimestamp &&
          after.spec.finalizers?.includes("kubernetes");
        if (!due) [waiting, terminating, swept].forEach((it) => it.delete(name));
        else if (!terminating.has(name) && !waiting.has(name)) waiting.set(name, state.now);
      } else if (served.kind === "APIService") terminating.forEach((it) => queue.add(it));
      else if (terminating.has(namespace)) {
        queue.add(namespace);
        const left = swept.get(namespace);
        if (left && before) count(left, { served, object: before }, -1);
        if (left && after) count(left, { served, object: after }, 1);
      }
    },
    due: () => startOf(waiting.values().next().value ?? Infinity),
    work() {
      for (const [name, deleted] of waiting) {
        if (startOf(deleted) > state.now) break;
        waiting.delete(name);
        [terminating, queue].forEach((set) => set.add(name));
      }
      return drain(queue, work);
    },
  };
}
