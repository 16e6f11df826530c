import { ANY, BOOLEAN, checkOptions, COUNT, refuse, type Rule, SIZE, TEXT } from "../base/check.ts";
import { lineSplitter } from "../base/lines.ts";
import { after, onAbort } from "../base/time.ts";
import { networkError } from "../client/attempt.ts";
import type { Client } from "../client/mod.ts";
import { call } from "../client/send.ts";
import { responseError } from "../wire/answer.ts";
import type { Query } from "../wire/paths.ts";
import type { Target } from "../wire/types.ts";
import { containerOf, type ContainerOptions, podAddress } from "./target.ts";

/** What {@link logs} takes. */
export interface LogOptions extends ContainerOptions {
  /** Goes on with new lines, until the container stops. */
  follow?: boolean;
  /** Starts this many lines from the end. */
  tail?: number;
  /** Starts this many seconds ago, or at a time: a `Date` or an RFC 3339 string. */
  since?: number | Date | string;
  /** Reads the container's run before its last restart. */
  previous?: boolean;
  /** Starts each line with its time. */
  timestamps?: boolean;
  /** Ends after about this many bytes, which may be in the middle of a line. */
  limitBytes?: number;
  /** The API's own name for `tail`. */
  tailLines?: number;
  /** The API's own name for `since` as a number. */
  sinceSeconds?: number;
  /** The API's own name for `since` as a time. */
  sinceTime?: Date | string;
}

const MAX_LINE_BYTES = 2 ** 24;
const NEWLINE = new Uint8Array([10]);

// A time with no zone is refused, since it would be read in this machine's.
const TIME: Rule = [
  'a Date, or a time such as "2025-01-31T12:00:00Z"',
  (time) =>
    (time instanceof Date ||
      typeof time === "string" && /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(time)) &&
    !isNaN(+new Date(time)),
];

function queryOf(options: LogOptions): Query {
  checkOptions("logs", options, {
    namespace: ANY,
    container: TEXT,
    follow: BOOLEAN,
    tail: COUNT,
    since: [`whole seconds above 0, ${TIME[0]}`, (value) => SIZE[1](value) || TIME[1](value)],
    previous: BOOLEAN,
    timestamps: BOOLEAN,
    limitBytes: SIZE,
    tailLines: COUNT,
    sinceSeconds: SIZE,
    sinceTime: TIME,
  });
  function only<Name extends keyof LogOptions>(...names: Name[]): LogOptions[Name] | undefined {
    const given = names.filter((name) => options[name] !== undefined);
    if (given.length > 1) refuse(`logs takes only one of ${given.join(" and ")}`);
    return options[given[0]];
  }
  const { follow, previous, timestamps, limitBytes } = options;
  const since = only("since", "sinceSeconds", "sinceTime");
  const start = typeof since === "number"
    ? { sinceSeconds: since }
    : { sinceTime: since && new Date(since).toISOString() };
  return {
    follow,
    previous,
    timestamps,
    limitBytes,
    tailLines: only("tail", "tailLines"),
    ...start,
  };
}

/**
 * The lines of a container's log, without their line ends. It reads only as fast as the lines are
 * taken, and closes the connection when the loop is left.
 *
 * A connection that is cut is a `NetworkError`, never a quiet end. Without `follow`, so is a
 * silence as long as the client's `timeoutMs`.
 */
export async function* logs(
  kube: Client,
  pod: Target,
  options: LogOptions = {},
): AsyncGenerator<string, void, void> {
  const query = queryOf(options);
  const { config, address } = podAddress(kube, pod, "log", options);
  const { signal } = options;
  query.container = containerOf(pod, options);
  const { sent, response } = await call(config, "GET", address, { query, signal, stream: {} });
  const reader = response.body?.getReader();
  if (!reader) return;
  // Cancelling ends a pending read, even with a `fetch` that ignores its signal.
  const close = (): void => void reader.cancel().catch(() => {});
  const forgetSignal = onAbort(signal, close);
  const split = lineSplitter(MAX_LINE_BYTES);
  try {
    for (let done = false; !done;) {
      let failure: unknown;
      const cancelTimer = options.follow ? undefined : after(config.timeoutMs, () => {
        failure = new Error(`silent for ${config.timeoutMs} ms`);
        close();
      });
      const read = await reader.read().catch((cause) => void (failure = cause)).finally(
        cancelTimer,
      );
      signal?.throwIfAborted();
      if (failure || !read) throw networkError(sent, failure);
      done = read.done;
      const lines = split(read.value ?? NEWLINE);
      if (!lines) throw responseError(sent, "has a line of more than 16 MiB");
      for (const line of done ? lines.filter(Boolean) : lines) {
        yield line.endsWith("\r") ? line.slice(0, -1) : line;
        signal?.throwIfAborted();
      }
    }
  } finally {
    forgetSignal();
    close();
  }
}
