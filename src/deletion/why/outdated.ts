// Tells that a controller no longer knows a finalizer: what it has met since lacks that.
import { controllingOwner, type Entry, isCustom } from "../entry.ts";
import { knownFinalizer } from "../finalizers.ts";
import type { Inquiry } from "./inquiry.ts";
import { areRelated } from "./needs/naming.ts";

const ownerOf = (entry: Entry): string | undefined => controllingOwner(entry)?.uid;

/** The line of evidence for that, if there is one. */
export async function outdated(inquiry: Inquiry, entry: Entry, name: string): Promise<string[]> {
  const { resource, namespace } = entry;
  const [owner, isAddOns] = [ownerOf(entry), isCustom(resource)];
  if (!(owner || isAddOns) || await inquiry.passesOver?.(entry, "referents")) return [];
  const { items, gaps } = await inquiry.survey.list(resource, isAddOns ? undefined : namespace);
  // Of a built-in kind, only what one owner made is alike enough.
  const peers = [...items.values()].filter((one) => isAddOns || ownerOf(one) === owner)
    .filter(({ creationTimestamp }) => creationTimestamp! >= entry.creationTimestamp!)
    .sort((a, b) => a.creationTimestamp!.localeCompare(b.creationTimestamp!));
  const holders = peers.filter(({ finalizers }) => finalizers.includes(name));
  if (gaps.length || holders.some(({ deletionTimestamp }) => !deletionTimestamp)) return [];
  const since = (holders.at(-1) ?? entry).creationTimestamp!;
  const newest = peers.filter((one) => !one.deletionTimestamp && one.creationTimestamp! >= since);
  const isSuccessor = (one: string): boolean =>
    !entry.finalizers.includes(one) && !knownFinalizer(one, resource) &&
    [name, resource.apiVersion].some((own) => areRelated(own, one));
  const witness = newest.find(({ finalizers }) => finalizers.some(isSuccessor));
  if (witness) {
    const successor = witness.finalizers.find(isSuccessor);
    return [`The newest of its kind lack this finalizer: ${witness.name} has ${successor}`];
  }
  const heir = owner && newest.find((one) => ownerOf(one) === owner);
  return heir ? [`Its owner has since made ${heir.name}, which lacks this finalizer`] : [];
}
