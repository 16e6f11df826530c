import type { Answer } from "../client/attempt.ts";
import type { Config } from "../client/config.ts";
import type { OnRetry } from "../client/mod.ts";
import { readOf } from "../client/objects.ts";
import { call } from "../client/send.ts";
import { apiError } from "../wire/answer.ts";
import type { CommonDeleteOptions } from "../wire/delete_options.ts";
import { type ApiError, hasCode } from "../wire/errors.ts";
import type { ObjectAddress } from "../wire/paths.ts";

/** The clients whose server is older than 1.22, where `policy/v1` Eviction begins. */
const betaOnly = new WeakSet<Config>();

/** Whether a disruption budget said no. Old servers give no cause for one that is unprocessed. */
export function isBudgetRefusal(error: unknown): error is ApiError & { code: 429 } {
  return hasCode(error, 429) && /disruption budget/.test(error.status.message ?? "");
}

/** Asks for one eviction. The address's uid is its precondition. */
export async function requestEviction(
  config: Config,
  address: ObjectAddress,
  options: CommonDeleteOptions,
  onRetry?: OnRetry,
): Promise<Answer> {
  const { name, namespace, uid } = address;
  const { gracePeriodSeconds, signal } = options;
  const dryRun = options.dryRun ? "All" : undefined;
  const beta = betaOnly.has(config);
  const body = JSON.stringify({
    apiVersion: beta ? "policy/v1beta1" : "policy/v1",
    kind: "Eviction",
    metadata: { name, namespace },
    deleteOptions: {
      gracePeriodSeconds,
      dryRun: dryRun && [dryRun],
      preconditions: uid && { uid },
    },
  });
  try {
    // Without a uid, a second copy could hit a successor.
    const what = { query: { dryRun }, body, signal, onRetry, repeatable: !!(uid || dryRun) };
    return await call(config, "POST", { ...address, subresource: "eviction" }, what);
  } catch (error) {
    if (hasCode(error, 400) && /Eviction.* version/.test(error.status.message ?? "")) {
      if (beta) throw error;
      betaOnly.add(config);
      return await requestEviction(config, address, options, onRetry);
    }
    if (hasCode(error, 404) && error.status.details?.name) {
      // Said of the pod itself, so that `isNotFound` holds, also where its namespace is missing.
      const status = { ...error.status, details: { name, kind: "pods" } };
      throw apiError({ ...readOf(config, address), method: "POST" }, 404, status);
    }
    if (isBudgetRefusal(error)) {
      for (const cause of error.status.details?.causes ?? []) error.message += ` ${cause.message}`;
    }
    throw error;
  }
}
