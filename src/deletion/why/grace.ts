import type { Pod } from "../../kinds/mod.ts";
import { duration, type Entry, isOf, kubectl, refOf } from "../entry.ts";
import { unchecked } from "../gaps.ts";
import { nodeState } from "../pods.ts";
import type { Blocker } from "../types.ts";
import type { Inquiry } from "./inquiry.ts";
import { kubeletTurn } from "./kubelet.ts";
import { refusalsOf, together, unlessRefused } from "./refusals.ts";

/** A node that is only out of reach may still run its pods, so no command speaks for it. */
const OUT_OF_REACH = "Bring the node back. Do not delete the pod by force: it may still run, and " +
  "its replacement would run beside it. Kubernetes lets go of it once its Node has been removed, " +
  "which is for a machine that is off for good.";

/** Why no kubelet will confirm that the pod has stopped, if that is so. */
async function nodeTrouble(inquiry: Inquiry, pod: Entry, nodeName: string): Promise<Blocker[]> {
  const { trouble, message, gap } = await nodeState(inquiry.survey, nodeName);
  if (gap) return unchecked([gap]);
  if (!trouble) return [];
  const blocker = { type: "node", object: refOf(pod), cause: `node:${nodeName}` } as const;
  if (trouble === "not ready") {
    const state = `Its node ${nodeName} is not ready${message ? ` (${message})` : ""}`;
    const effect = "so its kubelet may never confirm that it stopped";
    return [{ ...blocker, message: `${state}, ${effect}`, advice: OUT_OF_REACH }];
  }
  return [{
    ...blocker,
    message: `Its node ${nodeName} is gone, so no kubelet will confirm that it stopped`,
    advice: "Once you are sure that the machine no longer runs the pod:",
    // With a finalizer on the pod, kubectl would wait for what a later command does.
    command: kubectl("delete", pod, "--force", "--grace-period=0")
      .concat(pod.finalizers.length ? ["--wait=false"] : []),
  }];
}

/** The lost node of a pod that only finalizers keep. Their controllers may wait for it to end. */
export async function lostNode(inquiry: Inquiry, pod: Entry): Promise<Blocker[]> {
  const { object } = await inquiry.whole<Pod>(pod);
  const nodeName = object?.status?.phase === "Running" && object.spec?.nodeName;
  const { trouble } = nodeName ? await nodeState(inquiry.survey, nodeName) : {};
  if (!trouble) return [];
  return [{
    type: "node",
    message: `Its node ${nodeName} is ${trouble}, so it still reads as running, and a controller ` +
      "that waits for its containers to stop waits for ever",
    object: refOf(pod),
    cause: `node:${nodeName}:unreported`,
    ...trouble === "not ready" ? { advice: OUT_OF_REACH } : {
      advice: "Once you are sure that the machine no longer runs the pod, say that it has ended:",
      command: kubectl("patch", pod, "--subresource=status", "-p", '{"status":{"phase":"Failed"}}'),
    },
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
  if (!isOf(entry, "pods")) return { ...blocker, cause: "grace-period" };
  const { object, gap } = await inquiry.whole<Pod>(entry);
  const nodeName = object?.spec?.nodeName ?? undefined;
  const trouble = nodeName
    ? await nodeTrouble(inquiry, entry, nodeName)
    : unchecked(gap ? [gap] : []);
  // The kubelet ends a pod with a delete of its own, and so does a forced one.
  const deletes = await refusalsOf(inquiry, entry, "DELETE");
  if (trouble[0]?.type === "node") {
    return { ...blocker, blockers: [...deletes.blockers, ...trouble] };
  }
  const updates = await refusalsOf(inquiry, entry, "UPDATE", { subresource: "status" });
  const refusals = together(deletes, updates, { blockers: trouble, sure: false, suspects: [] });
  const turn = await kubeletTurn(inquiry, entry, object);
  return { ...blocker, ...unlessRefused(refusals, turn, "Otherwise it is the kubelet's turn") };
}
