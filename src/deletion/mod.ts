/**
 * Says what a delete would take with it, and why one is stuck. Both only read.
 *
 * @module
 */

export { explainDeletion, type ExplainOptions } from "./explain.ts";
export { planDeletion, planDeletions, type PlanOptions } from "./plan/plan.ts";
export type { CombinedPlan, DeletionPlan, PlanNote, PlanWarningType } from "./plan/types.ts";
export type {
  Blocker,
  DeletionExplanation,
  DeletionTarget,
  ObjectRef,
  Unchecked,
} from "./types.ts";
