import type { PropagationPolicy } from "../../wire/delete_options.ts";
import { type Entry, fullName, indexBy } from "../entry.ts";

/** An object that would be deleted. */
export interface Doomed {
  entry: Entry;
  policy: PropagationPolicy;
  /** Who deletes it: the user, the garbage collector, or whatever empties or follows its parent. */
  by: "user" | "collector" | "parent";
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
  /** The uids among those that are terminating, and so keep it only for a while. */
  leaving: Set<string>;
  /** Its deleted owners, in the order in which they go. */
  lost: Doomed[];
}

/** What follows from some deletes. */
export interface Outcome {
  doomed: Map<string, Doomed>;
  survivors: Bereft[];
  /** The doomed objects of the kind with this full name. */
  of(kind: string): Entry[];
  /** Whether an object would go. */
  takes(entry: Pick<Entry, "uid" | "namespace">): boolean;
  /** Whether the namespace of this name would go. */
  empties(namespace: string | undefined): boolean;
}

export const orphans = ({ policy }: Doomed): boolean => policy === "Orphan";
export const waits = ({ policy }: Doomed): boolean => policy === "Foreground";

/** Indexes what a cascade found. */
export function outcomeOf(doomed: Map<string, Doomed>, bereft: Iterable<Bereft>): Outcome {
  const entries = [...doomed.values()].map(({ entry }) => entry);
  const byKind = indexBy(entries, ({ resource }) => [fullName(resource)]);
  const namespaces = new Set<string | undefined>(byKind.get("namespaces")?.map(({ name }) => name));
  return {
    doomed,
    survivors: [...bereft].filter(({ entry }) => !doomed.has(entry.uid)),
    of: (kind) => byKind.get(kind) ?? [],
    takes: ({ uid, namespace }) => doomed.has(uid) || namespaces.has(namespace),
    empties: (namespace) => namespaces.has(namespace),
  };
}
