import type { KubeObject } from "../wire/types.ts";

/** Told of a failure that is survived, and of the object that it is about, if any. */
export type OnError = (error: unknown, object?: KubeObject) => unknown;

/** An object in words, such as `ConfigMap "team-a/settings"`. */
export function titleOf({ kind, metadata: { namespace, name } }: KubeObject): string {
  return `${kind} ${JSON.stringify([namespace, name].filter(Boolean).join("/"))}`;
}

function log(error: unknown, object?: KubeObject): void {
  const about = object ? ` ${titleOf(object)}:` : "";
  // As an argument, since the first one is a format.
  console.error("%s", `kubefetch:${about}`, error);
}

/** Calls a user's function without waiting for it. What it throws or rejects with goes to `fail`. */
export function contain(run: () => unknown, fail: (error: unknown) => void): void {
  try {
    (run() as Promise<unknown> | undefined)?.then?.(undefined, fail);
  } catch (error) {
    fail(error);
  }
}

/** `onError`, made never to throw. With none, failures go to the console rather than nowhere. */
export function reporter(onError: OnError = log): (error: unknown, about?: unknown) => void {
  return (error, about) => {
    // What an informer's transform has made may be no object of the cluster.
    const object = (about as KubeObject | undefined)?.metadata ? about as KubeObject : undefined;
    contain(() => onError(error, object), log);
  };
}

/** Whether an error only says that the work was stopped by this signal. */
export function isAbortOf(signal: AbortSignal, error: unknown): boolean {
  // Node's own functions wrap the reason.
  return signal.aborted && (error === signal.reason || (error as Error)?.name === "AbortError");
}
