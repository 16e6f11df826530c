import { type Loose, timestamp } from "../../values.ts";
import { availableOf, limitsOf, sum, wantedOf } from "./rollout.ts";

const NO_DEADLINE = 2 ** 31 - 1;
const DONE = "NewReplicaSetAvailable";

/** A Deployment's ReplicaSets. `current` is the one with its template. */
export interface Sets {
  all: Loose[];
  current?: Loose;
  /** `current` has just been made. */
  isNew?: boolean;
}

type Said = [status: string, reason: string, message: string];

const progressOf = ({ conditions }: Loose): Loose | undefined =>
  conditions?.find((it: Loose) => it.type === "Progressing");

/** When a rollout that makes no more progress has failed. */
export function deadlineOf({ spec }: Loose, status: Loose): number {
  const progress = progressOf(status);
  if (!progress || spec.paused || progress.reason === DONE) return Infinity;
  // The condition's time has lost its fraction of a second.
  return Date.parse(progress.lastUpdateTime) + (spec.progressDeadlineSeconds + 1) * 1000;
}

export function isComplete({ spec }: Loose, status: Loose): boolean {
  return [status.replicas, status.updatedReplicas, status.availableReplicas].every((it) =>
    it === spec.replicas
  );
}

function hasProgressed(was: Loose, now: Loose): boolean {
  const outdated = ({ replicas = 0, updatedReplicas = 0 }: Loose): number =>
    replicas - updatedReplicas;
  return outdated(now) < outdated(was) ||
    ["updatedReplicas", "readyReplicas", "availableReplicas"].some((key) =>
      now[key] > (was[key] ?? 0)
    );
}

/** What the Progressing condition should say, if there is any news. */
function newsOf(
  deployment: Loose,
  { current, isNew }: Sets,
  counts: Loose,
  now: number,
): Said | undefined {
  const { spec, status } = deployment;
  const reason = progressOf(status)?.reason;
  if (spec.paused) {
    return reason === "ProgressDeadlineExceeded"
      ? undefined
      : ["Unknown", "DeploymentPaused", "Deployment is paused"];
  }
  if (reason === "DeploymentPaused") {
    return ["Unknown", "DeploymentResumed", "Deployment is resumed"];
  }
  const name = current?.metadata.name;
  if (isNew) return ["True", "NewReplicaSetCreated", `Created new replica set "${name}"`];
  if (current && !reason) return ["True", "FoundNewReplicaSet", `Found new replica set "${name}"`];
  if (reason === DONE && counts.replicas === counts.updatedReplicas) return undefined;
  const subject = current ? `ReplicaSet "${name}"` : `Deployment "${deployment.metadata.name}"`;
  if (isComplete(deployment, counts)) {
    return ["True", DONE, `${subject} has successfully progressed.`];
  }
  if (hasProgressed(status, counts)) {
    return ["True", "ReplicaSetUpdated", `${subject} is progressing.`];
  }
  if (deadlineOf(deployment, status) <= now) {
    return ["False", "ProgressDeadlineExceeded", `${subject} has timed out progressing.`];
  }
}

/** The status that a Deployment's sets add up to. */
export function deploymentStatus(deployment: Loose, sets: Sets, now: number): Loose {
  const { all, current } = sets;
  const availableReplicas = sum(all, availableOf);
  const counts = {
    replicas: sum(all, (set) => set.status.replicas),
    updatedReplicas: current?.status.replicas ?? 0,
    readyReplicas: sum(all, (set) => set.status.readyReplicas),
    availableReplicas,
    unavailableReplicas: Math.max(sum(all, wantedOf) - availableReplicas, 0),
  };
  let conditions: Loose[] = deployment.status.conditions ?? [];
  function say(type: string, said?: Said): void {
    const old = conditions.find((it) => it.type === type);
    const others = conditions.filter((it) => it !== old);
    if (!said) return void (conditions = others);
    const [status, reason, message] = said;
    const restartsDeadline = reason === "ReplicaSetUpdated" || reason === "NewReplicaSetCreated";
    if (old?.status === status && old.reason === reason && !restartsDeadline) return;
    const lastUpdateTime = timestamp(now);
    const lastTransitionTime = old?.status === status ? old.lastTransitionTime : lastUpdateTime;
    conditions = [...others, { type, status, lastUpdateTime, lastTransitionTime, reason, message }];
  }

  const isAvailable =
    availableReplicas >= deployment.spec.replicas - limitsOf(deployment).unavailable;
  say(
    "Available",
    isAvailable
      ? ["True", "MinimumReplicasAvailable", "Deployment has minimum availability."]
      : ["False", "MinimumReplicasUnavailable", "Deployment does not have minimum availability."],
  );
  const news = newsOf(deployment, sets, counts, now);
  if (deployment.spec.progressDeadlineSeconds === NO_DEADLINE) say("Progressing");
  else if (news) say("Progressing", news);
  const failure = all.flatMap((set) => set.status.conditions ?? []).find((it) =>
    it.type === "ReplicaFailure"
  );
  say("ReplicaFailure", failure && ["True", failure.reason, failure.message]);
  const { collisionCount } = deployment.status;
  return {
    observedGeneration: deployment.metadata.generation,
    ...counts,
    conditions,
    collisionCount,
  };
}
