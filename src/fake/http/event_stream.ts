import { stringifyJson } from "../../base/json.ts";

/** What a stream needs to know of its request. */
export interface StreamSettings {
  signal?: AbortSignal;
  /** After this much real time, `onTimeUp` is called. */
  lifeMs: number;
  onTimeUp(): void;
  /** Called when the stream takes no more events. */
  onClose(): void;
}

const EVENTS_PER_CHUNK = 100;
/** Clients take a watch that ends sooner than this for a failure. */
const MIN_LIFE_MS = 1000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * The body of a watch: one line of JSON for each event. It has a timer only while a reader waits
 * for it, so one that is left open holds nothing up.
 */
export class EventStream {
  readonly body: ReadableStream<Uint8Array>;
  readonly #settings: StreamSettings;
  #deadline: number;
  #firstRead: number | undefined;
  #controller!: ReadableStreamDefaultController<Uint8Array>;
  #events: unknown[] = [];
  #sent = 0;
  #ended = false;
  #done = false;
  #wake: (() => void) | undefined;
  readonly #abort = (): void => this.cut(this.#settings.signal!.reason);

  constructor(settings: StreamSettings) {
    this.#settings = settings;
    this.#deadline = performance.now() + settings.lifeMs;
    this.body = new ReadableStream({
      start: (controller) => void (this.#controller = controller),
      pull: () => this.#pull(),
      cancel: () => this.#finish(),
    }, { highWaterMark: 0 });
    settings.signal?.addEventListener("abort", this.#abort);
  }

  push(event: unknown): void {
    if (this.#ended) return;
    this.#events.push(event);
    this.#wake?.();
  }

  /**
   * Its time is up on the cluster's clock. One that a client has only just begun to read goes on
   * for the rest of a real second. Says whether it has ended.
   */
  expire(): boolean {
    this.#deadline = Math.min(this.#deadline, (this.#firstRead ?? -Infinity) + MIN_LIFE_MS);
    if (performance.now() >= this.#deadline) this.#settings.onTimeUp();
    else this.#wake?.();
    return this.#ended;
  }

  /** Ends the stream once the events so far are read. */
  end(): void {
    this.#ended = true;
    this.#settings.onClose();
    this.#wake?.();
  }

  /** Fails the stream at once. */
  cut(reason: unknown): void {
    if (!this.#done) this.#controller.error(reason);
    this.#finish();
  }

  #finish(): void {
    this.#done = true;
    this.#events = [];
    this.#settings.signal?.removeEventListener("abort", this.#abort);
    this.end();
  }

  #nextEvent(): Promise<void> {
    const left = this.#deadline - performance.now();
    return new Promise((resolve) => {
      const timer = left < MAX_TIMER_MS ? setTimeout(this.#settings.onTimeUp, left) : undefined;
      this.#wake = () => {
        clearTimeout(timer);
        this.#wake = undefined;
        resolve();
      };
    });
  }

  async #pull(): Promise<void> {
    this.#firstRead ??= performance.now();
    if (!this.#ended && performance.now() >= this.#deadline) this.#settings.onTimeUp();
    while (!this.#ended && !this.#events.length) await this.#nextEvent();
    if (this.#done) return;
    const events = this.#events.slice(this.#sent, this.#sent += EVENTS_PER_CHUNK);
    if (this.#sent >= this.#events.length) [this.#events, this.#sent] = [[], 0];
    if (events.length) {
      const lines = events.map((event) => `${stringifyJson(event)}\n`);
      this.#controller.enqueue(new TextEncoder().encode(lines.join("")));
    } else {
      this.#controller.close();
      this.#finish();
    }
  }
}
