import { check, type Rule } from "../base/check.ts";
import type { Controller } from "./controllers/controller.ts";
import type { State } from "./state/state.ts";

/** A timestamp has four digits for its year. */
export const isTime = (ms: unknown): boolean =>
  typeof ms === "number" && ms >= 0 && ms < Date.UTC(10_000, 0);

const TIME: Rule = ["milliseconds since 1970", isTime];
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The `advance` of each cluster that follows a `now` function, and so needs nobody to move it. */
export const selfMoving: WeakSet<object> = new WeakSet();

/** Each cluster's state by its `advance`, which a wrapper of the cluster keeps. */
export const states: WeakMap<object, State> = new WeakMap();

/** Asks a `now` function for the time. */
export function readTime(now: () => number): number {
  const time = now();
  check("createFakeCluster: what now() gives", time, TIME);
  return time;
}

/** Sets a timer that keeps no process alive, and gives the function that clears it. */
function inBackground(ms: number, action: () => void): () => void {
  // Fake timers may be put in or taken out before this one is cleared.
  const clear = clearTimeout;
  const timer: unknown = setTimeout(action, Math.min(ms, MAX_TIMER_MS));
  (timer as { unref?(): void }).unref?.();
  return () => clear(timer as number);
}

/** What a clock drives. */
export interface ClockSettings {
  controllers: Controller[];
  /** Runs the controllers. */
  catchUp(): void;
  /** The time to follow. Without it the clock moves only when it is advanced. */
  source?: () => number;
  /** Whether it stops at each time when work is due, so that one delay can follow another. */
  steps: boolean;
}

/** Moves a cluster's time, never backwards, and has the work done that falls due. */
export class Clock {
  readonly #state: State;
  readonly #settings: ClockSettings;
  /** How far it has been advanced beyond its source. */
  #lead = 0;
  #clearTimer: (() => void) | undefined;

  constructor(state: State, settings: ClockSettings) {
    this.#state = state;
    this.#settings = settings;
  }

  advance(ms: number): void {
    const fits = (it: unknown): boolean => isTime(it) && isTime(this.#state.now + ms);
    check("advance: the milliseconds", ms, ["a finite number, 0 or more", fits]);
    this.follow();
    this.#lead += ms;
    this.#moveTo(this.#state.now + ms);
    this.arm();
  }

  /** Catches up with the source. */
  follow(): void {
    const { source } = this.#settings;
    const time = source ? readTime(source) + this.#lead : 0;
    if (time > this.#state.now) this.#moveTo(time);
  }

  /** Sets the one timer for whatever is due next. */
  arm(): void {
    if (!this.#settings.source) return;
    this.#clearTimer?.();
    let due = this.#nextWork();
    for (const watch of this.#state.watches) due = Math.min(due, watch.due());
    this.#clearTimer = due === Infinity ? undefined : inBackground(due - this.#state.now, () => {
      this.follow();
      this.arm();
    });
  }

  #nextWork(): number {
    return Math.min(...this.#settings.controllers.map((it) => it.due?.() ?? Infinity));
  }

  #moveTo(time: number): void {
    const state = this.#state;
    state.horizon = time;
    for (let due; this.#settings.steps && (due = this.#nextWork()) < time;) {
      state.now = Math.max(state.now, due);
      this.#settings.catchUp();
    }
    state.now = time;
    this.#settings.catchUp();
    for (const watch of state.watches) watch.tick();
  }
}
