import { checkOptions, NAME } from "../base/check.ts";
import { addressOf } from "../wire/paths.ts";
import type { KubeObject, Target } from "../wire/types.ts";
import { callObject, ifMissing } from "./objects.ts";
import type { Handle } from "./send.ts";

/** What `get` and `find` take. */
export interface GetOptions {
  /** Such as `"status"`. `"scale"` gives a Scale, and any other the object itself. */
  subresource?: string;
  signal?: AbortSignal;
}

/** Reads the object that has the target's name now. */
export async function get(
  { config, scope }: Handle,
  target: Target,
  options: GetOptions = {},
): Promise<KubeObject> {
  checkOptions("get", options, { subresource: NAME });
  const { subresource, signal } = options;
  return await callObject(config, "GET", { ...addressOf(scope, target), subresource }, { signal });
}

/** As `get`, but a missing object is `undefined`. */
export function find(
  handle: Handle,
  target: Target,
  options?: GetOptions,
): Promise<KubeObject | undefined> {
  return get(handle, target, options).catch(ifMissing);
}
