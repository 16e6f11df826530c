// A node's finalizer, or its machine's, mostly waits until the node is drained.
import { isRecord } from "../../../base/json.ts";
import { Node, VolumeAttachment } from "../../../kinds/mod.ts";
import { type Resident, residentsOf } from "../../drain.ts";
import { type Entry, isOf, labelOf, refOf } from "../../entry.ts";
import { nodeState } from "../../pods.ts";
import type { Blocker, Unchecked } from "../../types.ts";
import { mounted } from "../attachments.ts";
import { withStatus } from "../evidence.ts";
import { usedBy } from "../in_use.ts";
import { type Inquiry, waitFor } from "../inquiry.ts";

/** What keeps a node from being drained. */
export interface Drain {
  blockers: Blocker[];
  /** Whether pods still run on it. */
  isBusy: boolean;
  gaps: Unchecked[];
}

/** The annotations by which autoscalers let a pod refuse its eviction. */
const PINS = /\/do-not-(disrupt|evict)$/;

/** Whether a node has been closed to new pods, as whatever drains it does first. */
function isCordoned({ spec }: Node): boolean {
  return !!spec?.unschedulable ||
    !!spec?.taints?.some(({ key }) => /disrupt|delet|terminat|drain/i.test(key));
}

/** The node itself, or the cordoned node that a custom object's status says that it stands for. */
async function nodeOf(inquiry: Inquiry, entry: Entry): Promise<Node | undefined> {
  if (isOf(entry, "nodes")) return (await inquiry.whole<Node>(entry)).object;
  if (!/Machine|Node/.test(entry.resource.kind)) return undefined;
  const status = (await withStatus(inquiry, entry))?.status;
  const name = isRecord(status) &&
    (isRecord(status.nodeRef) ? status.nodeRef.name : status.nodeName);
  if (typeof name !== "string") return undefined;
  const { object } = await inquiry.survey.get(Node, name);
  return object && isCordoned(object) ? object : undefined;
}

function keeperOf({ entry, pod, refusal }: Resident): Blocker | undefined {
  const cannot = `${labelOf(entry)} cannot be evicted`;
  if (refusal) {
    return {
      type: "budget",
      message: `${cannot}: ${refusal.why}`,
      object: refOf(refusal.budget),
      cause: `budget:${refusal.budget.uid}`,
      advice: refusal.overlaps
        ? "Have the workload's owner keep one budget for it. The drain then goes on by itself."
        : "Bring up more healthy pods elsewhere, until the budget can spare this one. The drain " +
          "then goes on by itself. If it can never spare one, ask the workload's owner.",
    };
  }
  const [pin] = Object.entries(pod.metadata.annotations ?? {})
    .find(([key, value]) => PINS.test(key) && value === "true") ?? [];
  if (!pin || entry.deletionTimestamp) return undefined;
  return {
    type: "in-use",
    message: `${cannot}: it has the annotation ${pin}`,
    object: refOf(entry),
    cause: `in-use:${entry.uid}`,
    advice: "Its owner asked that it not be interrupted. Let it finish, or ask them.",
  };
}

async function attachmentsOn(inquiry: Inquiry, node: string): Promise<Blocker[]> {
  const { items } = await inquiry.survey.listWhole(VolumeAttachment);
  const blockers: Blocker[] = [];
  for (const attachment of items.values()) {
    if (attachment.spec?.nodeName !== node) continue;
    const use = {
      relation: `attaches a volume to the node ${node}`,
      ...await mounted(inquiry, attachment),
    };
    blockers.push(await usedBy(inquiry, VolumeAttachment, attachment, use));
  }
  return blockers;
}

/** What is left on the node that an object is, or stands for. */
export async function drainOf(inquiry: Inquiry, entry: Entry): Promise<Drain | undefined> {
  const node = await nodeOf(inquiry, entry);
  if (!node) return undefined;
  const { name } = node.metadata;
  const { residents, gaps } = await residentsOf(inquiry.survey, name);
  const messageOf = ({ entry }: Resident): string =>
    `${labelOf(entry)} is still on the node ${name}`;
  const blockers = residents.flatMap((resident): Blocker[] => {
    const [keeper, object] = [keeperOf(resident), refOf(resident.entry)];
    return keeper
      ? [{ type: "in-use", message: messageOf(resident), object, blockers: [keeper] }]
      : [];
  });
  // On a node that nothing is seen to drain, these are no more than bystanders.
  if (isCordoned(node)) {
    for (const one of residents.filter(({ entry }) => entry.deletionTimestamp)) {
      blockers.push(
        await waitFor(inquiry, "in-use", one.entry, messageOf(one), () => Promise.resolve({})),
      );
    }
    if (!residents.length) blockers.push(...await attachmentsOn(inquiry, name));
  }
  const { trouble } = await nodeState(inquiry.survey, name);
  return { blockers, isBusy: !trouble && residents.length > 0, gaps };
}
