import { check, checkOptions, FUNCTION, POSITIVE } from "../wire/check.ts";
import type { CommonDeleteOptions } from "../wire/delete_options.ts";
import { describeHold } from "../wire/deletion.ts";
import { hasCode, WaitTimeoutError } from "../wire/errors.ts";
import { addressOf, describe, keyOf } from "../wire/paths.ts";
import type { KubeObject, Target } from "../wire/types.ts";
import { checked, readOf, refusal } from "./objects.ts";
import { type Awaited, type Judge, observe } from "./observe.ts";
import type { Handle } from "./send.ts";
import { after, onAbort } from "./time.ts";

/** What `waitUntil` and `waitUntilGone` take. */
export interface WaitOptions {
  /** The default is five minutes, whatever the client's `timeoutMs`. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** Runs a wait against the clock. `goal` ends the sentence "waiting for X to". */
async function wait(
  handle: Handle,
  awaited: Awaited[],
  goal: string,
  judge: Judge,
  { timeoutMs = 300_000, signal }: WaitOptions,
): Promise<void> {
  const pending = new Map(awaited.map((one) => [keyOf(one), one]));
  const controller = new AbortController();
  let cause: Error | undefined;
  const cancelTimer = after(timeoutMs, () => {
    const [first] = pending.values();
    if (!first) return;
    const { last } = first;
    const state = !last
      ? "it has not been seen"
      : goal === "go" || last.metadata.deletionTimestamp
      ? describeHold(last, Date.now())
      : "it has not passed";
    const others = pending.size > 1 ? ` (and ${pending.size - 1} more)` : "";
    const message = `Waited ${timeoutMs} ms for ${describe(first)}${others} to ${goal}: ${state}` +
      (cause ? `. ${cause.message}` : "");
    controller.abort(new WaitTimeoutError(message, { last, cause }));
  });
  const forgetSignal = onAbort(signal, () => controller.abort(signal!.reason));
  try {
    await observe(handle, pending, (one, now) => {
      cause = undefined;
      // A wait by name holds for the first object that it sees.
      one.uid ??= now?.metadata.uid;
      const same = now?.metadata.uid === one.uid ? now : undefined;
      one.last = same ?? one.last;
      return judge(one, same);
    }, { signal: controller.signal, onRetry: (error) => cause = error });
  } finally {
    cancelTimer();
    forgetSignal();
  }
}

/** `served` says that the resource is known to have existed, so a 404 is the removal of its CRD. */
async function waitForAllGone(
  handle: Handle,
  awaited: Awaited[],
  options: WaitOptions,
  served: boolean,
): Promise<void> {
  try {
    await wait(handle, awaited, "go", (_, now) => !now, options);
  } catch (error) {
    if (!hasCode(error, 404) || !(served || awaited[0].uid)) throw error;
  }
}

/** The `wait` option of a delete. */
export function waitForDeleted(
  handle: Handle,
  awaited: Awaited[],
  { wait, signal }: CommonDeleteOptions,
): Promise<void> {
  return waitForAllGone(handle, awaited, { ...wait as WaitOptions, signal }, true);
}

/** Returns when the object is gone, or another has its name. */
export async function waitUntilGone(
  handle: Handle,
  target: Target,
  options: WaitOptions = {},
): Promise<void> {
  checkOptions("waitUntilGone", options, { timeoutMs: POSITIVE });
  await waitForAllGone(handle, [addressOf(handle.scope, target)], options, false);
}

/** Gives the object once it passes `test`. If it goes first, the error is a NotFound. */
export async function waitUntil(
  handle: Handle,
  target: Target,
  test: (object: KubeObject) => unknown,
  options: WaitOptions = {},
): Promise<KubeObject> {
  check("waitUntil: the test", test, FUNCTION);
  checkOptions("waitUntil", options, { timeoutMs: POSITIVE });
  const awaited: Awaited = addressOf(handle.scope, target);
  const sent = readOf(handle.config, awaited);
  await wait(handle, [awaited], "pass the test", async ({ uid }, now) => {
    if (!now && uid) {
      throw refusal(sent, 404, "NotFound", "it was deleted before it passed the test");
    }
    return !!now && !!await test(await checked(sent, now));
  }, options);
  return awaited.last!;
}
