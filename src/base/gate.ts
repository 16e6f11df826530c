import { after, onAbort } from "./time.ts";

/** So few that they are not what overloads the other side. */
const FEW = 8;
/** A narrowed gate widens by one place after this long, then by two more, by four, and so on. */
const WIDEN_MS = 1000;
const MAX_STEPS = 10;
/** It also gains a place for this many who were served, so that a few odd refusals cost nothing. */
const SERVED_PER_PLACE = 25;
/** A gate that is shut still lets one through this often. */
const TRICKLE_MS = 100;

/** Lets a limited number through at a time, in the order in which they came. */
export class Gate {
  /** How often `noteServed` has been called. */
  served = 0;
  #fullWidth: number;
  #inside = 0;
  #narrowed: { to: number; at: number } | undefined;
  #shutUntil = 0;
  #queue = new Set<() => void>();
  /** Live, and only asked while some wait. A new one would pass over every slot that was freed. */
  #next = this.#queue.values();
  #cancelTimer: (() => void) | undefined;

  constructor(width: number) {
    this.#fullWidth = width;
  }

  get isNarrowed(): boolean {
    return this.#width() < this.#fullWidth;
  }

  /** Takes a place, and gives a promise only if it must wait for one. An abort takes none. */
  enter(signal?: AbortSignal): Promise<void> | undefined {
    if (!this.#queue.size && this.#inside < this.#width()) {
      this.#inside++;
      return undefined;
    }
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const forget = onAbort(signal, () => {
        this.#queue.delete(admit);
        reject(signal!.reason);
        this.#fill();
      });
      const admit = (): void => {
        forget();
        resolve();
      };
      this.#queue.add(admit);
      this.#fill();
    });
  }

  /** Hands a place on to the next in line. */
  leave(): void {
    this.#inside--;
    this.#fill();
  }

  /** For one who is inside, and was one too many: leaves room only for the others who are. */
  narrow(): void {
    if (this.#inside + this.#queue.size <= (this.isNarrowed ? 1 : FEW)) return;
    this.#narrowed = { to: Math.min(this.#inside - 1, this.#width()), at: performance.now() };
  }

  /** Makes room for someone who does not use this gate, if any are inside. 0 ends that. */
  shut(ms: number): void {
    this.#shutUntil = this.#inside ? performance.now() + ms : 0;
  }

  /** Notes that one was not too many. */
  noteServed(): void {
    this.served++;
    if (this.#narrowed) this.#narrowed.to = Math.max(this.#narrowed.to + 1 / SERVED_PER_PLACE, 1);
  }

  #width(): number {
    const now = performance.now();
    if (now < this.#shutUntil) return 0;
    if (!this.#narrowed) return this.#fullWidth;
    const steps = Math.floor((now - this.#narrowed.at) / WIDEN_MS);
    if (steps >= MAX_STEPS) return this.#fullWidth;
    return Math.min(Math.floor(this.#narrowed.to) + 2 ** steps - 1, this.#fullWidth);
  }

  #fill(atLeast = 0): void {
    // Read once, or the gate could widen between the loop and the timer, with no one to notice.
    const width = this.#width();
    while (this.#queue.size && this.#inside < Math.max(width, atLeast)) {
      const admit = this.#next.next().value!;
      this.#queue.delete(admit);
      this.#inside++;
      admit();
    }
    if (!this.#queue.size) this.#stopTimer();
    else if (width < this.#fullWidth) {
      this.#cancelTimer ??= after(TRICKLE_MS, () => {
        this.#stopTimer();
        this.#fill(1);
      });
    }
  }

  #stopTimer(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
  }
}
