import { isRecord } from "../base/json.ts";
import type { DiscoveredResource } from "../discovery/mod.ts";
import { groupOf } from "../wire/resource.ts";
import type { ObjectMeta, OwnerReference } from "../wire/types.ts";
import { restraintIn } from "./settings.ts";
import type { ObjectRef } from "./types.ts";

/** The little that is kept of an object: a whole cluster's entries may be in memory at once. */
export interface Entry {
  resource: DiscoveredResource;
  namespace?: string;
  name: string;
  uid: string;
  labels?: Readonly<Record<string, string>>;
  owners: readonly OwnerReference[];
  finalizers: readonly string[];
  creationTimestamp?: string;
  deletionTimestamp?: string;
  graceSeconds: number;
  /** The field managers that set each finalizer of a terminating object. */
  managers?: string[][];
  /** When each field manager last wrote to a terminating object, and whether to its status. */
  writes?: { manager: string; time: number; status: boolean }[];
  /** The annotation or label of a terminating object that tells controllers to leave it alone. */
  restraint?: string;
}

const NONE: readonly never[] = [];

function managersOf({ managedFields }: ObjectMeta, finalizer: string): string[] {
  type Fields = Record<string, Record<string, Record<string, unknown>>>;
  // Compared as JSON, since Go escapes other characters than JavaScript does.
  const names = (key: string): boolean => {
    try {
      return key.startsWith("v:") && JSON.parse(key.slice(2)) === finalizer;
    } catch {
      return false;
    }
  };
  const managers = (managedFields ?? []).flatMap(({ manager, fieldsV1 }) => {
    const set = (fieldsV1 as Fields | undefined)?.["f:metadata"]?.["f:finalizers"];
    return manager && Object.keys(set ?? {}).some(names) ? [manager] : [];
  });
  return [...new Set(managers)];
}

function writesOf({ managedFields }: ObjectMeta): Entry["writes"] {
  return (managedFields ?? []).map(({ manager, time, fieldsV1 }) => ({
    manager: manager ?? "",
    time: Date.parse(time ?? "") || 0,
    status: isRecord(fieldsV1) && "f:status" in fieldsV1,
  }));
}

/** Keeps what deletion depends on. Annotations, which may repeat a Secret, are dropped. */
export function entryOf(resource: DiscoveredResource, metadata: ObjectMeta): Entry {
  const finalizers = metadata.finalizers ?? NONE;
  const deletionTimestamp = metadata.deletionTimestamp ?? undefined;
  return {
    resource,
    namespace: metadata.namespace || undefined,
    name: metadata.name,
    uid: metadata.uid,
    labels: metadata.labels ?? undefined,
    owners: metadata.ownerReferences ?? NONE,
    finalizers,
    creationTimestamp: metadata.creationTimestamp,
    deletionTimestamp,
    graceSeconds: Number(metadata.deletionGracePeriodSeconds ?? 0),
    managers: deletionTimestamp ? finalizers.map((name) => managersOf(metadata, name)) : undefined,
    writes: deletionTimestamp ? writesOf(metadata) : undefined,
    restraint: deletionTimestamp && restraintIn(metadata),
  };
}

/** The public name of an entry. */
export function refOf({ resource: { apiVersion, kind }, namespace, name, uid }: Entry): ObjectRef {
  return namespace ? { apiVersion, kind, namespace, name, uid } : { apiVersion, kind, name, uid };
}

/** An object in words, such as `Pod shop/web-0`. */
export function label(
  { kind, namespace, name }: { kind: string; namespace?: string; name: string },
): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** An entry in words. */
export function labelOf(entry: Entry): string {
  return label(refOf(entry));
}

/** A kind's name in any version, such as `pods` or `deployments.apps`. A CRD is named so, too. */
export function fullName({ apiVersion, plural }: { apiVersion: string; plural: string }): string {
  return groupOf(apiVersion) ? `${plural}.${groupOf(apiVersion)}` : plural;
}

/** The full name of CRDs themselves. */
export const CRDS = "customresourcedefinitions.apiextensions.k8s.io";

/** Whether an entry is of the kind with this full name. */
export function isOf({ resource }: Entry, name: string): boolean {
  return name.startsWith(resource.plural) && fullName(resource) === name;
}

/** The groups that kube-apiserver serves itself. Those of CRDs may end in `k8s.io` too. */
const BUILT_IN =
  /^(\w*|(admissionregistration|apiextensions|apiregistration|authentication|authorization|certificates|coordination|discovery|events|flowcontrol\.apiserver|internal\.apiserver|lifecycle|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io)$/;

/** Whether a kind comes from a CRD or an aggregated API. */
export function isCustom({ apiVersion }: { apiVersion: string }): boolean {
  return !BUILT_IN.test(groupOf(apiVersion));
}

/** The one owner that controls an object, if any does. */
export function controllingOwner({ owners }: Entry): Entry["owners"][0] | undefined {
  return owners.find(({ controller }) => controller);
}

/** Groups items under each of their keys. */
export function indexBy<T>(
  items: Iterable<T>,
  keysOf: (item: T) => readonly string[],
): Map<string, T[]> {
  const index = new Map<string, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = index.get(key);
      if (!group) index.set(key, [item]);
      else if (group.at(-1) !== item) group.push(item);
    }
  }
  return index;
}

/** A kubectl command about one object. `kind/name` keeps a name from being read as a flag. */
export function kubectl(verb: string, entry: Entry, ...flags: string[]): string[] {
  const where = entry.namespace ? ["-n", entry.namespace] : [];
  return ["kubectl", verb, `${fullName(entry.resource)}/${entry.name}`, ...where, ...flags];
}

/** A length of time as kubectl shows an age, such as `45s` or `3h`. */
export function duration(ms: number): string {
  const seconds = Math.max(Math.round(ms / 1000), 0);
  const units = [["d", 86_400], ["h", 3600], ["m", 60]] as const;
  const [unit, size] = units.find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${unit}`;
}
