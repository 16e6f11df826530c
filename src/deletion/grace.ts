import { Node, type Pod } from "../kinds/mod.ts";
import { duration, type Entry, isOf, kubectl, refOf } from "./entry.ts";
import { type Inquiry, unchecked } from "./inquiry.ts";
import type { Blocker } from "./types.ts";

/** Why no kubelet will confirm that the pod has stopped, if that is so. */
async function nodeTrouble(inquiry: Inquiry, pod: Entry, nodeName: string): Promise<Blocker[]> {
  const { object: node, gap } = await inquiry.survey.get(Node, nodeName);
  if (gap) return unchecked([gap]);
  const ready = node?.status?.conditions?.find(({ type }) => type === "Ready");
  if (ready?.status === "True") return [];
  const why = ready?.message ? ` (${ready.message})` : "";
  return [{
    type: "node",
    message: node
      ? `Its node ${nodeName} is not ready${why}, so its kubelet may never confirm that it stopped`
      : `Its node ${nodeName} is gone, so no kubelet will confirm that it stopped`,
    object: refOf(pod),
    advice: `${node ? "Bring the node back. Or, once" : "Once"} you are sure that the machine ` +
      "no longer runs the pod:",
    command: kubectl("delete", pod, "--force", "--grace-period=0"),
  }];
}

/** What holds an object that has a grace period. Its end removes nothing: only the kubelet does. */
export async function gracePeriod(inquiry: Inquiry, entry: Entry): Promise<Blocker> {
  const left = Date.parse(entry.deletionTimestamp!) - inquiry.now;
  const end = left > 0 ? `ends in ${duration(left)}` : `ended ${duration(-left)} ago`;
  const blocker: Blocker = {
    type: "grace-period",
    message: `Its grace period of ${entry.graceSeconds}s ${end}`,
    object: refOf(entry),
  };
  if (!isOf(entry, "pods")) return blocker;
  const { object, gap } = await inquiry.whole<Pod>(entry);
  const nodeName = object?.spec?.nodeName;
  const blockers = nodeName
    ? await nodeTrouble(inquiry, entry, nodeName)
    : unchecked(gap ? [gap] : []);
  if (blockers.length) blocker.blockers = blockers;
  if (blockers[0]?.type === "node") return blocker;
  const kubelet = `the kubelet${nodeName ? ` on ${nodeName}` : ""}`;
  blocker.advice = left > 0
    ? `Wait: ${kubelet} removes it once its containers have stopped.`
    : `Read the log of ${kubelet}: a container may not stop, or a volume not unmount.`;
  return blocker;
}
