import type { KubeError } from "../base/errors.ts";
import { backoff, sleep } from "../base/time.ts";
import { askedDelay, hasCode, isOverload, isThrottled, isTransient } from "../wire/errors.ts";
import { mayHaveActed } from "../wire/gone.ts";
import { type Address, pathOf, type Query, type Scope } from "../wire/paths.ts";
import type { KubeObject } from "../wire/types.ts";
import type { Answer } from "./answer.ts";
import { attempt, gateFor, type Outgoing } from "./attempt.ts";
import type { Config } from "./config.ts";
import { bodyAgainstResend } from "./fetch.ts";

/** What a verb needs: the client's settings, and which objects it addresses. */
export interface Handle<T extends KubeObject = KubeObject> {
  config: Config;
  scope: Scope<T>;
}

/** Told of a failure just before the pause that precedes the next attempt. */
export type OnRetry = (error: KubeError, retry: { attempt: number; delayMs: number }) => void;

/** When a request may be sent again. */
export interface RetryPolicy {
  /** Whether a second copy is harmless even if the first took effect. */
  idempotent?: boolean;
  retries?: number;
  onRetry?: OnRetry;
}

/** A longer `Retry-After` is thrown to the caller rather than slept through. */
export const MAX_RETRY_AFTER_MS = 60_000;

/** How many 429s a call is excused while the client finds out how many calls the server takes. */
const MAX_EXCUSED = 10;

function mayRepeat(error: unknown, idempotent: boolean, asked: number | undefined): boolean {
  if ((asked ?? 0) > MAX_RETRY_AFTER_MS) return false;
  if (hasCode(error, 429)) return asked !== undefined || isThrottled(error);
  return isTransient(error) && (idempotent || !mayHaveActed(error));
}

/** Sends a request, and repeats it where that is safe. */
export async function send(config: Config, request: Outgoing & RetryPolicy): Promise<Answer> {
  const { idempotent = !request.writes, retries = config.retries, signal } = request;
  let openFailure: unknown;
  const gate = gateFor(config, request);
  let excused = 0;
  for (let count = 1, served = gate.served;; count++) {
    try {
      return await attempt(config, request);
    } catch (error) {
      signal?.throwIfAborted();
      const asked = askedDelay(error);
      if (request.writes && mayHaveActed(error)) openFailure = error;
      // It lost its seat to the client's other calls, which do get through.
      const wasCrowdedOut = isOverload(error) && gate.isNarrowed &&
        gate.served > served;
      if (wasCrowdedOut && retries && excused < MAX_EXCUSED) excused++;
      served = gate.served;
      const failures = count - excused;
      if (failures > retries || !mayRepeat(error, idempotent, asked)) {
        // That the last attempt never arrived must not hide that an earlier one may have.
        throw isTransient(error) || isThrottled(error) ? openFailure ?? error : error;
      }
      const delayMs = (asked ?? 0) + backoff(asked ? 1 : failures || 1);
      request.onRetry?.(error as KubeError, { attempt: count, delayMs });
      await sleep(delayMs, signal);
    }
  }
}

/** A request to a resource. */
export interface Call extends RetryPolicy, Pick<Outgoing, "signal" | "read" | "onWarning"> {
  query?: Query;
  body?: string;
  contentType?: string;
  metadataOnly?: boolean;
}

/** Sends a request to a collection, an object or a subresource. */
export function call(
  config: Config,
  method: string,
  address: Address,
  what: Call,
): Promise<Answer> {
  const { query, contentType = "application/json" } = what;
  const body = what.body ??
    (method === "DELETE" && !config.fetch ? bodyAgainstResend() : undefined);
  const headers: Record<string, string> = body ? { "content-type": contentType } : {};
  if (what.metadataOnly) {
    const form = address.name || query?.watch ? "" : "List";
    // The second choice is for an aggregated server that cannot leave the rest out.
    headers.accept =
      `application/json;as=PartialObjectMetadata${form};g=meta.k8s.io;v=v1,application/json`;
  }
  const url = config.server + pathOf(address, query);
  const writes = method !== "GET" && !query?.dryRun;
  return send(config, { ...what, method, address, url, writes, headers, body });
}
