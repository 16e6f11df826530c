import process from "node:process";

/** The same jobs, done in the way that each client's own manual shows. */
export interface Subject {
  /** Deletes a ConfigMap. With `options` it names a propagation policy, which takes a body. */
  remove(name: string, options: boolean): Promise<unknown>;
  /** Gives every pod of the namespace. */
  list(): Promise<unknown[]>;
  /** Counts the pods of the namespace without keeping them. */
  iterate?(): Promise<number>;
  /** Calls `onEvent` for each pod of the namespace, and then for each change. */
  watch(onEvent: () => void): Promise<unknown>;
}

export const { KUBE_SERVER: server = "", KUBE_TOKEN: token = "", KUBE_NAMESPACE: namespace = "" } =
  process.env;

/** Long enough that a watch outlasts the time for which the benchmark pauses it. */
export const timeoutMs = 240_000;
