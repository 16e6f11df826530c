// A dry run stores nothing, so the server cannot judge an object that needs another of its set.
import { listResources, UnknownResourceError } from "../../discovery/mod.ts";
import type { Pod, RoleBinding } from "../../kinds/mod.ts";
import { hasCode } from "../../wire/errors.ts";
import { defines, isNamespaced, specOf } from "../kinds.ts";
import { groupKindOf, label, type Named, type Placed, refOf, scoped } from "../manifest.ts";
import type { Applied, Run } from "./one.ts";
import { isFoundation } from "./stages.ts";

/** The names of the objects that the server looks up before it admits a manifest, by their kind. */
function lookedUpFor(manifest: Named): Record<string, string | undefined> {
  const { roleRef } = manifest as Partial<RoleBinding>;
  if (roleRef) return { [`${roleRef.kind}.rbac.authorization.k8s.io`]: roleRef.name };
  if (groupKindOf(manifest) !== "Pod") return {};
  const { spec } = manifest as Partial<Pod>;
  return {
    "ServiceAccount": spec?.serviceAccountName,
    "PriorityClass.scheduling.k8s.io": spec?.priorityClassName,
    "RuntimeClass.node.k8s.io": spec?.runtimeClassName,
  };
}

/** Whether the server refused a manifest because it looked up `needed`, and did not find it. */
function wasMissed(needed: Placed, manifest: Named, error: unknown): boolean {
  const { name, namespace = manifest.metadata.namespace } = needed.metadata;
  return lookedUpFor(manifest)[groupKindOf(needed)] === name &&
    namespace === manifest.metadata.namespace && hasCode(error, 403, 404) &&
    [`"${name}" not found`, `name ${name} was found`].some((words) =>
      error.message.includes(words)
    );
}

/** Whether the server refused an object because its namespace is missing or terminating. */
function lacksNamespace(error: unknown): boolean {
  if (!hasCode(error, 403, 404)) return false;
  const { kind, causes } = error.status.details ?? {};
  if (error.code === 404) return kind === "namespaces";
  return !!causes?.some(({ reason }) => reason === "NamespaceTerminating");
}

function isFor({ manifest: needed, change }: Applied, manifest: Named, error: unknown): boolean {
  if (needed.kind === "Namespace") {
    return needed.metadata.name === manifest.metadata.namespace && lacksNamespace(error);
  }
  if (wasMissed(needed, manifest, error)) return true;
  const { group, versions } = specOf(needed);
  const servesIt = defines(needed, manifest) &&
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

/** What can be said of a manifest whose dry run failed for want of one of `earlier`, if so. */
export async function unchecked(
  run: Run,
  named: Named,
  error: unknown,
  earlier: Applied[],
): Promise<Applied | undefined> {
  const needed = earlier.find((one) => isFor(one, named, error));
  if (!needed) return undefined;
  const isNewHome = isFoundation(needed.manifest) && needed.change !== "update";
  const mayExist = run.compares && !isNewHome;
  const namespaced = await isNamespaced(run.kube, named, [needed.manifest], run.options.signal);
  return {
    manifest: scoped(named, namespaced),
    change: mayExist && await exists(run, named) ? "update" : "create",
    message: `It cannot be checked until ${label(refOf(needed.manifest))} is applied`,
    fields: [],
  };
}
