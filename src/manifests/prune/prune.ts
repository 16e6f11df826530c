// Deletes the members that a set no longer has.
import type { KubeError } from "../../base/errors.ts";
import type { Client } from "../../client/mod.ts";
import type { UnknownObject } from "../../wire/types.ts";
import type { Applied } from "../apply/one.ts";
import { type ApplyAllOptions, GUARDED_KINDS, type PruneProgress } from "../apply/options.ts";
import { DEFAULT_TIMEOUT_MS } from "../limits.ts";
import { groupKindOf, identityOf, label, refOf } from "../manifest.ts";
import { roleOf } from "../roles.ts";
import {
  type DeleteProgress,
  isIn,
  type Removal,
  type Run,
  waitForRemovals,
} from "../teardown/removal.ts";
import { type Existing, skip, spareHolders, spareKept } from "../teardown/spare.ts";
import { tearDown } from "../teardown/teardown.ts";
import { ADOPTED, findMembers, isSetBy, type Member } from "./members.ts";
import type { ApplySet } from "./record.ts";

/** Why a member that the set has lost is not deleted, if so. */
function reasonToKeep(
  object: UnknownObject,
  set: ApplySet,
  allow: readonly string[],
): string | undefined {
  const { kind, metadata: { annotations, ownerReferences } } = object;
  if (roleOf(object) !== "custom" && GUARDED_KINDS.includes(kind) && !allow.includes(kind)) {
    return `A ${kind} is pruned only if prune.allow lists "${kind}"`;
  }
  if (annotations?.[ADOPTED] && !allow.includes("adopted")) {
    return 'It existed before the set did, and is pruned only if prune.allow lists "adopted"';
  }
  const controller = ownerReferences?.find(({ controller }) => controller);
  if (controller && !isSetBy(set, object, "ownerReferences")) {
    return `${label(controller)} has taken it over`;
  }
}

/** The members that are not among the applied objects, in any version or group. */
function droppedOf(members: Member[], applied: Applied[]): (Removal & Member)[] {
  const uids = new Set(applied.map(({ stored }) => stored?.metadata.uid));
  const identities = new Set(applied.map(({ manifest }) => identityOf(refOf(manifest))));
  return members
    .filter(({ object }) => !uids.has(object.metadata.uid))
    .filter(({ object }) => !identities.has(identityOf(refOf(object))))
    .map(({ resource, object }) => (
      { ref: refOf(object), role: roleOf(object), uid: object.metadata.uid, resource, object }
    ));
}

/** What must not go with a namespace, a CRD or an owner: the applied objects, and the record. */
function inUse(set: ApplySet, applied: Applied[]): Existing[] {
  const { apiVersion, kind, namespace, name } = set.ref;
  const record = { ref: set.ref, object: { apiVersion, kind, metadata: { namespace, name } } };
  const objects = applied.map(({ manifest, stored, resource }) => (
    { ref: refOf(manifest), resource, object: stored ?? manifest }
  ));
  return [...objects, record];
}

function progressOf(outcome: DeleteProgress): PruneProgress | undefined {
  const { state, message, error: _error, ...ref } = outcome;
  if (state === "failed" || state === "absent") return undefined;
  return state === "skipped"
    ? { ...ref, state: "kept", change: "none", message }
    : { ...ref, state: "pruned", change: "prune" };
}

/** Prunes a set whose objects have all been applied. After a failure, its record stays as wide. */
export async function prune(
  kube: Client,
  set: ApplySet,
  applied: Applied[],
  { prune: choices, dryRun, wait, timeoutMs, onProgress, signal }: ApplyAllOptions,
): Promise<PruneProgress[]> {
  const { allow = [], keep } = choices!;
  const resources = applied.flatMap(({ resource }) => resource ?? []);
  const { members, unserved } = await findMembers(kube, set, resources, signal);
  const dropped = droppedOf(members, applied);

  const told = new Map<string, PruneProgress>();
  const waitMs = typeof wait === "object" ? wait.timeoutMs : undefined;
  const run: Run = {
    kube,
    options: { propagationPolicy: "Background", dryRun, signal },
    timeoutMs: timeoutMs ?? waitMs ?? DEFAULT_TIMEOUT_MS,
    onProgress(outcome) {
      const progress = progressOf(outcome);
      if (!progress || told.has(identityOf(progress))) return;
      told.set(identityOf(progress), progress);
      onProgress?.(progress);
    },
  };
  for (const removal of dropped) {
    const reason = reasonToKeep(removal.object, set, allow);
    if (reason) skip(run, removal, reason);
  }
  const removals: Removal[] = [...dropped];
  spareHolders(run, removals, [...inUse(set, applied), ...dropped.filter((one) => one.outcome)]);
  if (keep) await spareKept(run, removals, keep);
  await tearDown(run, removals);
  if (wait) await waitForRemovals({ ...run, timeoutMs: waitMs ?? run.timeoutMs }, removals);

  const failed = removals.find((removal) => isIn(removal, "failed"));
  if (failed) throw withContext(failed.outcome!.error!, failed);
  // What is kept or terminating stays on record, so that the next run finds it again.
  const left = [
    ...applied.map(({ manifest }) => refOf(manifest)),
    ...dropped.filter((removal) => !isIn(removal, "gone", "absent")).map(({ ref }) => ref),
  ];
  await set.narrow({
    kinds: new Set([...left.map(groupKindOf), ...unserved]),
    namespaces: unserved.length
      ? set.reach.namespaces
      : new Set(left.flatMap(({ namespace }) => namespace ?? [])),
  });
  return [...told.values()];
}

function withContext(error: KubeError, { ref }: Removal): KubeError {
  error.message = `Every object was applied, but ${label(ref)} was not pruned: ${error.message}`;
  return error;
}
