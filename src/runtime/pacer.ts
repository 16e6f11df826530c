import { after } from "../base/time.ts";

const SLICE_MS = 10;
/** A count too, since on some edge runtimes the clock stands still while code runs. */
const SLICE_STEPS = 500;

/**
 * Cuts a long run of steps into slices, with a turn for timers in between. Promises that need no
 * I/O would otherwise keep every timer waiting, the one that renews a Lease among them.
 */
export class Pacer {
  #slice: { began: number; steps: number; cancel: () => void } | undefined;
  #resume: (() => void) | undefined;

  /** Whether one more step may be taken now. If not, `resume` is called when it may. */
  allows(resume: () => void): boolean {
    // A test's fake timers stop `Date` too, but may leave `performance` running.
    const now = Date.now();
    const slice = this.#slice ??= { began: now, steps: 0, cancel: after(0, () => this.end()) };
    if (slice.steps++ < SLICE_STEPS && now - slice.began < SLICE_MS) return true;
    this.#resume = resume;
    return false;
  }

  /** Resolves when one more step may be taken. */
  turn(): Promise<void> {
    return new Promise((resolve) => this.allows(resolve) && resolve());
  }

  /** Ends the slice, and leaves no timer. */
  end(): void {
    const resume = this.#resume;
    this.#slice?.cancel();
    this.#slice = this.#resume = undefined;
    resume?.();
  }
}
