import {
  BOOLEAN,
  checkOptions,
  COUNT,
  FUNCTION,
  refuse,
  type Rule,
  SIZE,
  TEXT,
} from "../base/check.ts";
import type { FakeRequest } from "./log.ts";
import { Refusal } from "./refusals.ts";

/** Which requests are to fail, and how. Give one of `status`, `cut` and `expired`. */
export interface FakeFailure {
  /** Answers with this code and a Status, and does nothing. */
  status?: number;
  /** With `status`: the Status's reason. The default is the usual one for the code. */
  reason?: string;
  /** With `status`: the Status's message. */
  message?: string;
  /** With `status`: sent as `Retry-After`. */
  retryAfterSeconds?: number;
  /**
   * Breaks the connection `"before"` the request takes effect, which `true` also means, or
   * `"after"`, so that only the answer is lost. With `watch: true` it breaks an open watch.
   */
  cut?: true | "before" | "after";
  /** Ends an open watch with a 410, or else the next watch or the next page of a list. */
  expired?: true;
  /** Only requests with this method. */
  method?: string;
  /** Only requests whose path, without its query, holds this text or matches this pattern. */
  path?: string | RegExp;
  /** Only watches, or only other requests. */
  watch?: boolean;
  /** Only requests that pass this test. */
  when?: (request: FakeRequest) => boolean;
  /** How many requests fail. The default is 1, and `Infinity` is allowed. */
  times?: number;
}

const REASONS: Record<number, string> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  409: "Conflict",
  410: "Expired",
  422: "Invalid",
  429: "TooManyRequests",
  500: "InternalError",
  503: "ServiceUnavailable",
  504: "Timeout",
};

const RULES: Record<string, Rule> = {
  status: ["a code from 400 to 599", (code) => /^[45]\d\d$/.test(`${code}`) && COUNT[1](code)],
  reason: TEXT,
  message: TEXT,
  retryAfterSeconds: COUNT,
  cut: ['true, "before" or "after"', (it) => it === true || it === "before" || it === "after"],
  expired: ["true", (it) => it === true],
  method: TEXT,
  path: ["a string or a RegExp", (it) => typeof it === "string" || it instanceof RegExp],
  watch: BOOLEAN,
  when: FUNCTION,
  times: [SIZE[0], (count) => count === Infinity || SIZE[1](count)],
};

/** A failure that has been ordered, and how many more times it is to happen. */
export type Pending = FakeFailure & { times: number };

/** Checks what `failNext` was given. */
export function pendingFailure(given: FakeFailure | number): Pending {
  const failure = typeof given === "number" ? { status: given } : given;
  checkOptions("failNext", failure, RULES);
  if ([failure.status, failure.cut, failure.expired].filter(Boolean).length !== 1) {
    refuse("failNext: give exactly one of status, cut and expired");
  }
  return { ...failure, times: failure.times ?? 1 };
}

/** Whether a failure is meant for this request. */
export function hits(failure: Pending, request: FakeRequest): boolean {
  const { method = request.method, path = "", watch = request.watch, expired, when } = failure;
  return failure.times > 0 && method.toUpperCase() === request.method && watch === request.watch &&
    (typeof path === "string" ? request.path.includes(path) : request.path.search(path) >= 0) &&
    (!expired || request.watch || !!request.query.continue) && (!when || when(request));
}

/** The answer that a `status` or `expired` failure gives. */
export function refusalOf(
  { status = 410, reason, message, retryAfterSeconds }: FakeFailure,
): Refusal {
  const usual = status === 410 ? "too old resource version" : `failNext asked for a ${status}`;
  const details = retryAfterSeconds === undefined ? undefined : { retryAfterSeconds };
  return new Refusal(status, reason ?? REASONS[status], message ?? usual, details);
}

/** What `fetch` rejects with when a connection breaks. */
export function brokenConnection(): TypeError {
  return new TypeError("fetch failed", { cause: new Error("failNext cut the connection") });
}
