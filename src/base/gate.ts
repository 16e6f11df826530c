import { onAbort } from "./time.ts";

/** Lets a limited number through at a time, in the order in which they came. */
export class Gate {
  #free: number;
  #queue = new Set<() => void>();

  constructor(width: number) {
    this.#free = width;
  }

  /** Takes a place, and gives a promise only if it must wait for one. An abort takes none. */
  enter(signal?: AbortSignal): Promise<void> | undefined {
    if (this.#free > 0) {
      this.#free--;
      return undefined;
    }
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        forget();
        resolve();
      };
      this.#queue.add(admit);
      const forget = onAbort(signal, () => {
        this.#queue.delete(admit);
        reject(signal!.reason);
      });
    });
  }

  /** Hands a place on to the next in line. */
  leave(): void {
    const [next] = this.#queue;
    if (!next) this.#free++;
    this.#queue.delete(next);
    next?.();
  }
}
