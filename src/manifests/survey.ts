import { inParallel } from "../base/pool.ts";
import { deleteAt } from "../client/delete.ts";
import type { Client } from "../client/mod.ts";
import { tryLookUp } from "../client/objects.ts";
import {
  type DiscoveredResource,
  resolveResource,
  UnknownResourceError,
} from "../discovery/mod.ts";
import type { CustomResourceDefinition } from "../kinds/mod.ts";
import { groupOf, type Resource } from "../wire/resource.ts";
import type { KubeObject } from "../wire/types.ts";
import type { Named } from "./manifest.ts";
import { fail, type Removal, report, type Run, survivable, WIDTH } from "./removal.ts";
import { roleOf } from "./roles.ts";

/** The finalizers that the control plane takes off by itself. */
const BUILT_IN_FINALIZER = /^(orphan|foregroundDeletion)$|^(batch\.)?kubernetes\.io\//;

/** Whether some operator has to act before this object can go. */
export function needsOperator(object: KubeObject | undefined): boolean {
  return !!object?.metadata.finalizers?.some((finalizer) => !BUILT_IN_FINALIZER.test(finalizer));
}

/** The resource of a manifest. Any version of its kind leads to the same object. */
async function resourceOf(
  kube: Client,
  { apiVersion, kind }: Named,
  served: DiscoveredResource[],
  signal: AbortSignal | undefined,
): Promise<Resource> {
  const group = groupOf(apiVersion);
  try {
    return await resolveResource(kube, { apiVersion, kind }, { signal });
  } catch (error) {
    const other = served.find((one) => one.kind === kind && groupOf(one.apiVersion) === group);
    if (other && error instanceof UnknownResourceError) return other;
    throw error;
  }
}

/** Finds the object of each manifest. One that is missing, or cannot be addressed, is settled. */
export async function survey(
  kube: Client,
  run: Run,
  manifests: Named[],
  served: DiscoveredResource[],
): Promise<Removal[]> {
  const resources = new Map<string, Promise<Resource>>();
  const removals: Removal[] = [];
  await inParallel(manifests.entries(), WIDTH, async ([index, manifest]) => {
    const { apiVersion, kind, metadata: { name, uid } } = manifest;
    const key = `${apiVersion} ${kind}`;
    if (!resources.has(key)) {
      resources.set(key, resourceOf(kube, manifest, served, run.options.signal));
    }
    const found = await resources.get(key)!.catch((error) => survivable(run, error));
    const namespace = found instanceof Error || found.namespaced
      ? manifest.metadata.namespace
      : undefined;
    const ref = { apiVersion, kind, ...namespace && { namespace }, name };
    const removal: Removal = removals[index] = { ref, role: roleOf(manifest) };
    if (found instanceof Error) {
      // A custom kind's objects went with its CRD. A built-in kind that is unknown is a mistake.
      const gone = found instanceof UnknownResourceError && removal.role === "custom";
      return gone ? report(run, removal, "absent") : fail(run, removal, found);
    }
    const address = removal.address = { resource: found, namespace, name, uid };
    const live = await tryLookUp(run.config, address, run.options);
    if (live === null) return;
    address.uid ??= live?.metadata.uid;
    if (!live || live.metadata.uid !== address.uid) return report(run, removal, "absent");
    removal.live = live;
  });
  return removals;
}

async function listAll(
  kube: Client,
  resource: Resource,
  where: string | { allNamespaces: true },
  signal: AbortSignal | undefined,
): Promise<Removal[]> {
  const found: Removal[] = [];
  for await (const object of kube.api(resource, where).iterate({ signal })) {
    const { apiVersion, kind, metadata: { namespace, name, uid, finalizers } } = object;
    found.push({
      ref: { apiVersion, kind, ...namespace && { namespace }, name },
      role: "custom",
      address: { resource, namespace, name, uid },
      live: { metadata: { uid, finalizers } } as KubeObject,
    });
  }
  return found;
}

/** Where a CRD's objects are served, if anywhere. */
function resourceOfCrd({ spec, status }: CustomResourceDefinition): Resource | undefined {
  const versions = spec.versions?.filter(({ served }) => served) ?? [];
  // The stored version needs no conversion webhook, which may be down.
  const version = versions.find(({ storage }) => storage) ?? versions[0];
  const { plural, kind } = spec.names;
  const apiVersion = `${spec.group}/${version?.name}`;
  const namespaced = spec.scope !== "Cluster";
  return version && { apiVersion, kind: status?.acceptedNames?.kind || kind, plural, namespaced };
}

/** The objects of a CRD, or those custom objects of a namespace that wait for an operator. */
async function contentOf(
  kube: Client,
  run: Run,
  { role, ref, live }: Removal,
  served: DiscoveredResource[],
): Promise<Removal[]> {
  const { signal } = run.options;
  if (role === "crd") {
    const resource = live
      ? resourceOfCrd(live as CustomResourceDefinition)
      : served.find((one) => `${one.plural}.${groupOf(one.apiVersion)}` === ref.name);
    return resource ? await listAll(kube, resource, { allNamespaces: true }, signal) : [];
  }
  const content: Removal[] = [];
  const kinds = served.filter((one) =>
    one.namespaced && roleOf(one) === "custom" && one.verbs.includes("delete")
  );
  await inParallel(kinds, WIDTH, async (resource) => {
    // A kind that this user may not list is hardly this set's own.
    const found = await listAll(kube, resource, ref.name, signal).catch((e) => survivable(run, e));
    if (!Array.isArray(found)) return;
    for (const removal of found) if (needsOperator(removal.live)) content.push(removal);
  });
  return content;
}

/**
 * The objects that are not in the set, but would go with one of its CRDs or namespaces, and by then
 * have no operator left. It throws unless the server would let that container be deleted.
 */
export async function straysOf(
  kube: Client,
  run: Run,
  container: Removal,
  served: DiscoveredResource[],
  known: Set<string | undefined>,
): Promise<Removal[]> {
  const content = await contentOf(kube, run, container, served);
  const strays = content.filter(({ address }) => !known.has(address!.uid));
  if (strays.length && !container.live?.metadata.deletionTimestamp) {
    await deleteAt(run.config, container.address!, { dryRun: true, signal: run.options.signal });
  }
  return strays;
}
