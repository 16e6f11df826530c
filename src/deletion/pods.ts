// Facts about pods and their nodes that plans and explanations share.
import { type ContainerStatus, Node, type Pod } from "../kinds/mod.ts";
import type { Survey } from "./survey.ts";
import type { Unchecked } from "./types.ts";

/** Whether a pod's containers have stopped for good. */
export function hasEnded({ status }: Pod): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}

/** Whether a pod's kubelet last said that it is ready. */
export function isReady({ status }: Pod): boolean {
  return !!status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
}

/** The reasons of a container that only waits its turn. */
const STARTING = ["ContainerCreating", "PodInitializing"];

const because = ({ reason, message }: { reason?: string; message?: string }): string =>
  [reason, message].filter(Boolean).join(": ");

/** The statuses of a pod's containers, those that start it first. */
export function containersOf({ status }: Pod): ContainerStatus[] {
  return [...status?.initContainerStatuses ?? [], ...status?.containerStatuses ?? []];
}

/** A container's own last words are left out: they come from its log, which may hold anything. */
function containerTrouble({ name, state, lastState }: ContainerStatus): string | undefined {
  const exit = state?.terminated ?? lastState?.terminated;
  const end = exit?.exitCode
    ? `exited with code ${exit.exitCode}${exit.reason ? ` (${exit.reason})` : ""}`
    : undefined;
  const { waiting } = state ?? {};
  if (waiting?.reason && !STARTING.includes(waiting.reason)) {
    return `container ${name}: ${because(waiting)}${end ? `; it last ${end}` : ""}`;
  }
  if (end) return `container ${name} ${state?.terminated ? end : `last ${end}`}`;
}

/** What is wrong with a pod, if it is more than being slow. */
export function troubleOf(pod: Pod): string | undefined {
  const unscheduled = pod.status?.conditions
    ?.find(({ type, status }) => type === "PodScheduled" && status === "False");
  if (unscheduled) return `it has no node: ${because(unscheduled) || "PodScheduled is False"}`;
  const troubles = containersOf(pod).flatMap((container) => containerTrouble(container) ?? []);
  if (pod.status?.reason) troubles.unshift(because(pod.status));
  return troubles.join("; ") || undefined;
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
