// What keeps a kubelet that answers from ending a pod.
import type { Pod } from "../../kinds/mod.ts";
import { duration, type Entry } from "../entry.ts";
import { containersOf } from "../pods.ts";
import { evidenceOf, reportsOf } from "./evidence.ts";
import { deletedAt, type Inquiry, PATIENCE, type Remedy } from "./inquiry.ts";
import { faultsOfNode } from "./node_faults.ts";
import { logsOf } from "./workloads.ts";

/** How long a healthy kubelet may take, past the grace period, to kill a pod and clean up. */
const SLACK = 30_000;

/** The containers that still run, and whether each has a preStop hook. */
function runningIn(pod: Pod): { name: string; hasHook: boolean }[] {
  const specs = [...pod.spec?.initContainers ?? [], ...pod.spec?.containers ?? []];
  return containersOf(pod).filter(({ state }) => state?.running).map(({ name }) => {
    return { name, hasHook: !!specs.find((one) => one.name === name)?.lifecycle?.preStop };
  });
}

/** What the kubelet last said of a pod's containers, where it has said anything. */
function containerLines(pod: Pod | undefined): string[] {
  if (!pod || !containersOf(pod).length) return [];
  const lines = runningIn(pod).map(({ name, hasHook }) =>
    `Its container ${name} has not stopped${hasHook ? ", and has a preStop hook" : ""}`
  );
  return lines.length ? lines : ["None of its containers runs any more"];
}

/** The remedy for a pod whose containers take their time, as a long grace period lets them. */
function lingering(inquiry: Inquiry, entry: Entry, pod: Pod): Remedy {
  const doing = runningIn(pod).some(({ hasHook }) => hasHook)
    ? "It waits in its preStop hook or, if that has ended, is finishing its work"
    : "It is finishing its work or ignores the signal";
  const age = duration(inquiry.now - deletedAt(entry));
  return {
    first: logsOf(entry),
    advice:
      `It was told to stop ${age} ago. ${doing}, and is killed only when its grace period ends. ` +
      "A forced delete would cut that work short.",
  };
}

/** What is known of a pod that its kubelet has not removed. */
export async function kubeletTurn(inquiry: Inquiry, entry: Entry, pod?: Pod): Promise<Remedy> {
  const nodeName = pod?.spec?.nodeName;
  const kubelet = `the kubelet${nodeName ? ` on ${nodeName}` : ""}`;
  const warnings = (await reportsOf(inquiry, entry)).filter(({ trouble }) => trouble);
  const told = ({ evidence = [], ...remedy }: Remedy): Remedy => ({
    ...remedy,
    ...evidenceOf([...warnings, ...containerLines(pod), ...evidence]),
  });
  const runs = !!pod && runningIn(pod).length > 0;
  if (Date.parse(entry.deletionTimestamp!) + SLACK > inquiry.now) {
    const cause = "grace-period";
    if (inquiry.now - deletedAt(entry) < PATIENCE || !pod) {
      const advice = `Wait: ${kubelet} removes it once its containers have stopped.`;
      return told({ cause, advice });
    }
    if (runs) return told({ cause, ...lingering(inquiry, entry, pod) });
  }
  const { evidence = [], first } = pod ? await faultsOfNode(inquiry, entry, pod, runs) : {};
  const undone = runs ? "been able to kill it" : "freed its volumes or its network";
  const advice =
    `${warnings.length || evidence.length ? "Unless the above tells why, read" : "Read"} ` +
    `the log of ${kubelet}, which has not ${undone}. ` +
    "A forced delete would leave on the node all that remains.";
  return told({ cause: `kubelet:${nodeName ?? ""}`, evidence, ...first && { first }, advice });
}
