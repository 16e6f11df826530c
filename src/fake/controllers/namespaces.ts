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

function tally(names: string[], words: string): string {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].map(([name, n]) => `${name} ${words} ${n} resource instances`).sort().join(
    ", ",
  );
}

/** By a condition's type, the reason and message that say what keeps the namespace. */
function obstacles(left: Held[], unreachable: string[]): Record<string, string[] | false> {
  const kinds = left.map(({ served }) => `${served.plural}.${served.group}`);
  const finalizers = left.flatMap(({ object }) => object.metadata.finalizers ?? []);
  const stale = unreachable.map((it) => `${it}: stale GroupVersion discovery: ${it}`);
  return {
    NamespaceDeletionDiscoveryFailure: stale.length > 0 && [
      "DiscoveryFailed",
      `Discovery failed for some groups, ${stale.length} failing: unable to retrieve the ` +
      `complete list of server APIs: ${stale.join(", ")}`,
    ],
    NamespaceContentRemaining: kinds.length > 0 &&
      ["SomeResourcesRemain", `Some resources are remaining: ${tally(kinds, "has")}`],
    NamespaceFinalizersRemaining: finalizers.length > 0 && [
      "SomeFinalizersRemain",
      `Some content in the namespace has finalizers remaining: ${tally(finalizers, "in")}`,
    ],
  };
}

/** Deletes what a namespace holds, pods first, and gives what is still there. */
function empty(state: State, namespace: string): Held[] {
  const kinds = new Map(state.registry.all().map((served) => [served.store, served]));
  const sweep = (store: string): Held[] => {
    const contents = (): Held[] =>
      state.store.all(store, namespace).map((object) => hold(state, object, kinds.get(store)));
    for (const held of contents()) deleteObject(state, held, { propagationPolicy: "Background" });
    return contents();
  };
  const pods = sweep("pods");
  return pods.length ? pods : [...kinds.keys()].flatMap(sweep);
}

function finalize(state: State, name: string): void {
  const read = (): Held => hold(state, state.store.get("namespaces", undefined, name)!);
  const left = empty(state, name);
  const unreachable = state.delegatedVersions();
  // While it waits for pods, the real controller counts nothing as remaining.
  const found = obstacles(left[0]?.served.store === "pods" ? [] : left, unreachable);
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
  if (left.length || unreachable.length) return;
  held = read();
  const others = held.object.spec.finalizers.filter((it: string) => it !== "kubernetes");
  const spec = { finalizers: others.length ? others : undefined };
  writeObject(state, held, { ...held.object, spec }, "finalize");
}

/** Empties a deleted namespace, says in its conditions what is left, and then lets it go. */
export function namespaceController(state: State): Controller {
  const terminating = new Set<string>();
  const queue = new Set<string>();
  return {
    observe({ served, before, after }) {
      const { name, namespace } = (after ?? before)!.metadata;
      if (served.store === "namespaces") {
        const due = after?.metadata.deletionTimestamp &&
          after.spec.finalizers?.includes("kubernetes");
        if (!due) terminating.delete(name);
        else if (!terminating.has(name)) [terminating, queue].forEach((set) => set.add(name));
      } else if (served.kind === "APIService") terminating.forEach((it) => queue.add(it));
      else if (terminating.has(namespace)) queue.add(namespace);
    },
    work: () => drain(queue, (name) => terminating.has(name) && finalize(state, name)),
  };
}
