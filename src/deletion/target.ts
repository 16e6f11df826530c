import { check, NAME, OBJECT, TEXT } from "../base/check.ts";
import { isKindGone } from "../client/internal.ts";
import { cachedCatalog, checkKind } from "../discovery/internal.ts";
import { type DiscoveredResource, UnknownResourceError } from "../discovery/mod.ts";
import { hasCode } from "../wire/errors.ts";
import type { DraftMeta, UnknownObject } from "../wire/types.ts";
import { type Entry, entryOf } from "./entry.ts";
import { readWithTime } from "./reads.ts";
import type { Survey } from "./survey.ts";
import type { DeletionTarget } from "./types.ts";

/** The object that a question is about, as it is now. */
export interface Subject {
  entry: Entry;
  object: UnknownObject;
  /** The server's time. */
  now: number;
}

/** The names in a target. It refuses those that would make a wrong path. */
export function namesOf(target: DeletionTarget): DraftMeta & { name: string } {
  check("The object", target, OBJECT);
  checkKind(target);
  const names = "metadata" in target ? target.metadata : target;
  check("The object's metadata", names, OBJECT);
  check("The object's name", names.name, NAME);
  if (names.namespace !== undefined) check("The object's namespace", names.namespace, NAME);
  if (names.uid !== undefined) check("The object's uid", names.uid, TEXT);
  return names as DraftMeta & { name: string };
}

/** Reads the target afresh. It gives nothing if that is gone, or if another object has its name. */
export async function readSubject(
  survey: Survey,
  target: DeletionTarget,
): Promise<Subject | undefined> {
  const { kube, signal } = survey;
  const { name, namespace = kube.namespace, uid } = namesOf(target);
  const { apiVersion, kind } = target;

  async function read(resource: DiscoveredResource): Promise<Subject | undefined> {
    const address = { resource, name, namespace: resource.namespaced ? namespace : undefined };
    const found = await readWithTime(kube, address, signal);
    if (!found || (uid && found.object.metadata.uid !== uid)) return undefined;
    return { ...found, entry: entryOf(resource, found.object.metadata) };
  }

  // The cache spares discovery where the answer is simple, as when a caller polls.
  const cached = cachedCatalog(kube)?.resources
    .find((resource) => resource.kind === kind && resource.apiVersion === apiVersion);
  try {
    if (cached) return await read(cached);
  } catch (error) {
    if (!hasCode(error, 404)) throw error;
  }
  try {
    return await read(await survey.resolve({ apiVersion, kind }));
  } catch (error) {
    // An object that once had a uid went with its CRD. Without one, the kind may be misspelt.
    const unserved = error instanceof UnknownResourceError || hasCode(error, 404);
    const wanted = cached ?? { apiVersion, kind };
    if (uid && unserved && await isKindGone(kube, wanted, { signal })) return undefined;
    throw error;
  }
}
