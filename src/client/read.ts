import { BOOLEAN, checkOptions, FUNCTION, NAME } from "../base/check.ts";
import { addressOf } from "../wire/paths.ts";
import type { Target } from "../wire/types.ts";
import { callObject, handleFor, ifMissing } from "./objects.ts";
import type { Handle } from "./send.ts";

/** What `get` and `find` take. */
export interface GetOptions {
  /** Such as `"status"`. `"scale"` gives a Scale, and any other the object itself. */
  subresource?: string;
  /** Gets the warnings of this call, in place of the client's `onWarning`. */
  onWarning?: (warning: string) => void;
  signal?: AbortSignal;
}

type Options = GetOptions & { metadataOnly?: boolean };

/** Reads the object that has the target's name now. */
export async function get<T>(handle: Handle, target: Target, options: Options = {}): Promise<T> {
  checkOptions("get", options, { subresource: NAME, metadataOnly: BOOLEAN, onWarning: FUNCTION });
  const { config, scope } = handleFor(handle, options);
  const { subresource, ...what } = options;
  const address = { ...addressOf(scope, target), subresource };
  return await callObject(config, "GET", address, what);
}

/** As `get`, but a missing object is `undefined`. */
export function find<T>(handle: Handle, target: Target, options?: Options): Promise<T | undefined> {
  return get<T>(handle, target, options).catch(ifMissing);
}
