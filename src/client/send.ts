import { type KubeError } from "../base/errors.ts";
import { backoff, sleep } from "../base/time.ts";
import { hasCause, hasCode, NetworkError } from "../wire/errors.ts";
import { type Address, pathOf, type Query, type Scope } from "../wire/paths.ts";
import { type Answer, attempt, type Outgoing, refusals } from "./attempt.ts";
import type { Config } from "./config.ts";

/** What a verb needs: the client's settings, and which objects it addresses. */
export interface Handle {
  config: Config;
  scope: Scope;
}

/** Told of a failure just before the pause that precedes the next attempt. */
export type OnRetry = (error: KubeError, retry: { attempt: number; delayMs: number }) => void;

/** When a request may be sent again. */
export interface RetryPolicy {
  /** Whether a second copy is harmless even if the first took effect. */
  repeatable?: boolean;
  retries?: number;
  onRetry?: OnRetry;
}

/** A longer `Retry-After` is thrown to the caller rather than slept through. */
export const MAX_RETRY_AFTER_MS = 60_000;

/** Whether the failure may pass, and leaves it open whether the request took effect. */
export function isUncertain(error: unknown): error is KubeError {
  return error instanceof NetworkError || hasCode(error, 408, 500, 502, 503, 504);
}

/** How long the server asked to be left alone, in milliseconds. */
export function askedDelay(error: KubeError): number | undefined {
  const header = refusals.get(error)?.response.headers.get("retry-after") ?? "";
  const ms = /GMT/.test(header)
    ? Math.max(Date.parse(header) - Date.now(), 0)
    : parseInt(header) * 1000;
  return ms >= 0 ? ms : undefined;
}

function mayRepeat(error: unknown, repeatable: boolean, asked: number | undefined): boolean {
  // These two say that nothing was done. A disruption budget's 429 is an answer, not overload.
  if (hasCode(error, 429, 503) && asked !== undefined) return asked <= MAX_RETRY_AFTER_MS;
  if (hasCode(error, 429)) {
    return !hasCause(error, "DisruptionBudget");
  }
  return repeatable && isUncertain(error) && (asked ?? 0) <= MAX_RETRY_AFTER_MS;
}

/** Sends a request, and repeats it where that is safe. */
export async function send(config: Config, request: Outgoing & RetryPolicy): Promise<Answer> {
  const { repeatable = !request.writes, retries = config.retries, signal } = request;
  for (let count = 1;; count++) {
    try {
      return await attempt(config, request);
    } catch (error) {
      signal?.throwIfAborted();
      const asked = askedDelay(error as KubeError);
      if (count > retries || !mayRepeat(error, repeatable, asked)) throw error;
      const delayMs = (asked ?? 0) + backoff(asked ? 1 : count);
      request.onRetry?.(error as KubeError, { attempt: count, delayMs });
      await sleep(delayMs, signal);
    }
  }
}

/** A request to a resource. */
export interface Call extends RetryPolicy, Pick<Outgoing, "signal" | "stream"> {
  query?: Query;
  body?: string;
  contentType?: string;
}

/** Sends a request to a collection, an object or a subresource. */
export function call(
  config: Config,
  method: string,
  address: Address,
  what: Call,
): Promise<Answer> {
  const { query, body, contentType = "application/json" } = what;
  return send(config, {
    ...what,
    method,
    address,
    url: config.server + pathOf(address, query),
    writes: method !== "GET" && !query?.dryRun,
    headers: body ? { "content-type": contentType } : undefined,
  });
}
