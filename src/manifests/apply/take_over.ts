// Takes an object over from a plain `kubectl apply`, as `kubectl apply --server-side` does. That
// command's fields have a manager of their own, which would dispute changes and keep dropped fields.
import { isRecord } from "../../base/json.ts";
import type { Api } from "../../client/mod.ts";
import { type ApiError, hasCode, isConflict } from "../../wire/errors.ts";
import type { ManagedFieldsEntry, UnknownObject } from "../../wire/types.ts";
import type { Placed } from "../manifest.ts";
import { isApplyOf, ownersOf } from "./managers.ts";
import type { ApplyAllOptions } from "./options.ts";

/** Where a plain `kubectl apply` keeps the manifest that it last sent. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** How often it starts again because the object changed meanwhile. */
const MAX_RACES = 5;

type Fields = Record<string, unknown>;

/** The entries that a plain `kubectl apply` made. */
export function kubectlEntries(object: UnknownObject): ManagedFieldsEntry[] {
  const names = ownersOf(object, "Update", "annotations", LAST_APPLIED).map((one) => one.manager);
  return (object.metadata.managedFields ?? []).filter(({ manager, operation, subresource }) =>
    operation === "Update" && !subresource && names.includes(manager)
  );
}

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

/** Applies a manifest. What kubectl wrote is no conflict, and is removed if the manifest lacks it. */
export async function applyOverKubectl(
  api: Api<UnknownObject>,
  manifest: Placed,
  { fieldManager, force, dryRun, takeOverFromKubectl = true, signal }: ApplyAllOptions,
): Promise<UnknownObject> {
  const apply = (forced = force): Promise<UnknownObject> =>
    api.apply(manifest as UnknownObject, { fieldManager, force: forced, dryRun, signal });
  const setEntries = (object: UnknownObject, managedFields: unknown): Promise<UnknownObject> =>
    api.patch(object, [
      { op: "replace", path: "/metadata/managedFields", value: managedFields },
      { op: "replace", path: "/metadata/resourceVersion", value: object.metadata.resourceVersion },
    ], { type: "json", fieldManager, signal });
  if (!takeOverFromKubectl) return await apply();

  for (let races = 0;; races++) {
    let live: UnknownObject;
    let conflict: ApiError | undefined;
    try {
      live = await apply();
      if (dryRun || !kubectlEntries(live).length) return live;
    } catch (error) {
      if (!isConflict(error)) throw error;
      const found = await api.find(manifest.metadata.name, { signal })
        .catch(() => signal?.throwIfAborted());
      if (!found || !isOnlyWithKubectl(error, found)) throw error;
      if (dryRun) return await apply(true);
      [live, conflict] = [found, error];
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
      if (!hasCode(error, 422)) throw error;
      // The manifest is not valid without kubectl's fields, so it was meant as a part.
      const restored = await setEntries(taken, live.metadata.managedFields);
      if (conflict) throw conflict;
      return restored;
    }
  }
}
