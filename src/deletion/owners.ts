import { KubeError } from "../base/errors.ts";
import { isApiVersion } from "../discovery/internal.ts";
import { type DiscoveredResource, UnknownResourceError } from "../discovery/mod.ts";
import type { OwnerReference } from "../wire/types.ts";
import { type Entry, indexBy } from "./entry.ts";
import type { Survey } from "./survey.ts";

/** The dependents of each uid. As for the garbage collector, the uid alone makes one. */
export function dependentsByOwner(entries: Iterable<Entry>): Map<string, Entry[]> {
  return indexBy(entries, ({ owners }) => owners.map(({ uid }) => uid));
}

/** Whether `dependent` holds up a foreground delete of `owner`. */
export function blocks(dependent: Entry, owner: Entry): boolean {
  return dependent.owners.some((ref) => ref.uid === owner.uid && ref.blockOwnerDeletion);
}

/**
 * The kind of an owner, or else why the garbage collector cannot look that owner up. It then never
 * collects the dependent, whatever becomes of its other owners.
 */
export async function ownerKind(
  survey: Survey,
  dependent: Entry,
  { apiVersion, kind, name }: OwnerReference,
): Promise<DiscoveredResource | string> {
  const found = await survey.once(`owner ${apiVersion} ${kind}`, async () => {
    const unserved = `the server does not serve that kind in ${apiVersion}`;
    if (!isApiVersion(apiVersion)) return unserved;
    const catalog = await survey.catalog();
    // The collector also takes a kind in lower case.
    const lower = catalog.resources
      .find((r) => r.apiVersion === apiVersion && r.kind.toLowerCase() === kind);
    try {
      return lower ?? await survey.resolve({ apiVersion, kind });
    } catch (error) {
      if (survey.signal?.aborted || !(error instanceof KubeError)) throw error;
      return error instanceof UnknownResourceError ? unserved : `${apiVersion} does not answer`;
    }
  });
  const lost = `the garbage collector cannot look up its owner ${kind} ${name}`;
  if (typeof found === "string") return `${lost}: ${found}`;
  if (found.namespaced && !dependent.namespace) {
    return `${lost}: a cluster-scoped object cannot have a namespaced owner`;
  }
  return found;
}
