import { check, NAME, OBJECT, TEXT } from "../base/check.ts";
import { cachedCatalog } from "../discovery/cache.ts";
import type { DiscoveredResource } from "../discovery/documents.ts";
import { checkKind, resolveKind, UnknownResourceError } from "../discovery/resolve.ts";
import { hasCode } from "../wire/errors.ts";
import { groupOf } from "../wire/resource.ts";
import type { DraftMeta, UnknownObject } from "../wire/types.ts";
import { type Entry, entryOf } from "./entry.ts";
import { readObject } from "./reads.ts";
import type { Survey } from "./survey.ts";
import type { DeletionTarget } from "./types.ts";

/** The object that a question is about, as it is now. */
export interface Subject {
  entry: Entry;
  object: UnknownObject;
  /** The server's time. */
  now: number;
}

function namesOf(target: DeletionTarget): DraftMeta & { name: string } {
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
  const { config, signal } = survey;
  const { name, namespace = config.namespace, uid } = namesOf(target);
  const { apiVersion, kind } = target;

  async function read(resource: DiscoveredResource): Promise<Subject | undefined> {
    const address = { resource, name, namespace: resource.namespaced ? namespace : undefined };
    const found = await readObject(config, address, signal);
    if (!found || (uid && found.object.metadata.uid !== uid)) return undefined;
    return { ...found, entry: entryOf(resource, found.object.metadata) };
  }

  // The cache spares discovery where the answer is simple, as when a caller polls.
  const cached = cachedCatalog(config)?.resources
    .find((resource) => resource.kind === kind && resource.apiVersion === apiVersion);
  try {
    if (cached) return await read(cached);
  } catch (error) {
    if (!hasCode(error, 404)) throw error;
  }
  const catalog = await survey.catalog();
  try {
    return await read(await resolveKind(config, catalog, target, signal));
  } catch (error) {
    // An object that once had a uid went with its CRD. Without one, the kind may be misspelt.
    const group = groupOf(apiVersion);
    const otherVersion = [...catalog.resources.filter((r) => r.kind === kind), ...catalog.broken]
      .some((other) => other.apiVersion !== apiVersion && groupOf(other.apiVersion) === group);
    const unserved = error instanceof UnknownResourceError || hasCode(error, 404);
    if (uid && unserved && !otherVersion) return undefined;
    throw error;
  }
}
