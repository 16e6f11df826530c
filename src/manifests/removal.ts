import { KubeError } from "../base/errors.ts";
import { inParallel } from "../base/pool.ts";
import type { Config } from "../client/config.ts";
import { deleteAt } from "../client/delete.ts";
import { tryLookUp } from "../client/objects.ts";
import { waitForDeleted } from "../client/wait.ts";
import type { CommonDeleteOptions } from "../wire/delete_options.ts";
import { describeHold } from "../wire/deletion.ts";
import { hasCode, WaitTimeoutError } from "../wire/errors.ts";
import { type ObjectAddress, pathOf } from "../wire/paths.ts";
import type { KubeObject } from "../wire/types.ts";
import { label, type ManifestRef } from "./manifest.ts";
import type { Role } from "./roles.ts";

/** Where one object stands. */
export interface DeleteProgress extends ManifestRef {
  /**
   * The states of a delete, and two more. `"failed"`: its delete was refused, or it outlasted a
   * wait. `"skipped"`: it was left alone, since an object that failed may still need it.
   */
  state: "gone" | "absent" | "terminating" | "accepted" | "failed" | "skipped";
  /** Why it failed, or was skipped. */
  message?: string;
  /** The failure. A `WaitTimeoutError` means that it is stuck in its deletion. */
  error?: KubeError;
}

/** One object on its way out. */
export interface Removal {
  ref: ManifestRef;
  role: Role;
  /** Unset where its kind is not served. */
  address?: ObjectAddress;
  /** As last seen, if it could be read. */
  live?: KubeObject;
  /** Unset until its turn has come. */
  outcome?: DeleteProgress;
}

/** What every step of one `deleteAll` shares. */
export interface Run {
  config: Config;
  options: CommonDeleteOptions;
  timeoutMs: number;
  onProgress?: (progress: DeleteProgress) => void;
}

/** How many requests, or watches, are open at a time. */
export const WIDTH = 8;

/** Records an object's state, and tells the caller. */
export function report(
  run: Run,
  removal: Removal,
  state: DeleteProgress["state"],
  why?: Pick<DeleteProgress, "message" | "error">,
): void {
  removal.outcome = { ...removal.ref, state, ...why };
  run.onProgress?.(removal.outcome);
}

/** Gives back a failure that is one object's alone. An abort, or a bug, ends the whole run. */
export function survivable(run: Run, error: unknown): KubeError {
  run.options.signal?.throwIfAborted();
  if (error instanceof KubeError) return error;
  throw error;
}

/** Records a failure. */
export function fail(run: Run, removal: Removal, error: KubeError): void {
  report(run, removal, "failed", { message: error.message, error });
}

/** Deletes an object, unless that has been done. */
export async function remove(run: Run, removal: Removal): Promise<void> {
  const { address, live, role } = removal;
  const options = { ...run.options, ignoreNotFound: true };
  // Old servers refuse a second delete of a Namespace.
  if (role === "namespace" && live?.metadata.deletionTimestamp) {
    return report(run, removal, "terminating");
  }
  const result = await deleteAt(run.config, address!, options).catch((e) => survivable(run, e));
  if (!(result instanceof KubeError)) report(run, removal, result.state);
  // Discovery still listed the kind, so its CRD has only just gone.
  else if (role === "custom" && hasCode(result, 404)) report(run, removal, "absent");
  else fail(run, removal, result);
}

/** After a wait for several objects has failed, finds out which of them are left. */
async function recheck(run: Run, removal: Removal, cause: KubeError): Promise<void> {
  const { ref, address } = removal;
  const now = await tryLookUp(run.config, address!, run.options);
  if (now === undefined || now && now.metadata.uid !== (address!.uid ?? now.metadata.uid)) {
    return report(run, removal, "gone");
  }
  if (!(cause instanceof WaitTimeoutError)) return fail(run, removal, cause);
  const hold = now ? describeHold(now, Date.now()) : "it could not be read";
  const message = `Waited ${run.timeoutMs} ms for ${label(ref)} to go: ${hold}`;
  fail(run, removal, new WaitTimeoutError(message, { last: now ?? undefined }));
}

/** Waits for those that are terminating, with one watch for each kind and namespace. */
export async function waitForRemovals(run: Run, removals: Removal[]): Promise<void> {
  const { config, options: { dryRun, signal } } = run;
  if (dryRun) return;
  const collections = new Map<string, Removal[]>();
  for (const removal of removals) {
    const state = removal.outcome?.state;
    if (state !== "terminating" && state !== "accepted") continue;
    const key = pathOf({ ...removal.address!, name: undefined });
    if (!collections.get(key)?.push(removal)) collections.set(key, [removal]);
  }
  const deadline = performance.now() + run.timeoutMs;
  await inParallel(collections.values(), WIDTH, async (members) => {
    const awaited = members.map(({ address }) => ({ ...address! }));
    const { resource, namespace } = awaited[0];
    const wait = { timeoutMs: Math.max(deadline - performance.now(), 1) };
    const handle = { config, scope: { resource, namespace } };
    const error = await waitForDeleted(handle, awaited, { wait, signal })
      .catch((error) => survivable(run, error));
    if (error) await inParallel(members, WIDTH, (removal) => recheck(run, removal, error));
    else for (const removal of members) report(run, removal, "gone");
  });
}
