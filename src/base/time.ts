/** The longest delay that a timer takes. A longer one would fire at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** `setTimeout` that takes `Infinity` too. It gives the function that cancels it. */
export function after(ms: number, action: () => void): () => void {
  const timer = setTimeout(action, Math.min(ms, MAX_DELAY_MS));
  return () => clearTimeout(timer);
}

/** What waits on a signal. It shares one listener, since Node warns of more than ten. */
class Waiting extends Set<() => void> {
  readonly listener = (): void => this.forEach((action) => action());
}

const waiting = new WeakMap<AbortSignal, Waiting>();

/** Calls `action` when the signal aborts, or now if it has. It gives the function that cancels it. */
export function onAbort(signal: AbortSignal | undefined, action: () => void): () => void {
  if (signal?.aborted) action();
  if (!signal || signal.aborted) return () => {};
  const actions = waiting.get(signal) ?? new Waiting();
  if (!actions.size) signal.addEventListener("abort", actions.listener);
  // Wrapped, so that one function can wait twice.
  const own = (): void => action();
  waiting.set(signal, actions.add(own));
  return () => {
    actions.delete(own);
    if (!actions.size) signal.removeEventListener("abort", actions.listener);
  };
}

/** Resolves after `ms`, or rejects with the signal's reason. It leaves no timer or listener. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const cancel = after(ms, () => {
      forget();
      resolve();
    });
    const forget = onAbort(signal, () => {
      cancel();
      reject(signal!.reason);
    });
  });
}

/** The pause before retry number `attempt`, from 1. It doubles, with jitter, up to `maxMs`. */
export function backoff(attempt: number, maxMs = 15_000): number {
  return Math.min(100 * 2 ** attempt, maxMs) * (1 - Math.random() / 2);
}

/** Times one wait after another against a limit, with no new timer for each. */
export class Stopwatch {
  #limitMs: number;
  #onLimit: () => void;
  #startedAt: number | undefined;
  #cancel: (() => void) | undefined;

  constructor(limitMs: number, onLimit: () => void) {
    this.#limitMs = limitMs;
    this.#onLimit = onLimit;
  }

  start(): void {
    this.#startedAt = performance.now();
    if (!this.#cancel) this.#lookAfter(this.#limitMs);
  }

  stop(): void {
    this.#startedAt = undefined;
  }

  /** Leaves no timer. */
  dispose(): void {
    this.#cancel?.();
  }

  #lookAfter(ms: number): void {
    this.#cancel = after(ms, () => {
      this.#cancel = undefined;
      if (this.#startedAt === undefined) return;
      const leftMs = this.#startedAt + this.#limitMs - performance.now();
      if (leftMs > 0) this.#lookAfter(leftMs);
      else this.#onLimit();
    });
  }
}
