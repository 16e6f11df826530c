/**
 * What an operator is made of: controllers, caches, finalizers, leader election, conditions,
 * Events, probes and metrics, and admission webhooks.
 *
 * @module
 */

export { admissionHandler } from "./admission.ts";
export type { AdmissionUser } from "./admission_review.ts";
export type {
  AdmissionContext,
  AdmissionOptions,
  AdmissionRequest,
  AdmissionWrite,
  IncomingObject,
} from "./admission_types.ts";
export { generationChanged } from "./changes.ts";
export { type ConditionOf, type ConditionUpdate, setCondition } from "./conditions.ts";
export { type Controller, createController, runController } from "./controller.ts";
export type { ControllerFinalizer, ControllerOptions } from "./controller_options.ts";
export type { OnError } from "./failures.ts";
export { type FinalizerOptions, withFinalizer } from "./finalizer.ts";
export {
  type AsRead,
  createInformer,
  type Informer,
  type InformerOptions,
  type ObjectCache,
} from "./informer.ts";
export { type LeaderOptions, LeaseLostError, runAsLeader } from "./leader.ts";
export { controllerRef } from "./owner.ts";
export { ReconcileTimeoutError } from "./reconciler.ts";
export { createRecorder, type Recorder, type RecorderOptions } from "./recorder.ts";
export type { ReconcileResult } from "./requeue.ts";
export type { ObjectKey, OwnedKind, WatchedKind, WatchMap } from "./sources.ts";
export type { ControllerStats, Histogram } from "./stats.ts";
export { statusHandler } from "./status_handler.ts";
export type { Indexer, InformerEvent } from "./store.ts";
