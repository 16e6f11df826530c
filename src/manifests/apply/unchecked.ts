// A dry run stores no namespace and no CRD, so the server cannot judge the objects that need them.
import { listResources, UnknownResourceError } from "../../discovery/mod.ts";
import { hasCode } from "../../wire/errors.ts";
import { defines, specOf } from "../kinds.ts";
import { groupKindOf, label, type Named, refOf, scoped } from "../manifest.ts";
import type { Applied, Run } from "./one.ts";

function isFor(
  { manifest: foundation, change }: Applied,
  manifest: Named,
  error: unknown,
): boolean {
  if (foundation.kind === "Namespace") {
    return foundation.metadata.name === manifest.metadata.namespace && hasCode(error, 404) &&
      error.status.details?.kind === "namespaces";
  }
  const { group, versions } = specOf(foundation);
  const servesIt = defines(foundation, manifest) &&
    !!versions?.some(({ name, served }) => served && `${group}/${name}` === manifest.apiVersion);
  const needsNewSchema = change === "update" && hasCode(error, 400, 422, 500);
  return servesIt && (error instanceof UnknownResourceError || needsNewSchema);
}

/** Whether an object exists in the version of its kind that is served now. */
async function exists({ kube, options: { signal } }: Run, manifest: Named): Promise<boolean> {
  const resource = (await listResources(kube, { signal }))
    .find((one) => groupKindOf(one) === groupKindOf(manifest));
  if (!resource) return false;
  const { name, namespace } = manifest.metadata;
  const api = resource.namespaced ? kube.api(resource, namespace) : kube.api(resource);
  return !!await api.find(name, { signal });
}

/** What can be said of a manifest whose dry run failed for want of one of `foundations`, if so. */
export async function unchecked(
  run: Run,
  named: Named,
  error: unknown,
  foundations: Applied[],
): Promise<Applied | undefined> {
  const needed = foundations.find((foundation) => isFor(foundation, named, error));
  if (!needed) return undefined;
  const mayExist = needed.change === "update";
  return {
    manifest: scoped(named, specOf(needed.manifest).scope !== "Cluster"),
    change: mayExist && await exists(run, named) ? "update" : "create",
    message: `It cannot be checked until ${label(refOf(needed.manifest))} is applied`,
    fields: [],
  };
}
