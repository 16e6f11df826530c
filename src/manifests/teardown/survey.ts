// Finds the object of each manifest, before anything is deleted.
import { KubeError } from "../../base/errors.ts";
import { inParallel } from "../../base/pool.ts";
import { isKindGone } from "../../client/internal.ts";
import { listResources, UnknownResourceError } from "../../discovery/mod.ts";
import { CustomResourceDefinition } from "../../kinds/mod.ts";
import { hasCondition } from "../../wire/conditions.ts";
import { hasCode } from "../../wire/errors.ts";
import type { Resource } from "../../wire/resource.ts";
import { defines, resolveAnyVersion, specOf } from "../kinds.ts";
import { WIDTH } from "../limits.ts";
import { type Named, type Placed, refOf, scoped } from "../manifest.ts";
import { roleOf } from "../roles.ts";
import { apiOf, fail, type Removal, report, type Run, survivable } from "./removal.ts";

/** A removal, with what its manifest said and what kept it from being read. */
export interface Surveyed extends Removal {
  manifest: Placed;
  unread?: KubeError;
}

/** Whether a custom kind surely has no objects: its CRD is gone, or has never been served. */
async function hasNoObjects(run: Run, manifest: Named, set: Named[]): Promise<boolean> {
  const { kube, options: { signal } } = run;
  const { apiVersion, kind } = manifest;
  const own = set.find((object) => defines(object, manifest));
  const plural = own && specOf(own).names?.plural;
  if (await isKindGone(kube, { apiVersion, kind, plural }, { signal })) return true;
  if (!own) return false;
  const crd = await kube.api(CustomResourceDefinition).get(own.metadata.name, { signal })
    .catch((error) => survivable(run, error));
  return !(crd instanceof KubeError) && defines(crd, manifest) &&
    hasCondition("Established", "False")(crd);
}

async function read(run: Run, removal: Surveyed): Promise<void> {
  const live = await apiOf(run, removal).find(removal.ref.name, { signal: run.options.signal })
    .catch((error) => survivable(run, error));
  // A user may be allowed to delete what they cannot read, so the delete is still tried.
  if (live instanceof KubeError) {
    removal.unread = live;
    return;
  }
  removal.uid ??= live?.metadata.uid;
  if (!live || live.metadata.uid !== removal.uid) return report(run, removal, "absent");
  removal.object = { ...live };
}

function memoized<T>(work: (manifest: Named) => Promise<T>): (manifest: Named) => Promise<T> {
  const results = new Map<string, Promise<T>>();
  return (manifest) => {
    const key = `${manifest.apiVersion} ${manifest.kind}`;
    if (!results.has(key)) results.set(key, work(manifest));
    return results.get(key)!;
  };
}

/** A removal for each manifest. One that is missing, or cannot be addressed, is settled. */
export async function survey(run: Run, manifests: Named[]): Promise<Surveyed[]> {
  const { kube, options: { signal } } = run;
  const served = await listResources(kube, { signal });
  const resourceOf = memoized<Resource | KubeError>((manifest) =>
    resolveAnyVersion(kube, manifest, served, signal).catch((error) => survivable(run, error))
  );
  const isEmptyKind = memoized((manifest) => hasNoObjects(run, manifest, manifests));

  const removals: Surveyed[] = [];
  await inParallel(manifests.entries(), WIDTH, async ([index, named]) => {
    const found = await resourceOf(named);
    const manifest = scoped(named, found instanceof KubeError || found.namespaced);
    const role = roleOf(manifest);
    const removal: Surveyed = { ref: refOf(manifest), role, manifest, object: manifest };
    removals[index] = removal;
    if (!(found instanceof KubeError)) {
      removal.resource = found;
      removal.uid = manifest.metadata.uid;
      await read(run, removal);
    }
    // Discovery may still list a kind whose CRD has only just gone.
    const isUnserved = found instanceof UnknownResourceError || hasCode(removal.unread, 404);
    if (role === "custom" && isUnserved && await isEmptyKind(named)) report(run, removal, "absent");
    else if (found instanceof KubeError) fail(run, removal, found);
  });
  return removals;
}
