import { check, checkOptions, FUNCTION, POSITIVE, type Rule, SIZE } from "../base/check.ts";
import { isRecord } from "../base/json.ts";
import { backoff, onAbort } from "../base/time.ts";
import type { Api } from "../client/mod.ts";
import { keyOf } from "../wire/paths.ts";
import { groupOf, type Resource } from "../wire/resource.ts";
import { encodeSelectors, SELECTOR_RULES, type Selectors } from "../wire/selectors.ts";
import type { KubeObject } from "../wire/types.ts";
import { isAbortOf, reporter } from "./failures.ts";
import { createInformer, HANDLE, INFORMER_RULES, type InformerOptions } from "./informer.ts";
import { WorkQueue } from "./work_queue.ts";

/** What a reconcile gives: nothing, or when to run again even if nothing changes. */
export type ReconcileResult = void | undefined | { requeueAfterMs?: number };

/** An owned kind, of which only the selected objects are watched. */
export interface OwnedKind extends Selectors {
  /** The handle of the kind. */
  api: Api;
}

/** What {@link runController} takes. */
export interface ControllerOptions<T> extends Omit<InformerOptions<T>, "indexes"> {
  /** Makes the cluster match one object. It gets its own copy, and must be safe to repeat. */
  reconcile: (
    object: T,
    context: { signal: AbortSignal },
  ) => ReconcileResult | Promise<ReconcileResult>;
  /** A change to one of these wakes the objects that its `ownerReferences` name. */
  owns?: readonly (Api | OwnedKind)[];
  /** How many objects are reconciled at once. The default is 8. */
  concurrency?: number;
  /** The longest pause after a failure. The default is five minutes. */
  maxBackoffMs?: number;
}

const RULES: Record<string, Rule> = {
  ...INFORMER_RULES,
  reconcile: FUNCTION,
  owns: ["a list of handles", Array.isArray],
  concurrency: SIZE,
  maxBackoffMs: POSITIVE,
};

const DELAY: Rule = ["a number, 0 or more", (ms) => typeof ms === "number" && ms >= 0];

function checkOwned(owned: Api | OwnedKind): OwnedKind {
  const source = (isRecord(owned) && "api" in owned ? owned : { api: owned }) as OwnedKind;
  check("runController: an item of owns", source.api, HANDLE);
  checkOptions("runController: owns", source, { ...SELECTOR_RULES, api: HANDLE });
  return { api: source.api, ...encodeSelectors(source) };
}

function requeueDelay(result: unknown): number | undefined {
  // Any other value may be the chance result of an arrow function, but a misspelling is not.
  if (!isRecord(result) || !Object.keys(result).some((key) => /^requeue/i.test(key))) return;
  checkOptions("The result of reconcile", result, { requeueAfterMs: DELAY });
  return result.requeueAfterMs as number | undefined;
}

/** The keys of an object's owners of this kind, in any version of it. */
function ownerKeys(resource: Resource, child: KubeObject | undefined): string[] {
  const namespace = resource.namespaced ? child?.metadata.namespace : undefined;
  // By name and not by uid: a successor may be waiting for its predecessor's child to go.
  return (child?.metadata.ownerReferences ?? [])
    .filter(({ kind, apiVersion }) =>
      kind === resource.kind && groupOf(apiVersion) === groupOf(resource.apiVersion)
    )
    .map(({ name }) => keyOf({ namespace, name }));
}

/**
 * Calls `reconcile` for each object that exists, and again whenever it changes, until `signal`
 * aborts. An object that is gone is not reconciled: use `withFinalizer` to act on a deletion.
 *
 * Guarantees:
 * - Nothing is reconciled before every watch, the owned kinds' too, has its first list.
 * - One name has one reconcile at a time, and at most `concurrency` run in all.
 * - Every change is followed by a reconcile that sees it or a later state. Changes that come while
 *   one waits or runs are merged into a single one.
 * - A reconcile that throws is reported and repeated, after a pause of its object's own that
 *   doubles from about 200 ms and is reset by a success. A change ends the pause.
 * - `{ requeueAfterMs }` runs it again after that long. If a change comes first, the result of that
 *   reconcile replaces it.
 * - A change to an owned object, its deletion included, wakes its owners and those it just lost.
 * - An object that fails the schema is reported, and is not reconciled until it is valid again.
 * - On abort, no more reconciles start, the signals of the running ones abort, and the promise
 *   resolves when they have all ended. It rejects only if a first list is refused.
 *
 * @example
 * ```ts
 * import { ConfigMap } from "@kubefetch/client/kinds";
 * import { connect } from "@kubefetch/client/kubeconfig";
 * import { runController } from "@kubefetch/client/runtime";
 *
 * await runController((await connect()).api(ConfigMap), {
 *   signal: AbortSignal.timeout(60_000),
 *   reconcile: (map) => console.log(map.metadata.name, map.data),
 * });
 * ```
 */
export async function runController<T extends KubeObject>(
  api: Api<T>,
  options: ControllerOptions<T>,
): Promise<void> {
  check("runController: the first argument", api, HANDLE);
  checkOptions("runController", options, RULES);
  check("runController: reconcile", options.reconcile, FUNCTION);
  const { reconcile, signal, concurrency = 8, maxBackoffMs = 300_000 } = options;
  const owned = (options.owns ?? []).map(checkOwned);
  const selectors = encodeSelectors(options);
  const onError = reporter(options.onError);
  const { onInvalid = onError } = options;
  if (signal?.aborted) return;

  // Not the informer's cache, which keeps the outdated last form of an object that turned invalid.
  const tracked = new Map<string, { object: T; failures: number }>();
  let ready = false;

  const queue = new WorkQueue(concurrency, async (key, signal) => {
    const state = tracked.get(key);
    if (!state) return undefined;
    const { object } = state;
    try {
      const delayMs = requeueDelay(await reconcile(structuredClone(object), { signal }));
      state.failures = 0;
      return delayMs;
    } catch (error) {
      if (!isAbortOf(signal, error)) onError(error, object);
      return backoff(++state.failures, maxBackoffMs);
    }
  });
  const wake = (key: string): void => void (ready && queue.add(key));
  const wakeOwners = (...forms: (KubeObject | undefined)[]): void =>
    new Set(forms.flatMap((child) => ownerKeys(api.resource, child))).forEach(wake);

  const main = createInformer(api, {
    ...selectors,
    onError,
    onInvalid(error, object) {
      tracked.delete(keyOf(object.metadata));
      return onInvalid(error, object);
    },
  });
  main.subscribe(({ type, object }) => {
    const key = keyOf(object.metadata);
    if (type === "DELETED") tracked.delete(key);
    else tracked.set(key, Object.assign(tracked.get(key) ?? { failures: 0 }, { object }));
    // After a deletion too, which drops its timer.
    wake(key);
  });
  const children = owned.map(({ api, ...selectors }) => {
    const informer = createInformer(api, {
      ...selectors,
      onError,
      onInvalid(error, object) {
        wakeOwners(object);
        return onInvalid(error, object);
      },
    });
    informer.subscribe(({ object, previous }) => wakeOwners(object, previous));
    return informer;
  });

  const informers = [main, ...children];
  const stop = (): Promise<unknown> =>
    Promise.all([queue.stop(signal?.reason), ...informers.map((informer) => informer.stop())]);
  let forgetSignal!: () => void;
  const stopped = new Promise((resolve) => forgetSignal = onAbort(signal, () => resolve(stop())));
  try {
    await Promise.all(informers.map(({ synced }) => synced));
    ready = true;
    for (const key of tracked.keys()) wake(key);
    await stopped;
  } catch (error) {
    await stop();
    if (!signal?.aborted) throw error;
  } finally {
    forgetSignal();
  }
}
