import { check, checkOptions, FUNCTION, POSITIVE } from "../base/check.ts";
import { after, onAbort } from "../base/time.ts";
import { describeProgress } from "../wire/conditions.ts";
import type { CommonDeleteOptions } from "../wire/delete_options.ts";
import { describeHold } from "../wire/deletion.ts";
import { ApiError, hasCode, ResponseError, WaitTimeoutError } from "../wire/errors.ts";
import { ifSame } from "../wire/gone.ts";
import { addressOf, describe, type ObjectAddress } from "../wire/paths.ts";
import type { KubeObject, Target } from "../wire/types.ts";
import { checked, PARTIAL, readOf, refusal } from "./objects.ts";
import { observe } from "./observe.ts";
import type { Handle } from "./send.ts";

/** What `waitUntil` and `waitUntilGone` take. */
export interface WaitOptions {
  /** The default is five minutes, whatever the client's `timeoutMs`. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** An object that a wait is for. */
export interface Awaited extends ObjectAddress {
  /** The object as it was last seen whole. */
  last?: KubeObject;
  /** The same, or its metadata if that was seen later. */
  seen?: KubeObject;
}

/** What a wait is for. */
interface Goal {
  /** Ends the sentence "Waited for X to". */
  words: "go" | "pass the test";
  /** Told of the awaited object, or that it is not there. */
  isReached(now: KubeObject | undefined): boolean | Promise<boolean>;
  /** Whether the kind is known to have been served. */
  wasServed?: boolean;
}

/** Time enough to list the whole objects before a wait runs out. */
const MIN_WHOLE_MS = 5000;

function timeoutError(pending: Set<Awaited>, { words }: Goal, ms: number, cause?: Error): Error {
  // A refusal that was still being retried says more than the time does.
  if (hasCode(cause, 401, 403, 404)) return cause;
  const [first] = pending;
  const { last, seen = last } = first;
  let state = "it has not been seen";
  if (seen) {
    const isLeaving = words === "go" || seen.metadata.deletionTimestamp;
    state = isLeaving ? describeHold(seen, Date.now()) : describeProgress(seen);
  }
  const others = pending.size > 1 ? ` (and ${pending.size - 1} more)` : "";
  const message = `Waited ${ms} ms for ${describe(first)}${others} to ${words}: ${state}`;
  return new WaitTimeoutError(cause ? `${message}. ${cause.message}` : message, {
    last: last ?? seen,
    cause,
  });
}

/** Waits until each object has reached the goal, against one clock. */
async function wait(
  handle: Handle,
  awaited: Awaited[],
  goal: Goal,
  { timeoutMs = 300_000, signal: callersSignal }: WaitOptions,
): Promise<void> {
  const pending = new Set(awaited);
  const controller = new AbortController();
  const { signal } = controller;
  let cause: Error | undefined;
  // Metadata shows that an object has gone. But the error of a wait that runs out holds the whole
  // object, so the second half of a wait needs that.
  const metadataMs = Math.min(timeoutMs / 2, timeoutMs - MIN_WHOLE_MS);
  const metadataUntil = goal.words === "go" ? performance.now() + metadataMs : -Infinity;

  async function waitFor(one: Awaited): Promise<void> {
    const wasServed = goal.wasServed || !!one.uid;
    const onTrouble = (error?: Error): void => void (cause = error);
    const isInBulk = awaited.length > 1;
    const observer = { signal, onTrouble, wasServed, isInBulk, metadataUntil };
    for await (const now of observe(handle, one, observer)) {
      signal.throwIfAborted();
      cause = undefined;
      // A wait by name holds for the first object that it sees.
      one.uid ??= now?.metadata.uid;
      const same = ifSame(now, one.uid);
      one.seen = same ?? one.seen;
      if (same && !PARTIAL.has(same)) one.last = same;
      if (await goal.isReached(same)) break;
    }
    pending.delete(one);
  }

  const cancelTimer = after(timeoutMs, () => {
    if (pending.size) controller.abort(timeoutError(pending, goal, timeoutMs, cause));
  });
  const forgetSignal = onAbort(callersSignal, () => controller.abort(callersSignal!.reason));
  try {
    // A race, since the caller's test may never answer.
    await new Promise((resolve, reject) => {
      onAbort(signal, () => reject(signal.reason));
      Promise.all(awaited.map(waitFor)).then(resolve, reject);
    });
  } finally {
    cancelTimer();
    forgetSignal();
    controller.abort();
  }
}

const GONE: Goal = { words: "go", isReached: (now) => !now };

/** The `wait` option of a delete. */
export async function waitForDeleted(
  handle: Handle,
  awaited: Awaited[],
  options: CommonDeleteOptions,
): Promise<void> {
  const timeoutMs = typeof options.wait === "object" ? options.wait.timeoutMs : undefined;
  try {
    await wait(handle, awaited, { ...GONE, wasServed: true }, {
      timeoutMs,
      signal: options.signal,
    });
  } catch (error) {
    // A new error, since waits that shared a watch share its error.
    const message = `${(error as Error)?.message}. The delete was accepted`;
    if (error instanceof ResponseError) {
      throw new ResponseError(message, { ...error, body: error.body, accepted: true });
    }
    if (!(error instanceof ApiError)) throw error;
    const { response, warnings, withheld } = error;
    throw new ApiError(message, { ...error, response, warnings, withheld });
  }
}

/** Returns when the object is gone, or another has its name. */
export async function waitUntilGone(
  handle: Handle,
  target: Target,
  options: WaitOptions = {},
): Promise<void> {
  checkOptions("waitUntilGone", options, { timeoutMs: POSITIVE });
  await wait(handle, [addressOf(handle.scope, target)], GONE, options);
}

/** Gives the object once it passes `test`. If it goes first, the error is a NotFound. */
export async function waitUntil<T extends KubeObject>(
  handle: Handle<T>,
  target: Target,
  test: (object: T) => unknown,
  options: WaitOptions = {},
): Promise<T> {
  check("waitUntil: the test", test, FUNCTION);
  checkOptions("waitUntil", options, { timeoutMs: POSITIVE });
  const awaited: Awaited = addressOf(handle.scope, target);
  const sent = readOf(handle.config, awaited);
  let tested: T | undefined;
  async function isReached(now: KubeObject | undefined): Promise<boolean> {
    if (!now && awaited.uid) {
      throw refusal(sent, 404, "NotFound", "it was deleted before it passed the test");
    }
    tested = now && await checked<T>(sent, now);
    return !!tested && !!await test(tested);
  }
  await wait(handle, [awaited], { words: "pass the test", isReached }, options);
  return tested!;
}
