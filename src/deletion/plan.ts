import { checkOptions } from "../base/check.ts";
import type { Client } from "../client/mod.ts";
import { DELETE_RULES, type PropagationPolicy } from "../wire/delete_options.ts";
import { type Cascade, cascade, finalizerPolicy } from "./cascade.ts";
import { CRDS, type Entry, indexBy, isOf, labelOf, refOf } from "./entry.ts";
import { type Found, isEvent, Survey } from "./survey.ts";
import { readSubject } from "./target.ts";
import type { DeletionPlan, DeletionTarget, Unchecked } from "./types.ts";
import { dataAtRisk } from "./volumes.ts";

/** What {@link planDeletion} takes. */
export interface PlanOptions {
  /** The default is that of a `delete` without one, such as `"Orphan"` for a Job. */
  propagationPolicy?: PropagationPolicy;
  signal?: AbortSignal;
}

const ORPHAN_BY_DEFAULT = ["batch/v1 Job", "v1 ReplicationController", "batch/v1beta1 CronJob"];

function policyOf(entry: Entry, asked?: PropagationPolicy): PropagationPolicy {
  const { resource } = entry;
  if (isEvent(resource)) return "Background";
  // The DELETE that marks a CRD takes no policy, nor does one that finds a grace period running,
  // or a Namespace already terminating.
  const deaf = entry.deletionTimestamp
    ? entry.graceSeconds > 0 || isOf(entry, "namespaces")
    : isOf(entry, CRDS);
  if (deaf) return finalizerPolicy(entry) ?? "Background";
  const orphans = ORPHAN_BY_DEFAULT.includes(`${resource.apiVersion} ${resource.kind}`);
  return asked ?? finalizerPolicy(entry) ?? (orphans ? "Orphan" : "Background");
}

/** All that could depend on the target: what is in its namespace, or else in the whole cluster. */
async function candidates(survey: Survey, target: Entry): Promise<Found> {
  const kinds = (await survey.collectedKinds())
    .filter((kind) => kind.namespaced || !target.namespace);
  return await survey.scan(kinds, async (kind) => {
    const found = await survey.list(kind, target.namespace);
    if (!found.gaps[0]?.forbidden || !kind.namespaced || !isOf(target, "namespaces")) return found;
    // One who may not look into other namespaces may still see this one.
    const inside = await survey.list(kind, target.name);
    return inside.gaps.length ? inside : { items: inside.items, gaps: found.gaps };
  });
}

/** Adds what the collector ignores but a namespace takes with it, which is mostly Events. */
async function addUncollected(survey: Survey, { doomed }: Cascade): Promise<Unchecked[]> {
  const namespaces = indexBy(
    doomed.values(),
    ({ entry }) => isOf(entry, "namespaces") ? [entry.name] : [],
  );
  if (!namespaces.size) return [];
  const [only] = namespaces.size === 1 ? namespaces.keys() : [];
  const collected = new Set(await survey.collectedKinds());
  const kinds = (await survey.kinds()).filter((kind) => kind.namespaced && !collected.has(kind));
  const { items, gaps } = await survey.scan(kinds, (kind) => survey.list(kind, only));
  for (const entry of items.values()) {
    const parent = namespaces.get(entry.namespace!)?.[0].entry;
    if (parent) doomed.set(entry.uid, { entry, policy: "Background", parent });
  }
  return gaps;
}

/**
 * Lists what a delete of this object would take with it, and what it would orphan. It only reads.
 *
 * It follows owner references as the garbage collector does, and knows that a Namespace takes its
 * content, a CRD its objects and a Service its Endpoints. It assumes that each finalizer is removed
 * in the end, and cannot know what other controllers delete in response.
 */
export async function planDeletion(
  kube: Client,
  object: DeletionTarget,
  options: PlanOptions = {},
): Promise<DeletionPlan> {
  checkOptions("planDeletion", options, { propagationPolicy: DELETE_RULES.propagationPolicy });
  const survey = new Survey(kube, options.signal);
  const entry = (await readSubject(survey, object))?.entry;
  const asked = options.propagationPolicy;
  const plan: DeletionPlan = {
    deleted: [],
    orphaned: [],
    kept: [],
    warnings: [],
    unchecked: [],
    propagationPolicy: entry ? policyOf(entry, asked) : asked ?? "Background",
    parents: {},
  };
  if (!entry) return plan;

  const { items, gaps } = await candidates(survey, entry);
  const root = { entry, policy: plan.propagationPolicy };
  const result = await cascade(survey, root, items, entry.namespace);
  const eventGaps = await addUncollected(survey, result);

  for (const { entry, parent } of result.doomed.values()) {
    plan.deleted.push(refOf(entry));
    if (parent) plan.parents[entry.uid] = parent.uid;
    if (isOf(entry, "nodes")) {
      const message = `The pods on ${labelOf(entry)} would be deleted too, and are not listed`;
      result.warnings.push({ object: refOf(entry), message });
    }
  }
  for (const { entry, lost, keepers } of result.survivors) {
    const orphaner = lost.find(({ policy }) => policy === "Orphan");
    plan.parents[entry.uid] = (orphaner ?? lost[0]).entry.uid;
    const [why] = keepers.values();
    if (orphaner) plan.orphaned.push(refOf(entry));
    else plan.kept.push({ object: refOf(entry), message: `${labelOf(entry)} stays: ${why}` });
  }
  const data = await dataAtRisk(survey, [...result.doomed.values()].map(({ entry }) => entry));
  plan.warnings = [...data.warnings, ...result.warnings];
  const all = [await survey.brokenGroups(), gaps, result.gaps, eventGaps, data.gaps];
  plan.unchecked = [...new Set(all.flat())];
  return plan;
}
