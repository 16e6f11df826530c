import type { State } from "../../state/state.ts";
import { ensure, type Loose, timestamp, withCondition, withMeta } from "../../values.ts";
import { isReady } from "../../verbs/evict.ts";
import {
  claim,
  hasEnded,
  isActive,
  isDeleted,
  isRunnable,
  leastUsefulFirst,
  makeOwned,
  MAX_PODS,
  podOf,
} from "./owned.ts";
import type { Duty } from "./reconciler.ts";
import { discard, saveStatus } from "./writes.ts";

const INDEX = "batch.kubernetes.io/job-completion-index";
const [FIRST_BACKOFF_MS, MAX_BACKOFF_MS] = [10_000, 600_000];
/** A Job that ended and went within the request that made it could never be waited for. */
const MIN_TTL_SECONDS = 2;

/** What a Job's pods have come to. It outlasts the pods. */
interface Tally {
  /** By uid, whether each pod that was seen has been counted. */
  counted: Map<string, boolean>;
  succeeded: number;
  failed: number;
  indexes: Set<number>;
  /** The failures since the last success, and when the next pod may start. */
  streak: number;
  retryAt: number;
}

type Ending = [sign: string, type: string, reason: string, message: string];

const indexOf = ({ metadata }: Loose): number => Number(metadata.annotations?.[INDEX]);
const isIndexed = ({ spec }: Loose): boolean => spec.completionMode === "Indexed";
const conditionOf = ({ status }: Loose, ...types: string[]): Loose | undefined =>
  status.conditions?.find((it: Loose) => types.includes(it.type) && it.status === "True");

/** Counts each pod once. One that is deleted while it runs has failed. */
function count(tally: Tally, pods: Loose[], now: number): void {
  const byUid = new Map(pods.map((pod) => [pod.metadata.uid, pod]));
  for (const uid of byUid.keys()) if (!tally.counted.has(uid)) tally.counted.set(uid, false);
  for (const [uid, isCounted] of tally.counted) {
    const pod = byUid.get(uid);
    if (isCounted || (pod && isActive(pod))) continue;
    tally.counted.set(uid, true);
    if (pod?.status.phase === "Succeeded" && !isDeleted(pod)) {
      tally.succeeded++;
      tally.indexes.add(indexOf(pod));
      tally.streak = tally.retryAt = 0;
    } else {
      tally.failed++;
      tally.retryAt = now + Math.min(FIRST_BACKOFF_MS * 2 ** tally.streak++, MAX_BACKOFF_MS);
    }
  }
}

function endingOf(
  { spec }: Loose,
  tally: Tally,
  active: Loose[],
  isLate: boolean,
): Ending | undefined {
  const restarts = active.flatMap((pod) => pod.status.containerStatuses ?? [])
    .reduce((total, it) => total + it.restartCount, 0);
  if (tally.failed > spec.backoffLimit || restarts >= Math.max(spec.backoffLimit, 1)) {
    return [
      "FailureTarget",
      "Failed",
      "BackoffLimitExceeded",
      "Job has reached the specified backoff limit",
    ];
  }
  if (isLate) {
    return [
      "FailureTarget",
      "Failed",
      "DeadlineExceeded",
      "Job was active longer than specified deadline",
    ];
  }
  if (tally.succeeded >= (spec.completions ?? 1) && !active.length) {
    return [
      "SuccessCriteriaMet",
      "Complete",
      "CompletionsReached",
      "Reached expected number of succeeded pods",
    ];
  }
}

function indexedPod(job: Loose, index: string): Loose {
  const pod = podOf(job, job.spec.template, { [INDEX]: index });
  const hostname = `${job.metadata.name}-${index}`;
  const variable = {
    name: "JOB_COMPLETION_INDEX",
    valueFrom: { fieldRef: { fieldPath: `metadata.labels['${INDEX}']` } },
  };
  const containers = pod.spec.containers.map((it: Loose) => ({
    ...it,
    env: [...it.env ?? [], variable],
  }));
  const annotations = { ...pod.metadata.annotations, [INDEX]: index };
  return {
    ...withMeta(pod, { generateName: `${hostname}-`, annotations }),
    spec: { ...pod.spec, hostname, containers },
  };
}

function scale(state: State, job: Loose, tally: Tally, active: Loose[]): void {
  const { completions, parallelism, suspend, template } = job.spec;
  // With no number of completions, one success means that no more pods start.
  const open = tally.succeeded ? active.length : parallelism;
  const left = completions === undefined ? open : Math.min(completions, MAX_PODS) - tally.succeeded;
  const wanted = suspend ? 0 : Math.max(Math.min(parallelism, left, MAX_PODS), 0);
  for (const pod of leastUsefulFirst(active).slice(0, Math.max(active.length - wanted, 0))) {
    tally.counted.set(pod.metadata.uid, true);
    discard(state, pod);
  }
  if (state.now < tally.retryAt) return;
  const taken = new Set([...tally.indexes, ...active.map(indexOf)]);
  for (let running = active.length, index = 0; running < wanted; running++, index++) {
    while (taken.has(index)) index++;
    const pod = isIndexed(job) ? indexedPod(job, String(index)) : podOf(job, template);
    if (makeOwned(state, job, pod)) return;
  }
}

/** Such as `0-2,4,5`. */
function ranges(indexes: Set<number>): string {
  return [...indexes].filter((it) => !indexes.has(it - 1)).sort((a, b) => a - b).map((first) => {
    let last = first;
    while (indexes.has(last + 1)) last++;
    return last === first ? first : [first, last].join(last - first > 1 ? "-" : ",");
  }).join();
}

function run(state: State, job: Loose, tally: Tally): number {
  const { now } = state;
  const { spec, status } = job;
  const pods = claim(state, job, "pods");
  count(tally, pods, now);
  let active = pods.filter(isActive);
  let { conditions } = status;
  const say = (type: string, holds: string, reason: string, message: string): void => {
    const condition = { type, status: holds, lastProbeTime: timestamp(now), reason, message };
    conditions = withCondition(conditions, condition, now);
  };
  const wasSuspended = !!conditionOf(job, "Suspended");
  if (spec.suspend && !wasSuspended) say("Suspended", "True", "JobSuspended", "Job suspended");
  if (!spec.suspend && wasSuspended) say("Suspended", "False", "JobResumed", "Job resumed");
  const starts = !spec.suspend && (wasSuspended || !status.startTime);
  const startTime = starts ? timestamp(now) : status.startTime;
  const deadline = spec.suspend
    ? Infinity
    : Date.parse(startTime) + Number(spec.activeDeadlineSeconds ?? Infinity) * 1000;

  const ending = endingOf(job, tally, active, deadline <= now);
  if (ending) {
    const [sign, type, ...why] = ending;
    for (const it of [sign, type]) say(it, "True", ...why);
    for (const pod of active) discard(state, pod);
    tally.failed += active.length;
    active = [];
  } else if (!isDeleted(job)) scale(state, job, tally, active);
  saveStatus(state, job, {
    conditions,
    startTime: startTime ?? (ending && timestamp(now)),
    completionTime: ending?.[1] === "Complete" ? timestamp(now) : undefined,
    active: active.length,
    succeeded: tally.succeeded,
    failed: tally.failed,
    terminating: ending ? 0 : pods.filter((pod) => isDeleted(pod) && !hasEnded(pod)).length,
    completedIndexes: isIndexed(job) ? ranges(tally.indexes) : undefined,
    uncountedTerminatedPods: {},
    ready: active.filter(isReady).length,
  });
  return Math.min(deadline, tally.retryAt > now ? tally.retryAt : Infinity);
}

/** Runs each Job to its end, and deletes it after its `ttlSecondsAfterFinished`. */
export function jobs(state: State): Duty {
  const tallies = new Map<string, Tally>();
  return {
    store: "jobs.batch",
    owns: ["pods"],
    forget: (uid) => tallies.delete(uid),
    sync(job) {
      const end = conditionOf(job, "Complete", "Failed");
      if (end) {
        const seconds = Math.max(job.spec.ttlSecondsAfterFinished ?? Infinity, MIN_TTL_SECONDS);
        const expiry = Date.parse(end.lastTransitionTime) + seconds * 1000;
        return expiry <= state.now ? discard(state, job) : expiry;
      }
      const isOurs =
        (job.spec?.managedBy ?? "kubernetes.io/job-controller") === "kubernetes.io/job-controller";
      if (!isRunnable(job) || !isOurs) return;
      const fresh = (): Tally => ({
        counted: new Map(),
        succeeded: 0,
        failed: 0,
        indexes: new Set(),
        streak: 0,
        retryAt: 0,
      });
      return run(state, job, ensure(tallies, job.metadata.uid, fresh));
    },
  };
}
