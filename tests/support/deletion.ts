// Set-ups and probes for the cases about deletion plans and explanations.
import { assert, assertEquals } from "@std/assert";
import { explainDeletion, planDeletion } from "../../src/deletion/mod.ts";
import { listResources, resolveResource } from "../../src/discovery/mod.ts";
import { ConfigMap, PersistentVolume, PersistentVolumeClaim, Secret } from "../../src/kinds/mod.ts";
import { eventually, randomName } from "./context.ts";

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }, more = {}) => ({
  apiVersion,
  kind,
  name,
  uid,
  blockOwnerDeletion: true,
  ...more,
});

/** A draft whose owners are these objects, or these references. */
export const draft = (name, owners = [], metadata = {}) => ({
  metadata: {
    name,
    ownerReferences: owners.map((owner) => owner.metadata ? ownedBy(owner) : owner),
    ...metadata,
  },
});

export const names = (refs) => refs.map((ref) => (ref.object ?? ref).name).sort();

/** A plan's warnings in short, such as `hangs web`. */
export const warned = ({ warnings }) =>
  warnings.map(({ type, object }) => `${type} ${object.name}`);

const template = (name) => ({
  metadata: { labels: { app: name } },
  spec: { containers: [{ name: "main", image: "pause" }] },
});

export const deploymentOf = (name, replicas) => ({
  metadata: { name },
  spec: { replicas, selector: { matchLabels: { app: name } }, template: template(name) },
});

export function jobOf(name, parallelism) {
  const { metadata, spec } = template(name);
  return {
    metadata: { name },
    spec: { parallelism, template: { metadata, spec: { ...spec, restartPolicy: "Never" } } },
  };
}

export const claimOf = (name, spec = {}) => ({
  metadata: { name, finalizers: ["kubernetes.io/pvc-protection"] },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
});

export const mounting = (claimName) => ({
  nodeName: "lost-node",
  volumes: [{ name: "data", persistentVolumeClaim: { claimName } }],
});

/** A volume that is bound to the claim, if there is one. No binder runs, so this does its work. */
export async function createVolume(kube, claim, policy, name = randomName("volume")) {
  const { namespace, name: claimName, uid } = claim?.metadata ?? {};
  const api = kube.api(PersistentVolume);
  const volume = await api.create({
    metadata: { name, finalizers: ["kubernetes.io/pv-protection"] },
    spec: {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      hostPath: { path: "/tmp/none" },
      persistentVolumeReclaimPolicy: policy,
      claimRef: claim && { kind: PersistentVolumeClaim.kind, namespace, name: claimName, uid },
    },
  });
  if (!claim) return volume;
  return await api.patch(volume, { status: { phase: "Bound" } }, { subresource: "status" });
}

/** The handle that addresses an object. */
export async function apiOf(kube, object) {
  const resource = await resolveResource(kube, object);
  const { namespace } = object.metadata;
  return namespace ? kube.api(resource, namespace) : kube.api(resource);
}

/** Every object of the cluster by uid, from whole lists. It shares no code with the plan. */
export async function census(kube) {
  const objects = new Map();
  for (const resource of await listResources(kube)) {
    if (!resource.verbs.includes("delete") || !resource.verbs.includes("list")) continue;
    const { items } = await kube.api(resource, { allNamespaces: true }).list();
    for (const item of items) objects.set(item.metadata.uid, item);
  }
  return objects;
}

/**
 * Returns once the collector has worked off all that came before: its queues are first in, first
 * out, and a chain of owners takes one turn a link.
 */
export async function collectorIdle(kube, timeoutMs) {
  const apis = [kube.api(ConfigMap, "default"), kube.api(Secret, "default")];
  const chain = [];
  while (chain.length < 8) {
    chain.push(await apis[chain.length % 2].create(draft(randomName("link"), chain.slice(-1))));
  }
  await apis[0].delete(chain[0]);
  await eventually(async () => !await apis[1].find(chain.at(-1)), timeoutMs);
}

const show = ({ kind, metadata: { namespace, name } }) => `${kind} ${namespace}/${name}`;

/**
 * Plans each `[object, propagationPolicy]`, deletes them all, and checks that exactly the planned
 * objects leave the cluster, and that the orphans lose their owner. It gives the plans.
 */
export async function assertPlansComeTrue(kube, targets) {
  await collectorIdle(kube);
  const before = await census(kube);
  const plans = [];
  for (const [object, propagationPolicy] of targets) {
    const plan = await planDeletion(kube, object, { propagationPolicy });
    assertEquals(plan.unchecked, []);
    assertEquals(plan.deleted[0].uid, object.metadata.uid);
    plans.push(plan);
  }
  for (const [object, propagationPolicy] of targets) {
    await (await apiOf(kube, object)).delete(object, { propagationPolicy });
  }

  // Events come at any time, so the plan may have one that the census before it lacks.
  const planned = plans.flatMap(({ deleted }) => deleted)
    .filter(({ kind, uid }) => kind !== "Event" || before.has(uid))
    .map((ref) => show({ kind: ref.kind, metadata: ref })).sort();
  const compare = async () => {
    const after = await census(kube);
    const gone = [...before.values()].filter(({ metadata }) => !after.has(metadata.uid));
    assertEquals(gone.map(show).sort(), planned);
    return after;
  };
  for (const [object] of targets) {
    await (await apiOf(kube, object)).waitUntilGone(object, { timeoutMs: 120_000 });
  }
  await eventually(compare, 120_000);
  await collectorIdle(kube);
  const after = await compare();
  for (const { orphaned, parents } of plans) {
    for (const { uid } of orphaned) {
      const owns = (object) => object.metadata.ownerReferences?.some((o) => o.uid === parents[uid]);
      assert(
        owns(before.get(uid)) && !owns(after.get(uid)),
        `${show(after.get(uid))} is cut loose`,
      );
    }
  }
  return plans;
}

/** Each path from a tree's top to a leaf, such as `finalizer:orphan > dependent:web`. */
export function chains(blockers = []) {
  return blockers.flatMap(({ type, finalizer, object, blockers: below }) => {
    const link = [type, finalizer ?? object?.name].filter(Boolean).join(":");
    return below?.length ? chains(below).map((rest) => `${link} > ${rest}`) : [link];
  });
}

/** The leaves of a tree. */
export const roots = (blockers) => blockers.flatMap((b) => b.blockers ? roots(b.blockers) : [b]);

/** Waits until the explanation has exactly these chains, and gives its roots. */
export function explained(kube, object, expected) {
  return eventually(async () => {
    const { state, blockers } = await explainDeletion(kube, object);
    assertEquals([state, chains(blockers)], ["terminating", expected]);
    return roots(blockers);
  });
}
