/**
 * Says what a delete would take with it, and why one is stuck. Both only read.
 *
 * @module
 */

export { explainDeletion, type ExplainOptions } from "./explain.ts";
export { planDeletion, type PlanOptions } from "./plan.ts";
export type {
  Blocker,
  DeletionExplanation,
  DeletionPlan,
  DeletionTarget,
  ObjectRef,
  PlanNote,
  Unchecked,
} from "./types.ts";
