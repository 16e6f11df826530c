import { after } from "../base/time.ts";

const SLICE_MS = 10;
/** A count too, since on some edge runtimes the clock stands still while code runs. */
const SLICE_STEPS = 500;

/** A timer that has not fired in this many turns of the event loop is a test's fake one. */
const PATIENCE = 200;

/** Calls `action` after turns of the event loop, with no timer. Gives the function that cancels it. */
function afterTurns(turns: number, action: () => void): () => void {
  if (typeof MessageChannel !== "function") return () => {};
  // A new one for each turn, since Node empties a port all at once.
  const { port1, port2 } = new MessageChannel();
  let cancel = (): void => [port1, port2].forEach((port) => port.close());
  let isLater = false;
  port1.onmessage = () => {
    cancel();
    // A runtime that delivers a message among the promises has given its timers no turn.
    if (!isLater) return;
    if (turns > 1) cancel = afterTurns(turns - 1, action);
    else action();
  };
  port2.postMessage(0);
  Promise.resolve().then(() => isLater = true);
  return () => cancel();
}

/**
 * Cuts a long run of steps into slices, with a turn for timers in between. Promises that need no
 * I/O would otherwise keep every timer waiting, the one that renews a Lease among them.
 */
export class Pacer {
  #slice: { began: number; steps: number; cancel: () => void } | undefined;
  #pause: { resume: () => void; cancel: () => void } | undefined;

  /** Whether one more step may be taken now. If not, the first `resume` is called when it may. */
  allows(resume: () => void): boolean {
    // A test's fake timers stop `Date` too, but may leave `performance` running.
    const now = Date.now();
    const slice = this.#slice ??= { began: now, steps: 0, cancel: after(0, () => this.end()) };
    if (slice.steps++ < SLICE_STEPS && now - slice.began < SLICE_MS) return true;
    this.#pause ??= { resume, cancel: afterTurns(PATIENCE, () => this.end()) };
    return false;
  }

  /** Resolves when one more step may be taken. */
  turn(): Promise<void> {
    return new Promise((resolve) => this.allows(resolve) && resolve());
  }

  /** Ends the slice, and leaves no timer. */
  end(): void {
    const pause = this.#pause;
    this.#slice?.cancel();
    pause?.cancel();
    this.#slice = this.#pause = undefined;
    pause?.resume();
  }
}
