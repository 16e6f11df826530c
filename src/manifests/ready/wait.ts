// Waits until the applied objects are ready.
import { brand, hide, KubeError } from "../../base/errors.ts";
import { inParallel } from "../../base/pool.ts";
import { onAbort } from "../../base/time.ts";
import type { Client } from "../../client/mod.ts";
import type { Job } from "../../kinds/mod.ts";
import { isNotFound, WaitTimeoutError } from "../../wire/errors.ts";
import type { UnknownObject } from "../../wire/types.ts";
import type { Applied } from "../apply/one.ts";
import type { ApplyAllOptions } from "../apply/options.ts";
import { DEFAULT_TIMEOUT_MS } from "../limits.ts";
import { groupKindOf, label, refOf } from "../manifest.ts";
import { explain } from "./explain.ts";
import { readinessOf } from "./readiness.ts";
import { progressing, type Readiness } from "./status.ts";
import { isRunning, missedDeadline } from "./workloads.ts";

/** An object that `applyAll` waited for has failed, such as a Job, or a rollout past its deadline. */
export class ReadinessError extends KubeError {
  static {
    brand(this, "ReadinessError");
  }
  /** The object as it was when it failed. */
  declare readonly last: UnknownObject;

  /** `last` is not logged with the error. */
  constructor(message: string, about: { last: UnknownObject }) {
    super(message);
    hide(this, "last", about.last);
  }
}

/** How many objects a timeout's message explains. */
const MAX_EXPLAINED = 10;

/**
 * Whether a Deployment's missed deadline is that of the rollout before this apply. Its controller
 * leaves that condition until pods come or go, even once it has seen the new generation.
 */
function isEarlierFailure(object: UnknownObject, asApplied: UnknownObject): boolean {
  const [now, then] = [object, asApplied].map(missedDeadline);
  if (groupKindOf(object) !== "Deployment.apps" || !now || !then) return false;
  return now.message === then.message && now.lastUpdateTime === then.lastUpdateTime &&
    readinessOf(asApplied).state === "progressing";
}

function judge(object: UnknownObject, asApplied: UnknownObject, jobs: boolean): Readiness {
  const readiness = readinessOf(object);
  if (readiness.state === "failed" && isEarlierFailure(object, asApplied)) {
    return progressing(`it has made no progress since an earlier failure: ${readiness.message}`);
  }
  // A Job that runs counts as ready, but it may still fail.
  const isUnfinished = jobs && groupKindOf(object) === "Job.batch" && isRunning(object);
  return isUnfinished && readiness.state === "ready" ? progressing("it has not ended") : readiness;
}

/** The error for a Job that removes itself when it ends, and went before its end was seen. */
function removalError(last: UnknownObject): ReadinessError | undefined {
  const { spec } = last as Partial<Job>;
  if (groupKindOf(last) !== "Job.batch" || spec?.ttlSecondsAfterFinished === undefined) return;
  const message = `${label(refOf(last))} was removed before its result was seen. ` +
    "Raise its ttlSecondsAfterFinished";
  return new ReadinessError(message, { last });
}

/** Returns when each object has been ready, and leaves that form of it in `stored`. */
export async function waitUntilReady(
  kube: Client,
  applied: Applied[],
  { wait, timeoutMs: eachMs = DEFAULT_TIMEOUT_MS, signal }: ApplyAllOptions,
): Promise<void> {
  const { timeoutMs = eachMs, jobs = true } = typeof wait === "object" ? wait : {};
  const asApplied = new Map(applied.map((one) => [one, one.stored!]));
  const judged = (one: Applied): Readiness => judge(one.stored!, asApplied.get(one)!, jobs);
  const isIn = (state: Readiness["state"]) => (one: Applied): boolean =>
    judged(one).state === state;
  const explained = (one: Applied): Promise<string> =>
    explain(kube, one.stored!, judged(one).message, signal);

  // The first wait that ends badly ends all the others.
  const controller = new AbortController();
  const forgetSignal = onAbort(signal, () => controller.abort(signal!.reason));
  const awaited = applied.some(isIn("failed")) ? [] : applied.filter(isIn("progressing"));
  await inParallel(awaited, awaited.length, async (one) => {
    const { namespace } = one.stored!.metadata;
    const api = namespace ? kube.api(one.resource!, namespace) : kube.api(one.resource!);
    const isSettled = (object: UnknownObject): boolean => {
      one.stored = object;
      return !isIn("progressing")(one);
    };
    try {
      await api.waitUntil(one.stored!, isSettled, { timeoutMs, signal: controller.signal });
      if (isIn("failed")(one)) controller.abort();
    } catch (error) {
      controller.abort(isNotFound(error) ? removalError(one.stored!) ?? error : error);
    }
  });
  forgetSignal();
  signal?.throwIfAborted();

  const failure = applied.find(isIn("failed"));
  if (failure) {
    throw new ReadinessError(`Failed: ${await explained(failure)}`, { last: failure.stored! });
  }
  const late = applied.filter(isIn("progressing"));
  if (!late.length) return;
  const { reason } = controller.signal;
  if (!(reason instanceof WaitTimeoutError)) throw reason;
  const lines = await Promise.all(late.slice(0, MAX_EXPLAINED).map(explained));
  if (late.length > MAX_EXPLAINED) lines.push(`and ${late.length - MAX_EXPLAINED} more objects`);
  const message = `Waited ${timeoutMs} ms, and these are not ready:\n${lines.join("\n")}`;
  throw new WaitTimeoutError(message, { last: late[0].stored, cause: reason.cause });
}
