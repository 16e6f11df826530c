import { isNamespace } from "./resource.ts";
import type { KubeObject, Status } from "./types.ts";

/** Every finalizer of an object. A Namespace keeps its own in `spec`. */
export function finalizersOf(object: KubeObject): string[] {
  const { spec } = object as { spec?: { finalizers?: string[] } };
  const own = isNamespace(object) ? spec?.finalizers : undefined;
  return [...object.metadata.finalizers ?? [], ...own ?? []];
}

/**
 * Whether the object that a DELETE answered with still exists. Many kinds answer with themselves
 * though they are gone, and an unscheduled Pod even has a `deletionTimestamp`.
 */
export function isTerminating(object: KubeObject): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds } = object.metadata;
  return !!deletionTimestamp && !(deletionGracePeriodSeconds === 0 && !finalizersOf(object).length);
}

/** What keeps an object from going, and since when. */
export function describeHold(object: KubeObject, now: number): string {
  const { deletionTimestamp, deletionGracePeriodSeconds: grace } = object.metadata;
  if (!deletionTimestamp) return "it has not been deleted";
  const finalizers = finalizersOf(object);
  // The timestamp is the end of the grace period, not its start.
  const seconds = Math.round((now - Date.parse(deletionTimestamp)) / 1000) + Number(grace ?? 0);
  const holds = [
    finalizers.length && `the finalizer${finalizers[1] ? "s" : ""} ${finalizers.join(", ")}`,
    grace && `a grace period of ${grace} s`,
  ].filter(Boolean).join(" and ");
  return `it has been terminating for ${Math.max(seconds, 0)} s${holds && `, held by ${holds}`}`;
}

/** Stands in for the Status that a server left out. */
export function madeUpStatus(fields?: Partial<Status>): Status {
  return { apiVersion: "v1", kind: "Status", metadata: {}, status: "Success", ...fields };
}
