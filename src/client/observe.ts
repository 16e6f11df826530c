import { backoff, onAbort, sleep } from "../base/time.ts";
import { hasCode, isTransient } from "../wire/errors.ts";
import type { ObjectAddress } from "../wire/paths.ts";
import type { KubeObject } from "../wire/types.ts";
import { isKindGone } from "./kind_gone.ts";
import { subscribe, type Subscriber } from "./lookouts.ts";
import { lookUp } from "./objects.ts";
import { requesterOf } from "./request.ts";
import type { Handle } from "./send.ts";

/** What has a name at each moment, if anything. */
type States = AsyncGenerator<KubeObject | undefined, never, void>;

/** How a wait is stopped, and told of the failures that it rides out. */
export interface Observer extends Pick<Subscriber, "onTrouble" | "isInBulk" | "metadataUntil"> {
  signal: AbortSignal;
  /** Whether the kind is known to have been served, so that a 404 may be its CRD's removal. */
  wasServed: boolean;
}

const MAX_POLL_MS = 2000;

/** A server that has just started refuses for a few seconds, until it has loaded roles and CRDs. */
const MAX_REFUSALS = 5;

async function* byWatch(handle: Handle, address: ObjectAddress, observer: Observer): States {
  const { signal } = observer;
  const queue: (KubeObject | undefined)[] = [];
  let end: { error: unknown } | undefined;
  let wake = (): void => {};
  const onState = (now: KubeObject | undefined): void => {
    queue.push(now);
    wake();
  };
  const onEnd = (error: unknown): void => {
    end ??= { error };
    wake();
  };
  const unsubscribe = subscribe(handle, { ...observer, address, onState, onEnd });
  const forgetSignal = onAbort(signal, () => {
    // At once, since the caller's test may never answer.
    unsubscribe();
    onEnd(signal.reason);
  });
  try {
    for (;;) {
      if (queue.length) yield queue.shift();
      else if (end) throw end.error;
      else await new Promise<void>((resolve) => wake = resolve);
    }
  } finally {
    forgetSignal();
    unsubscribe();
  }
}

async function* byPolling({ config }: Handle, address: ObjectAddress, observer: Observer): States {
  for (let round = 1;; round++) {
    try {
      yield await lookUp(config, address, observer);
    } catch (error) {
      if (!isTransient(error) && !hasCode(error, 429)) throw error;
      observer.onTrouble(error);
    }
    await sleep(backoff(round, MAX_POLL_MS), observer.signal);
  }
}

/** Yields each state of one name, from now on. It watches, or polls where that is not allowed. */
export async function* observe(handle: Handle, address: ObjectAddress, observer: Observer): States {
  let { wasServed } = observer;
  let source = byWatch;
  for (let refusals = 0;;) {
    try {
      for await (const now of source(handle, address, observer)) {
        wasServed = true;
        if (source === byPolling) refusals = 0;
        yield now;
      }
    } catch (error) {
      if (source === byWatch && hasCode(error, 403, 405)) {
        source = byPolling;
        continue;
      }
      if (!hasCode(error, 401, 403, 404)) throw error;
      const mayBeRemoved = error.code === 404 && wasServed;
      if (
        mayBeRemoved && await isKindGone(requesterOf(handle.config), address.resource, observer)
      ) {
        yield undefined;
      }
      if (++refusals > MAX_REFUSALS) throw error;
      observer.onTrouble(error);
      await sleep(backoff(refusals), observer.signal);
      source = byWatch;
    }
  }
}
