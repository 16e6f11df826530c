// Facts about pods and their nodes that plans and explanations share.
import { Node, type Pod } from "../kinds/mod.ts";
import type { Survey } from "./survey.ts";
import type { Unchecked } from "./types.ts";

/** Whether a pod's containers have stopped for good. */
export function hasEnded({ status }: Pod): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}

/** With no field set, the node's kubelet would confirm that a pod has stopped. */
export interface NodeState {
  trouble?: "gone" | "not ready";
  /** What the node's condition says of that. */
  message?: string;
  gap?: Unchecked;
}

/** Whether the node of this name has a kubelet that answers. */
export async function nodeState(survey: Survey, name: string): Promise<NodeState> {
  const { object, gap } = await survey.get(Node, name);
  if (gap) return { gap };
  if (!object) return { trouble: "gone" };
  const ready = object.status?.conditions?.find(({ type }) => type === "Ready");
  return ready?.status === "True" ? {} : { trouble: "not ready", message: ready?.message };
}
