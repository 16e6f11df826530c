import type { PropagationPolicy } from "../../wire/delete_options.ts";
import { CRDS, type Entry, isOf } from "../entry.ts";
import { isEvent } from "../survey.ts";

const ORPHAN_BY_DEFAULT = ["batch/v1 Job", "v1 ReplicationController", "batch/v1beta1 CronJob"];

/** The policy that an object's own finalizers ask for, if any. */
export function finalizerPolicy({ finalizers }: Entry): PropagationPolicy | undefined {
  if (finalizers.includes("orphan")) return "Orphan";
  return finalizers.includes("foregroundDeletion") ? "Foreground" : undefined;
}

/** The policy that the server applies to a DELETE which asks for this one, or for none. */
export function policyOf(entry: Entry, asked?: PropagationPolicy): PropagationPolicy {
  const { resource } = entry;
  if (isEvent(resource)) return "Background";
  // The DELETE that marks a CRD takes no policy, nor does one that finds a grace period running,
  // or a Namespace already terminating.
  const deaf = entry.deletionTimestamp
    ? entry.graceSeconds > 0 || isOf(entry, "namespaces")
    : isOf(entry, CRDS);
  if (deaf) return finalizerPolicy(entry) ?? "Background";
  const orphans = ORPHAN_BY_DEFAULT.includes(`${resource.apiVersion} ${resource.kind}`);
  return asked ?? finalizerPolicy(entry) ?? (orphans ? "Orphan" : "Background");
}
