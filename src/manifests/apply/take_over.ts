// Takes an object over from a plain `kubectl apply`, as `kubectl apply --server-side` does. That
// command's fields have a manager of their own, which would dispute changes and keep dropped fields.
import { isRecord } from "../../base/json.ts";
import type { Api } from "../../client/mod.ts";
import { type ApiError, hasCode, isConflict } from "../../wire/errors.ts";
import type { ManagedFieldsEntry, UnknownObject } from "../../wire/types.ts";
import { isDenied } from "../admission.ts";
import type { Placed } from "../manifest.ts";
import { kubectlEntries, replacesKubectl } from "./last_applied.ts";
import { isApplyOf } from "./managers.ts";
import type { ApplyAllOptions } from "./options.ts";

/** How often it starts again because the object changed meanwhile. */
const MAX_RACES = 5;

type Fields = Record<string, unknown>;

function union(a: Fields = {}, b: Fields = {}): Fields {
  const all = { ...a };
  for (const [key, fields] of Object.entries(b)) {
    const other = all[key];
    all[key] = isRecord(other) && isRecord(fields) ? unionOfSame(other, fields) : fields;
  }
  return all;
}

/** A field with no children is written `{}`, and beside children as `"."`. */
function unionOfSame(a: Fields, b: Fields): Fields {
  const isLeaf = (fields: Fields): boolean => !Object.keys(fields).length;
  return isLeaf(a) === isLeaf(b) ? union(a, b) : { ...a, ...b, ".": {} };
}

/** The object's entries, with kubectl's fields given to this manager. */
function handedOver(object: UnknownObject, manager: string): ManagedFieldsEntry[] {
  const entries = object.metadata.managedFields!;
  const theirs = kubectlEntries(object);
  const own = entries.find((entry) => isApplyOf(entry, manager));
  const heir = { ...own ?? theirs[0], manager, operation: "Apply" };
  for (const { apiVersion, fieldsV1 } of theirs) {
    // Another version's fields have other names.
    if (apiVersion === heir.apiVersion) heir.fieldsV1 = union(heir.fieldsV1, fieldsV1);
  }
  return [heir, ...entries.filter((entry) => entry !== own && !theirs.includes(entry))];
}

function isOnlyWithKubectl(conflict: ApiError, live: UnknownObject): boolean {
  const names = kubectlEntries(live).map(({ manager }) => JSON.stringify(manager));
  const causes = conflict.status.details?.causes ?? [];
  return causes.length > 0 &&
    causes.every(({ message }) => names.some((name) => message?.includes(`with ${name}`)));
}

/** Applies a manifest. If it replaces kubectl's, that is no conflict, and what it lacks is removed. */
export async function applyOverKubectl(
  api: Api<UnknownObject>,
  manifest: Placed,
  options: ApplyAllOptions,
): Promise<UnknownObject> {
  const { fieldManager, force, dryRun, signal } = options;
  const apply = (forced = force): Promise<UnknownObject> =>
    api.apply(manifest as UnknownObject, { fieldManager, force: forced, dryRun, signal });
  const setEntries = (object: UnknownObject, managedFields: unknown): Promise<UnknownObject> =>
    api.patch(object, [
      { op: "replace", path: "/metadata/managedFields", value: managedFields },
      { op: "replace", path: "/metadata/resourceVersion", value: object.metadata.resourceVersion },
    ], { type: "json", fieldManager, signal });

  for (let races = 0;; races++) {
    let live: UnknownObject;
    let isApplied = true;
    try {
      live = await apply();
      if (dryRun || !replacesKubectl(live, manifest, options)) return live;
    } catch (error) {
      if (!isConflict(error)) throw error;
      const found = await api.find(manifest.metadata.name, { signal })
        .catch(() => signal?.throwIfAborted());
      if (!found || !replacesKubectl(found, manifest, options)) throw error;
      if (!isOnlyWithKubectl(error, found)) throw error;
      if (dryRun) return await apply(true);
      [live, isApplied] = [found, false];
    }
    let taken: UnknownObject;
    try {
      taken = await setEntries(live, handedOver(live, fieldManager));
    } catch (error) {
      if (isConflict(error) && races < MAX_RACES) continue;
      throw error;
    }
    try {
      return await apply();
    } catch (error) {
      if (!hasCode(error, 422) && !isDenied(error)) throw error;
      // The server does not take the manifest without kubectl's fields, so kubectl keeps them.
      const restored = await setEntries(taken, live.metadata.managedFields);
      if (!isApplied) throw error;
      return restored;
    }
  }
}
