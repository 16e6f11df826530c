/**
 * What an operator is made of: a cache, a reconcile loop, finalizers and leader election.
 *
 * @module
 */

export {
  type ControllerOptions,
  type OwnedKind,
  type ReconcileResult,
  runController,
} from "./controller.ts";
export type { OnError } from "./failures.ts";
export { type FinalizerOptions, withFinalizer } from "./finalizer.ts";
export { createInformer, type Informer, type InformerOptions } from "./informer.ts";
export { type LeaderOptions, LeaseLostError, runAsLeader } from "./leader.ts";
export type { Indexer, InformerEvent } from "./store.ts";
