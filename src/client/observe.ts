import { type KubeError } from "../base/errors.ts";
import { inParallel } from "../base/pool.ts";
import { backoff, sleep } from "../base/time.ts";
import { hasCode } from "../wire/errors.ts";
import { keyOf, type ObjectAddress } from "../wire/paths.ts";
import { selectName } from "../wire/selectors.ts";
import type { KubeObject } from "../wire/types.ts";
import { lookUp } from "./objects.ts";
import { type Handle, isUncertain } from "./send.ts";
import { watch } from "./watch.ts";

/** An object that a wait is for. */
export interface Awaited extends ObjectAddress {
  last?: KubeObject;
}

/** Told what has an awaited name now, if anything. It answers whether that one's wait is over. */
export type Judge = (awaited: Awaited, now: KubeObject | undefined) => boolean | Promise<boolean>;

/** How a wait is stopped, and told of the failures that it rides out. */
export interface Observer {
  signal: AbortSignal;
  onRetry(error: KubeError): void;
}

const MAX_POLL_MS = 2000;
const POLL_WIDTH = 8;

async function byWatch(
  { config, scope }: Handle,
  pending: Map<string, Awaited>,
  judge: Judge,
  observer: Observer,
): Promise<void> {
  const [first] = pending.values();
  const one = pending.size === 1;
  // No label selector: an object that loses its label would look deleted. No schema either.
  const resource = { ...scope.resource, schema: undefined };
  const handle = { config, scope: { resource, namespace: (one ? first : scope).namespace } };
  const unseen = new Set(pending.keys());
  const tell = async (key: string, now?: KubeObject): Promise<void> => {
    const awaited = pending.get(key);
    unseen.delete(key);
    if (awaited && await judge(awaited, now)) pending.delete(key);
    // Thrown, since that ends the watch from inside `onSync` too.
    if (!pending.size) throw pending;
  };
  const onSync = async (): Promise<void> => {
    for (const key of unseen) await tell(key);
  };
  const fieldSelector = one ? selectName(first.name) : undefined;
  for await (const { type, object } of watch(handle, { ...observer, fieldSelector, onSync })) {
    await tell(keyOf(object.metadata), type === "DELETED" ? undefined : object);
  }
}

async function byPolling(
  { config }: Handle,
  pending: Map<string, Awaited>,
  judge: Judge,
  observer: Observer,
): Promise<void> {
  for (let round = 1;; round++) {
    await inParallel(pending, POLL_WIDTH, async ([key, awaited]) => {
      const now = await lookUp(config, awaited, observer).catch((error) => {
        if (!isUncertain(error) && !hasCode(error, 429)) throw error;
        observer.onRetry(error);
        return null;
      });
      if (now !== null && await judge(awaited, now)) pending.delete(key);
    });
    if (!pending.size) return;
    await sleep(backoff(round, MAX_POLL_MS), observer.signal);
  }
}

/**
 * Shows `judge` each state of the pending objects, and returns when none is left. It uses one
 * watch, or polls where that is not allowed.
 */
export async function observe(
  handle: Handle,
  pending: Map<string, Awaited>,
  judge: Judge,
  observer: Observer,
): Promise<void> {
  if (!pending.size) return;
  try {
    await byWatch(handle, pending, judge, observer);
  } catch (error) {
    if (!pending.size) return;
    if (!hasCode(error, 403, 405)) throw error;
    await byPolling(handle, pending, judge, observer);
  }
}
