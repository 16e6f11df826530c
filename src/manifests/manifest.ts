import { refuse, TEXT } from "../base/check.ts";
import { isRecord } from "../base/json.ts";
import { groupOf } from "../wire/resource.ts";
import type { DraftMeta } from "../wire/types.ts";

/** An object of any kind, as one writes it. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: DraftMeta;
  [field: string]: unknown;
}

/** A parsed manifest, an object literal, or a value of a type such as `ConfigMap`. */
export type ManifestInput = Manifest | { apiVersion: string; kind: string; metadata: DraftMeta };

/** Names an object in a report. It has none of the content, which may be a Secret's. */
export interface ManifestRef {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

/** A manifest that has been checked. Its namespace is set, in case its kind turns out to need one. */
export type Named = Manifest & { metadata: { name: string; namespace: string } };

/** A manifest that has a namespace only if its kind has them. */
export type Placed = Manifest & { metadata: { name: string } };

/** An object in words, such as `ConfigMap "team-a/settings"`. */
export function label({ kind, namespace, name }: ManifestRef): string {
  return `${kind} ${JSON.stringify(namespace ? `${namespace}/${name}` : name)}`;
}

/** What reports call an object. */
export function refOf(
  { apiVersion, kind, metadata }: ManifestInput & { metadata: { name: string } },
): ManifestRef {
  const { namespace, name } = metadata;
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

/** A kind in any of its versions, such as `ConfigMap` or `Deployment.apps`. */
export function groupKindOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return groupOf(apiVersion) ? `${kind}.${groupOf(apiVersion)}` : kind;
}

/** The same for every version of one object. */
export function identityOf(ref: ManifestRef): string {
  return `${groupKindOf(ref)}/${ref.namespace ?? ""}/${ref.name}`;
}

/** The manifest as its kind takes it: without a namespace where the kind has none. */
export function scoped(manifest: Named, namespaced: boolean): Placed {
  if (namespaced) return manifest;
  const { namespace: _stray, ...metadata } = manifest.metadata;
  return { ...manifest, metadata };
}

/** kubectl takes anything with `items` for a list. A custom object may have them too, and a name. */
function isList({ kind, metadata, items }: Record<string, unknown>): boolean {
  if (kind === "List") return true;
  if (!(metadata as DraftMeta | undefined)?.name) return items !== undefined;
  return (kind as string).endsWith("List") && Array.isArray(items) && items.length > 0 &&
    items.every((item) => item?.kind && item.metadata);
}

/** The objects that a value stands for: itself, or the items of a list. No error quotes it. */
export function flatten(value: unknown, place: string): Manifest[] {
  if (!isRecord(value)) {
    const found = Array.isArray(value) ? "a list" : value === null ? "null" : `a ${typeof value}`;
    refuse(`${place}: expected an object with apiVersion and kind, not ${found}`);
  }
  for (const key of ["apiVersion", "kind"]) {
    if (!TEXT[1](value[key]) && !(key === "apiVersion" && value.kind === "List")) {
      refuse(`${place}: ${key} is ${value[key] ? "not a string" : "not set"}`);
    }
  }
  if (isList(value)) {
    const items = value.items ?? [];
    if (!Array.isArray(items)) refuse(`${place}: items is not a list`);
    // The server leaves both out of the items of a PodList.
    const type = {
      apiVersion: value.apiVersion,
      kind: (value.kind as string).replace(/List$/, ""),
    };
    return items.flatMap((item, index) => {
      const bare = isRecord(item) && !item.apiVersion && !item.kind;
      return flatten(bare ? { ...item, ...type } : item, `${place}, items[${index}]`);
    });
  }
  const metadata = value.metadata ?? {};
  if (!isRecord(metadata)) refuse(`${place}: metadata is not a map`);
  for (const key of ["name", "namespace"]) {
    if (typeof (metadata[key] ?? "") !== "string") {
      refuse(`${place}: metadata.${key} is not a string; put it in quotes`);
    }
  }
  return [{ ...value as Manifest, metadata }];
}
