import { PersistentVolume, Pod, VolumeAttachment } from "../../kinds/mod.ts";
import { type Entry, indexBy, label } from "../entry.ts";
import { unchecked } from "../gaps.ts";
import { hasEnded, nodeState } from "../pods.ts";
import { claimsOf } from "../storage.ts";
import type { Blocker } from "../types.ts";
import { type Use, usedBy } from "./in_use.ts";
import { entryFor, type Inquiry } from "./inquiry.ts";

const DETACH = {
  advice: "Once you are sure that the machine no longer writes to the disk, have it detached:",
  ended: true,
  pending: true,
};

/** The pods on an attachment's node that have its volume. */
async function mountersOf({ survey }: Inquiry, { spec }: VolumeAttachment): Promise<Pod[]> {
  const volume = await survey.get(PersistentVolume, spec.source?.persistentVolumeName ?? "");
  const { namespace, name } = volume.object?.spec?.claimRef ?? {};
  if (!namespace || !name) return [];
  return [...(await survey.listWhole(Pod, namespace)).items.values()]
    .filter((pod) =>
      pod.spec?.nodeName === spec.nodeName && !hasEnded(pod) && claimsOf(pod).includes(name)
    );
}

/** What keeps a volume attached to a node that is still there. */
export async function mounted(
  inquiry: Inquiry,
  attachment: VolumeAttachment,
): Promise<Omit<Use, "relation">> {
  const entry = await entryFor(inquiry, VolumeAttachment, attachment);
  const pods = await inquiry.passesOver?.(entry, "referents")
    ? []
    : await mountersOf(inquiry, attachment);
  const evidence = pods.map(({ metadata }) => {
    const daemon = metadata.ownerReferences?.find(({ kind }) => kind === "DaemonSet");
    const stays = daemon ? `. It is of DaemonSet ${daemon.name}, so a drain leaves it there` : "";
    return `${label({ kind: "Pod", ...metadata })} has the volume mounted${stays}`;
  });
  const advice =
    "kube-controller-manager deletes it once no pod on that node has the volume mounted." +
    (pods.length ? "" : " If none has, read its log.");
  return { evidence, advice, pending: true };
}

/** What holds `external-attacher/*` on a volume. */
export async function attachmentsOf(inquiry: Inquiry, volume: Entry): Promise<Blocker[]> {
  const { survey } = inquiry;
  const { items, gaps } = await survey.listWhole(VolumeAttachment);
  const byVolume = await survey.once("attachments by volume", () => {
    const volumeOf = ({ spec }: VolumeAttachment) => [spec.source?.persistentVolumeName ?? ""];
    return Promise.resolve(indexBy(items.values(), volumeOf));
  });
  const blockers: Blocker[] = [];
  for (const attachment of byVolume.get(volume.name) ?? []) {
    const { nodeName } = attachment.spec;
    const gone = (await nodeState(survey, nodeName)).trouble === "gone";
    blockers.push(
      await usedBy(inquiry, VolumeAttachment, attachment, {
        relation: `attaches it to the node ${nodeName}${gone ? ", which is gone" : ""}`,
        ...gone ? DETACH : await mounted(inquiry, attachment),
      }),
    );
  }
  return [...blockers, ...unchecked(gaps)];
}
