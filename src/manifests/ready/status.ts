// The words in which readiness is judged, and the parts of a status that all kinds share.
import { isRecord } from "../../base/json.ts";

/** Whether an object does what its spec asks. */
export interface Readiness {
  /** `"failed"`: it will not become ready unless someone acts. */
  state: "ready" | "progressing" | "failed";
  /** Why, in a few words, such as `1 of 3 replicas are available`. */
  message: string;
}

/** One entry of `status.conditions`. A custom kind's may lack any field. */
export interface StatusCondition {
  type?: string;
  status?: string;
  reason?: string;
  message?: string;
  observedGeneration?: unknown;
  lastUpdateTime?: string;
}

export const ready = (message: string): Readiness => ({ state: "ready", message });
export const progressing = (message: string): Readiness => ({ state: "progressing", message });
export const failed = (message: string): Readiness => ({ state: "failed", message });

/** An object's status, which is empty until a controller writes one. */
export function statusOf(object: object): Record<string, unknown> {
  const { status } = object as { status?: unknown };
  return isRecord(status) ? status : {};
}

/** The condition of this type, if the object has it and, where one is given, with this status. */
export function conditionOf(
  object: object,
  type: string,
  status?: string,
): StatusCondition | undefined {
  const { conditions } = statusOf(object);
  const found = Array.isArray(conditions)
    ? conditions.find((one) => one?.type === type)
    : undefined;
  return !status || found?.status === status ? found : undefined;
}

/** A condition's reason and message, or else its type and status. */
export function describe({ type, status, reason, message }: StatusCondition): string {
  return [reason, message].filter(Boolean).join(": ") || `${type} is ${status}`;
}
