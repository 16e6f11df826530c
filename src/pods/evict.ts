import { BOOLEAN, checkOptions, COUNT, NAME } from "../base/check.ts";
import { type Answer, refusals } from "../client/attempt.ts";
import type { Config } from "../client/config.ts";
import { receiptOf, statusIn } from "../client/delete.ts";
import type { Client, DeleteReceipt } from "../client/mod.ts";
import { lookUp, readOf, refusal, tryLookUp } from "../client/objects.ts";
import { isUncertain } from "../client/send.ts";
import type { Pod } from "../kinds/mod.ts";
import { DELETE_RULES } from "../wire/delete_options.ts";
import { madeUpStatus } from "../wire/deletion.ts";
import { type ApiError, hasCode, isNotFound } from "../wire/errors.ts";
import type { ObjectAddress } from "../wire/paths.ts";
import type { KubeObject, Status, Target } from "../wire/types.ts";
import { requestEviction } from "./evict_request.ts";
import { type Departure, evictUntilGone } from "./evict_until_gone.ts";
import { podAddress } from "./target.ts";

/** What {@link evict} takes. */
export interface EvictOptions {
  /** The pod's namespace. The default is the object's own, or else the client's. */
  namespace?: string;
  /** How long the pod has to stop. The default is its own setting. */
  gracePeriodSeconds?: number;
  /** Evicts nothing, and answers as the real thing would. */
  dryRun?: boolean;
  /** Gives the state `"absent"` where the pod is missing, or another now has its name. */
  ignoreNotFound?: boolean;
  /**
   * Keeps trying while a budget refuses, and returns when that uid is gone. It gives up after five
   * minutes by default.
   */
  wait?: boolean | { timeoutMs?: number };
  signal?: AbortSignal;
}

/** The result of {@link evict}. It has the form of a delete's. */
export interface EvictResult extends DeleteReceipt {
  /** An eviction's answer does not say whether the pod is gone, so only a wait gives `"gone"`. */
  state: "accepted" | "gone" | "absent";
  data: Status;
  /** The pod's uid, where the caller gave it or a wait had to read it. */
  uid: string | undefined;
}

const RULES = {
  namespace: NAME,
  gracePeriodSeconds: COUNT,
  dryRun: BOOLEAN,
  ignoreNotFound: BOOLEAN,
  wait: DELETE_RULES.wait,
};

/** Why the pod that was asked for is not the one that is there, if it is not. */
function mismatch(
  config: Config,
  address: ObjectAddress,
  now: KubeObject | undefined,
): ApiError | undefined {
  const sent = { ...readOf(config, address), method: "POST" };
  if (!now) return refusal(sent, 404, "NotFound", "the pod does not exist");
  if (now.metadata.uid === (address.uid ?? now.metadata.uid)) return undefined;
  return refusal(sent, 409, "Conflict", `the pod has another UID than ${address.uid}`);
}

/**
 * Asks for a pod's eviction, which is a delete that its disruption budget may refuse. Without
 * `wait`, a refusal is an `ApiError` with the code 429. Given an object with a uid, it never evicts
 * a successor of the same name.
 */
export async function evict(
  kube: Client,
  pod: Target<Pod>,
  options: EvictOptions = {},
): Promise<EvictResult> {
  checkOptions("evict", options, RULES);
  const { config, address } = podAddress(kube, pod, undefined, options);
  const { dryRun = false, ignoreNotFound, wait } = options;
  const waits = wait && !dryRun;

  function result(state: EvictResult["state"], answer?: Answer, error?: ApiError): EvictResult {
    const data = error?.status ?? (answer && statusIn(answer));
    const response = { status: error?.code ?? 200, headers: new Headers() };
    const receipt = answer ? receiptOf(answer, dryRun) : { dryRun, warnings: [], response };
    return {
      state,
      data: data ?? madeUpStatus(),
      uid: address.uid,
      ...receipt,
    };
  }

  let lost = false;
  try {
    if (waits || address.uid) {
      // The server charges a successor's eviction to its budget before it looks at the uid.
      const now = await (waits ? lookUp : tryLookUp)(config, address, options);
      const error = now !== null && mismatch(config, address, now);
      if (error) throw error;
      address.uid ??= now?.metadata.uid;
    }
    if (!waits) {
      const answer = await requestEviction(config, address, options, (error) => {
        lost ||= !dryRun && isUncertain(error);
      });
      return result("accepted", answer);
    }
  } catch (error) {
    const missing = isNotFound(error) || hasCode(error, 409) && /\bUID\b/.test(error.message);
    if (!missing || !lost && !ignoreNotFound) throw error;
    return result(lost ? "gone" : "absent", refusals.get(error), error);
  }

  const departure = { address } as Departure;
  const { gracePeriodSeconds, signal } = options;
  await evictUntilGone(config, [departure], { ...wait as object, gracePeriodSeconds, signal });
  if (departure.error) throw departure.error;
  return result("gone", departure.answer);
}
