import { isRecord } from "../../base/json.ts";
import { own, put } from "../values.ts";

/** Applies a merge patch (RFC 7386). It changes neither argument. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const merged = isRecord(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    put(merged, key, value === null ? undefined : mergePatch(own(merged, key), value));
  }
  return merged;
}
