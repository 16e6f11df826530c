import { after } from "../base/time.ts";

/** Works on a key, and gives the delay after which to do so again, if any. It never rejects. */
export type Work = (key: string, signal: AbortSignal) => Promise<number | undefined>;

interface Running {
  controller: AbortController;
  done: Promise<void>;
  /** Whether the key was added since its work began. */
  again: boolean;
}

/** Works on keys in the order of their arrival: `width` at once, and never twice on one at once. */
export class WorkQueue {
  #waiting = new Set<string>();
  /** Live, and only asked while keys wait. A new one would pass over every slot that was freed. */
  #next = this.#waiting.values();
  #running = new Map<string, Running>();
  #timers = new Map<string, () => void>();
  #stopped = false;
  #width: number;
  #work: Work;

  constructor(width: number, work: Work) {
    this.#width = width;
    this.#work = work;
  }

  /** Asks for work as soon as may be. That replaces a delayed one, and merges with a waiting one. */
  add(key: string): void {
    if (this.#stopped) return;
    this.#timers.get(key)?.();
    this.#timers.delete(key);
    const running = this.#running.get(key);
    if (running) running.again = true;
    else this.#waiting.add(key);
    this.#fill();
  }

  /** Starts nothing more, aborts what runs, and resolves when that has ended. */
  async stop(reason: unknown): Promise<void> {
    this.#stopped = true;
    this.#waiting.clear();
    for (const cancel of this.#timers.values()) cancel();
    const running = [...this.#running.values()];
    for (const { controller } of running) controller.abort(reason);
    await Promise.all(running.map(({ done }) => done));
  }

  #fill(): void {
    while (this.#waiting.size && this.#running.size < this.#width) {
      const key = this.#next.next().value!;
      this.#waiting.delete(key);
      // A signal for each, so that listeners which the work leaves on it do not pile up.
      const controller = new AbortController();
      // Not at once: the work may add a key or stop the queue, which must know of it by then.
      const done = Promise.resolve()
        .then(() => this.#stopped ? undefined : this.#work(key, controller.signal))
        .then((delayMs) => this.#finish(key, delayMs));
      this.#running.set(key, { controller, done, again: false });
    }
  }

  #finish(key: string, delayMs: number | undefined): void {
    const { again } = this.#running.get(key)!;
    this.#running.delete(key);
    if (this.#stopped) return;
    if (again) this.#waiting.add(key);
    else if (delayMs !== undefined) this.#timers.set(key, after(delayMs, () => this.add(key)));
    this.#fill();
  }
}
