import { KubeError } from "../base/errors.ts";
import { inParallel } from "../base/pool.ts";
import { after, backoff, onAbort, sleep } from "../base/time.ts";
import type { Answer } from "../client/attempt.ts";
import type { Config } from "../client/config.ts";
import { deleteAt } from "../client/delete.ts";
import { lookUp } from "../client/objects.ts";
import { isUncertain } from "../client/send.ts";
import { describeHold } from "../wire/deletion.ts";
import { hasCause, hasCode, isNotFound, WaitTimeoutError } from "../wire/errors.ts";
import { describe, type ObjectAddress } from "../wire/paths.ts";
import type { KubeObject } from "../wire/types.ts";
import { isBudgetRefusal, requestEviction } from "./evict_request.ts";

/** One pod on its way out. */
export interface Departure {
  address: ObjectAddress & { uid: string };
  /** Unset until the first answer. `"blocked"` is tried again; `"failed"` is not. */
  state?: "blocked" | "terminating" | "gone" | "failed";
  /** Why it is blocked, or has failed. */
  error?: KubeError;
  /** The answer that accepted the eviction. */
  answer?: Answer;
  last?: KubeObject;
}

/** How pods are sent away. */
export interface DepartureOptions {
  gracePeriodSeconds?: number;
  dryRun?: boolean;
  disableEviction?: boolean;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Whether a pod that is still there need not be waited for. */
  abandons?(departure: Departure): boolean;
  onChange?(departure: Departure): void;
}

const WIDTH = 8;
const MAX_POLL_MS = 1000;
/** kubectl's pause between two evictions of a pod. */
const MAX_RETRY_MS = 5000;

/** Whether an eviction may succeed later. A 500 is final: it says that two budgets cover the pod. */
function mayPass(error: unknown): boolean {
  return hasCode(error, 409, 429) || hasCause(error, "NamespaceTerminating") ||
    isUncertain(error) && !hasCode(error, 500);
}

function timeoutError({ address, state, error, last }: Departure, ms: number): KubeError {
  const hold = state === "terminating" && last?.metadata.deletionTimestamp
    ? describeHold(last, Date.now())
    : error?.message ?? `its eviction was ${state ? "accepted" : "not yet answered"}`;
  const message = `Waited ${ms} ms for ${describe(address)} to go: ${hold}`;
  return new WaitTimeoutError(message, { last, cause: error });
}

/** Looks at the pod, and then asks for its eviction if that is `due`. */
async function advance(
  config: Config,
  departure: Departure,
  due: boolean,
  { gracePeriodSeconds, dryRun, disableEviction, signal }: DepartureOptions,
): Promise<Departure["state"]> {
  const { address, state } = departure;
  // First, since the eviction of a successor would be charged to its budget before it is refused.
  const now = await lookUp(config, address, { signal });
  if (now?.metadata.uid !== address.uid) return "gone";
  departure.last = now;
  if (state === "terminating" || !due) return state;
  const options = { gracePeriodSeconds, dryRun, signal };
  try {
    departure.answer = disableEviction
      ? await deleteAt(config, address, options)
      : await requestEviction(config, address, options, (error) => {
        // The pause is ours to take, so that it holds up no other pod.
        if (isBudgetRefusal(error)) throw error;
      });
  } catch (error) {
    if (isNotFound(error)) return "gone";
    // A terminating namespace refuses every eviction, and deletes its pods itself.
    if (!hasCause(error, "NamespaceTerminating") || !now.metadata.deletionTimestamp) throw error;
  }
  return "terminating";
}

/**
 * Evicts the pods, again and again where a budget refuses, until each uid is gone or has failed.
 * Those that are left when the time is up fail with a `WaitTimeoutError`. A dry run asks once.
 */
export async function evictUntilGone(
  config: Config,
  departures: Departure[],
  options: DepartureOptions,
): Promise<void> {
  const { timeoutMs = 300_000, dryRun, abandons, onChange } = options;
  const pending = new Map(departures.map((departure) => [departure, { refusals: 0, dueAt: 0 }]));
  const controller = new AbortController();
  const { signal } = controller;
  const cancelTimer = after(timeoutMs, () => controller.abort());
  const forgetSignal = onAbort(options.signal, () => controller.abort());

  async function visit(departure: Departure): Promise<void> {
    const retry = pending.get(departure)!;
    const before = departure.state;
    let refused = false;
    try {
      const due = performance.now() >= retry.dueAt;
      departure.state = await advance(config, departure, due, { ...options, signal });
      if (departure.state !== "blocked") departure.error = undefined;
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      departure.error = error;
      if (before === "terminating" && (isUncertain(error) || mayPass(error))) return;
      refused = mayPass(error);
      departure.state = refused ? "blocked" : "failed";
      retry.dueAt = performance.now() + backoff(++retry.refusals, MAX_RETRY_MS);
    }
    if (refused || departure.state !== before) onChange?.(departure);
    const over = departure.state === "gone" || departure.state === "failed";
    if (over || dryRun || abandons?.(departure)) pending.delete(departure);
  }

  try {
    for (let round = 0; pending.size; round++) {
      if (round > 1) await sleep(backoff(round - 1, MAX_POLL_MS), signal);
      await inParallel(pending.keys(), WIDTH, visit);
    }
  } catch (error) {
    options.signal?.throwIfAborted();
    if (!signal.aborted || error !== signal.reason) throw error;
    for (const departure of pending.keys()) {
      departure.error = timeoutError(departure, timeoutMs);
      departure.state = "failed";
      onChange?.(departure);
    }
  } finally {
    cancelTimer();
    forgetSignal();
  }
}
