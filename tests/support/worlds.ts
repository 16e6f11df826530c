// Seeded random object graphs, each a world of its own, and the check of a plan against their end.
import { assertEquals } from "@std/assert";
import { inParallel } from "../../src/base/pool.ts";
import { planDeletion, planDeletions } from "../../src/deletion/mod.ts";
import * as kinds from "../../src/kinds/mod.ts";
import { crdOf, eventually, HOLD, installCrd } from "./context.ts";
import { apiOf, census, collectorIdle, draft, ownedBy } from "./deletion.ts";
import { seeded } from "./proxy.ts";

const { ClusterRole, ConfigMap, CustomResourceDefinition, Namespace, Secret } = kinds;
const UNSERVED = { apiVersion: "gone.example.com/v1", kind: "Gone", name: "x", uid: "x" };

function dice(seed) {
  const random = seeded(seed * 2654435761);
  return {
    chance: (odds) => random() < odds,
    pick: (list) => list[Math.floor(random() * list.length)],
  };
}

/** A world's namespaces and CRD. The collector needs up to 30 s to learn of the latter. */
async function lay(kube, seed) {
  const { chance, pick } = dice(seed);
  const world = { seed, chance, pick, nodes: [], apis: [kube.api(ClusterRole)] };
  let Widget;
  if (chance(0.3)) {
    const crd = crdOf({ namespaced: chance(0.7) });
    Widget = await installCrd(kube, crd);
    const api = kube.api(CustomResourceDefinition);
    world.nodes.push({ api, object: await api.get(crd) });
    world.probe = Widget.namespaced ? kube.api(Widget, "default") : kube.api(Widget);
    if (!Widget.namespaced) world.apis.push(world.probe);
  }
  for (const name of pick([["a"], ["a"], ["a", "b"]]).map((end) => `world-${seed}-${end}`)) {
    const api = kube.api(Namespace);
    world.nodes.push({ api, object: await api.create(draft(name)) });
    const local = [ConfigMap, ConfigMap, Secret, ...Widget?.namespaced ? [Widget, Widget] : []];
    world.apis.push(...local.map((kind) => kube.api(kind, name)));
  }
  return world;
}

/** Fills a world: shared owners, cycles, references that block or not, and finalizers. */
async function populate({ seed, chance, pick, nodes, apis, probe }) {
  if (probe) {
    const owner = { apiVersion: "v1", kind: "Namespace", name: "never", uid: "never" };
    await probe.waitUntilGone(await probe.create(draft("probe", [owner])));
  }
  const refTo = ({ object }) => ownedBy(object, { blockOwnerDeletion: chance(0.65) });
  // A cluster-scoped object now and then names a namespaced owner, which is not allowed.
  const ownersFor = ({ namespace }) =>
    nodes.filter(({ api }) =>
      !api.namespace || (namespace ? api.namespace === namespace : chance(0.2))
    );
  const fixtures = nodes.length;
  for (let left = pick([5, 7, 9, 12]); left > 0; left--) {
    const api = pick(apis);
    const near = ownersFor(api).slice(chance(0.8) ? -4 : 0);
    const chosen = Array.from({ length: pick([0, 1, 1, 1, 1, 2, 2, 3]) }, () => pick(near));
    const owners = [...new Set(chosen)].map(refTo);
    if (owners.length && chance(0.04)) owners.push(UNSERVED);
    const finalizers = [
      ...chance(0.1) ? [HOLD] : [],
      ...chance(0.2) ? [pick(["orphan", "orphan", "foregroundDeletion"])] : [],
    ];
    const object = await api.create(draft(`world-${seed}-${left}`, owners, { finalizers }));
    nodes.push({ api, object });
  }
  for (let edges = pick([0, 0, 1, 2]); edges > 0; edges--) {
    const node = pick(nodes.slice(chance(0.2) ? 0 : fixtures));
    const owner = refTo(pick(ownersFor(node.api)));
    const others = (node.object.metadata.ownerReferences ?? []).filter((o) => o.uid !== owner.uid);
    const metadata = { ownerReferences: [...others, owner] };
    node.object = await node.api.patch(node.object.metadata.name, { metadata });
  }
  const held = nodes.find(({ object }) => object.metadata.finalizers?.includes(HOLD));
  if (held && chance(0.3)) await held.api.delete(held.object, { propagationPolicy: "Background" });
}

async function plan(kube, world, before) {
  const { chance, pick, nodes } = world;
  const alive = nodes.filter(({ object }) => before.has(object.metadata.uid));
  const owns = ({ object: { metadata: { uid } } }) =>
    alive.some(({ object }) => object.metadata.ownerReferences?.some((o) => o.uid === uid));
  const choices = alive.some(owns) && chance(0.85) ? alive.filter(owns) : alive;
  const targets = [...new Set(Array.from({ length: pick([1, 1, 2, 3]) }, () => pick(choices)))];
  const options = {
    propagationPolicy: pick([undefined, "Background", "Foreground", "Foreground", "Orphan"]),
  };
  const objects = targets.map(({ object }) => object);
  const made = objects.length > 1
    ? await planDeletions(kube, objects, options)
    : await planDeletion(kube, objects[0], options);
  assertEquals(made.unchecked, []);
  const has = (type) => made.warnings.some((warning) => warning.type === type);
  return Object.assign(world, {
    alive,
    targets,
    options,
    plan: made,
    racy: has("race"),
    hangs: has("hangs"),
  });
}

/** Plays the controller of each finalizer that the plan warned of, and of no other. */
async function release(kube, { plan }, now) {
  for (const { object: { uid } } of plan.warnings.filter(({ type }) => type === "finalizer")) {
    const object = now.get(uid);
    const index = object?.metadata.finalizers?.indexOf(HOLD) ?? -1;
    if (index < 0 || !object.metadata.deletionTimestamp) continue;
    const path = `/metadata/finalizers/${index}`;
    const patch = [{ op: "test", path, value: HOLD }, { op: "remove", path }];
    // The collector may have shifted the list, and then the next round does it.
    await (await apiOf(kube, object)).patch(object.metadata.name, patch, { type: "json" })
      .catch(() => {});
  }
}

/** How a world's end differs from what its plan promised. */
function brokenPromises({ seed, alive, plan, options, targets, racy, hangs }, now) {
  const planned = new Set(plan.deleted.map(({ uid }) => uid));
  const faults = [];
  const describe = (
    { kind, metadata: { name, namespace, finalizers, ownerReferences, deletionTimestamp } },
  ) =>
    `${kind} ${namespace ?? ""}/${name} [${finalizers ?? ""}]${
      deletionTimestamp ? " terminating" : ""
    }` +
    ` < ${ownerReferences?.map((o) => o.name + (o.blockOwnerDeletion ? "!" : "")) ?? ""}`;
  for (const { object: { metadata: { name, uid } } } of racy ? [] : alive) {
    if (!planned.has(uid) && !now.has(uid)) faults.push(`${name} went unannounced`);
    if (planned.has(uid) && now.has(uid) && !hangs) faults.push(`${name} stayed`);
  }
  for (const { name, uid } of racy || hangs ? [] : plan.orphaned) {
    const owners = now.get(uid)?.metadata.ownerReferences ?? [];
    if (owners.some((owner) => owner.uid === plan.parents[uid])) faults.push(`${name} is owned`);
  }
  if (!faults.length) return [];
  const asked = `${options.propagationPolicy} ${targets.map(({ object }) => object.metadata.name)}`;
  const graph = alive.map(({ object }) => describe(object));
  const left = alive.flatMap(({ object }) => now.get(object.metadata.uid) ?? []).map(describe);
  const warnings = plan.warnings.map(({ message }) => message);
  return [
    [`seed ${seed}: ${asked}`, ...faults, "BEFORE", ...graph, "AFTER", ...left, ...warnings].join(
      "\n",
    ),
  ];
}

/**
 * Builds a world for each seed, plans a delete of some of its objects, and makes that delete. Unless
 * the plan warned of a race, nothing else may go. Unless it warned of a hang, all of it must. It gives the
 * plans, each with whether its delete `hung`.
 */
export async function assertWorldsEndAsPlanned(kube, seeds) {
  const worlds = [];
  await inParallel(seeds, 4, async (seed) => void worlds.push(await lay(kube, seed)));
  await inParallel(worlds, 8, populate);
  await collectorIdle(kube);
  const before = await census(kube);
  await inParallel(worlds, 2, (world) => plan(kube, world, before));
  await inParallel(worlds, 4, async ({ targets, options }) => {
    for (const { api, object } of targets) {
      await api.delete(object, { ...options, ignoreNotFound: true });
    }
  });
  const compare = async () => {
    const now = await census(kube);
    for (const world of worlds) await release(kube, world, now);
    const faults = worlds.flatMap((world) => brokenPromises(world, now));
    if (faults.length) throw new Error(faults.join("\n\n"));
    await collectorIdle(kube);
    return true;
  };
  await eventually(compare, 120_000);
  await compare();
  const after = await census(kube);
  return worlds.map(({ plan }) => ({
    ...plan,
    hung: plan.deleted.some(({ uid }) => after.has(uid)),
  }));
}
