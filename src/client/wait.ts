import { check, checkOptions, FUNCTION, POSITIVE } from "../base/check.ts";
import { after, onAbort } from "../base/time.ts";
import type { CommonDeleteOptions } from "../wire/delete_options.ts";
import { describeHold } from "../wire/deletion.ts";
import { ApiError, hasCode, isNotFound, WaitTimeoutError } from "../wire/errors.ts";
import { addressOf, describe, keyOf } from "../wire/paths.ts";
import { groupOf, mayBeCustom } from "../wire/resource.ts";
import type { KubeObject, Target } from "../wire/types.ts";
import { checked, readOf, refusal } from "./objects.ts";
import { type Awaited, type Judge, observe } from "./observe.ts";
import { request } from "./request.ts";
import type { Handle } from "./send.ts";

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
    // A race, since the caller's test may never answer.
    await new Promise((resolve, reject) => {
      onAbort(controller.signal, () => reject(controller.signal.reason));
      observe(handle, pending, (one, now) => {
        cause = undefined;
        // A wait by name holds for the first object that it sees.
        one.uid ??= now?.metadata.uid;
        const same = now?.metadata.uid === one.uid ? now : undefined;
        one.last = same ?? one.last;
        return judge(one, same);
      }, { signal: controller.signal, onRetry: (error) => cause = error }).then(resolve, reject);
    });
  } finally {
    cancelTimer();
    forgetSignal();
  }
}

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** `served` says that the resource is known to have existed, so a 404 may be its CRD's removal. */
async function waitForAllGone(
  handle: Handle,
  awaited: Awaited[],
  options: WaitOptions,
  served: boolean,
): Promise<void> {
  try {
    await wait(handle, awaited, "go", (_, now) => !now, options);
  } catch (error) {
    const { resource } = handle.scope;
    if (!hasCode(error, 404) || !mayBeCustom(resource) || !(served || awaited[0].uid)) throw error;
    // A proxy answers 404 too, and so does a version that is no longer served.
    const path = `${CRDS}/${resource.plural}.${groupOf(resource.apiVersion)}`;
    const { signal } = options;
    const crd = await request(handle.config, path, { signal }).then((r) => r.text(), (e) => e);
    signal?.throwIfAborted();
    if (!isNotFound(crd) && !hasCode(crd, 403)) throw error;
  }
}

/** The `wait` option of a delete. */
export function waitForDeleted(
  handle: Handle,
  awaited: Awaited[],
  { wait, signal }: CommonDeleteOptions,
): Promise<void> {
  return waitForAllGone(handle, awaited, { ...wait as WaitOptions, signal }, true).catch(
    (error) => {
      if (error instanceof ApiError) error.message += ". The delete was accepted";
      throw error;
    },
  );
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
