import type { DraftMeta } from "../wire/types.ts";

/** Names one object. */
export interface ObjectRef {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  uid: string;
}

/**
 * An object, or just what names it. With no namespace it is in the client's. With a uid, another
 * object of the same name does not count.
 */
export type DeletionTarget =
  | { apiVersion: string; kind: string; metadata: DraftMeta; [field: string]: unknown }
  | { apiVersion: string; kind: string; metadata: DraftMeta }
  | { apiVersion: string; kind: string; namespace?: string; name: string; uid?: string };

/** Something that could not be read, and so may hold more than the result shows. */
export interface Unchecked {
  apiVersion: string;
  /** Unset where a whole group did not answer. */
  kind?: string;
  /** The name for a Role's rule, such as `deployments.apps`. Unset for a whole group. */
  resource?: string;
  /** Where it was looked for. Unset for the whole cluster. */
  namespace?: string;
  /** Whether this user lacks the permission, rather than the server failing. */
  forbidden: boolean;
  message: string;
}

/** One link in the chain from a terminating object to what holds it. */
export interface Blocker {
  /**
   * - `finalizer`: `object` has the finalizer named in `finalizer`.
   * - `dependent`: `object` blocks its owner's foreground delete.
   * - `content`: `object` is left in a namespace.
   * - `instance`: `object` is left of a CRD.
   * - `in-use`: `object` is a pod that uses a claim, or the claim that a volume is bound to.
   * - `grace-period`: `object` waits for its kubelet.
   * - `node`: `object` is a pod whose node is gone or not ready.
   * - `api-service`: an API group does not answer, which stops every namespace's deletion.
   * - `owner`: `object` names an owner that the garbage collector cannot look up.
   * - `controller`: a controller reports a failure, or has not done its part yet.
   * - `cycle`: `object` waits for itself.
   * - `repeated`: what holds `object` is shown at its first place in the tree.
   * - `unchecked`: something could not be read, and may hide another blocker.
   */
  type:
    | "finalizer"
    | "dependent"
    | "content"
    | "instance"
    | "in-use"
    | "grace-period"
    | "node"
    | "api-service"
    | "owner"
    | "controller"
    | "cycle"
    | "repeated"
    | "unchecked";
  message: string;
  object?: ObjectRef;
  finalizer?: string;
  /** What to do about it. */
  advice?: string;
  /** The kubectl command that the advice ends with, as its words. */
  command?: string[];
  /** What holds this one in turn. A root has none. */
  blockers?: Blocker[];
}

/** What {@link explainDeletion} gives. */
export interface DeletionExplanation {
  state: "live" | "terminating" | "gone";
  /** Empty unless the object is terminating. */
  blockers: Blocker[];
}
