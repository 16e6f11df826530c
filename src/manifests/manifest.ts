import { check, NAME, OBJECT, refuse, show, TEXT } from "../base/check.ts";
import { UsageError } from "../base/errors.ts";
import { isRecord } from "../base/json.ts";
import { checkKind } from "../discovery/internal.ts";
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

/** An object in words, such as `ConfigMap "team-a/settings"`. */
export function label({ kind, namespace, name }: ManifestRef): string {
  return `${kind} ${JSON.stringify(namespace ? `${namespace}/${name}` : name)}`;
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

function named(manifest: Manifest, fallback: string, pinned: boolean): Named {
  const { name, uid } = manifest.metadata;
  // Templates leave it empty.
  const namespace = manifest.metadata.namespace || fallback;
  checkKind(manifest);
  check("metadata.name", name, NAME);
  check("metadata.namespace", namespace, NAME);
  if (uid !== undefined) check("metadata.uid", uid, TEXT);
  if (pinned && namespace !== fallback) {
    refuse(`it is in ${show(namespace)}, but the namespace option is ${show(fallback)}`);
  }
  return { ...manifest, metadata: { ...manifest.metadata, name: name!, namespace } };
}

/** Checks every object before anything is sent. No argument is changed. */
export function checkManifests(
  verb: string,
  objects: Iterable<ManifestInput>,
  options: { namespace?: string },
  fallback: string,
): Named[] {
  if (typeof objects === "string") refuse(`${verb} takes objects; give text to parseManifests`);
  const iterable = Array.isArray(objects) || OBJECT[1](objects) && Symbol.iterator in objects;
  check(`${verb}: the objects`, objects, ["a list", () => iterable]);
  const pinned = "namespace" in options;
  if (pinned) check(`${verb}: namespace`, options.namespace, NAME);
  return [...objects].flatMap((object, index) => {
    const place = `${verb}: object ${index + 1}`;
    return flatten(object, place).map((manifest) => {
      try {
        return named(manifest, options.namespace ?? fallback, pinned);
      } catch (error) {
        throw new UsageError(`${place} (${manifest.kind}): ${(error as Error).message}`);
      }
    });
  });
}
