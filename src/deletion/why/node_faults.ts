// What is wrong with the programs on a node that a kubelet needs to take a pod down.
import { CSINode, Node, PersistentVolume, PersistentVolumeClaim, Pod } from "../../kinds/mod.ts";
import { type Entry, labelOf } from "../entry.ts";
import { hasEnded, isReady, troubleOf } from "../pods.ts";
import { claimsOf } from "../storage.ts";
import type { Survey } from "../survey.ts";
import { entryFor, type Inquiry, type Remedy } from "./inquiry.ts";
import { generalError, namedError } from "./logged.ts";
import { conditionsOf, sentence } from "./status.ts";
import { logsOf } from "./workloads.ts";

/** The conditions by which a kubelet, or a problem detector, says that a node is unwell. */
const UNWELL = /Pressure|Unavailable|Unhealthy|Deadlock|Readonly|Corrupt|Frequent|Problem/;

/** A volume that a CSI driver must unmount. */
interface Mount {
  driver: string;
  name: string;
  /** What a log may call it. */
  ids?: string[];
}

async function mountsOf(survey: Survey, pod: Pod): Promise<Mount[]> {
  const mounts: Mount[] = (pod.spec?.volumes ?? [])
    .flatMap(({ name, csi }) => csi ? [{ driver: csi.driver, name }] : []);
  for (const name of claimsOf(pod)) {
    const claim = await survey.get(PersistentVolumeClaim, name, pod.metadata.namespace);
    const volumeName = claim.object?.spec?.volumeName ?? "";
    const csi = (await survey.get(PersistentVolume, volumeName)).object?.spec?.csi;
    if (csi) {
      mounts.push({ driver: csi.driver, name: volumeName, ids: [volumeName, csi.volumeHandle] });
    }
  }
  return mounts;
}

/** Whether a pod mounts a folder of the node's whose path has this part. */
function reaches({ spec }: Pod, part: string): boolean {
  return !!spec?.volumes?.some(({ hostPath }) => `${hostPath?.path}/`.includes(`/${part}/`));
}

/** A driver's plugin gives the kubelet a socket, in a folder that is mostly named after it. */
function isPluginOf(pod: Pod, driver: string): boolean {
  const args = pod.spec?.containers.flatMap(({ args = [] }) => args) ?? [];
  return reaches(pod, driver) ||
    (reaches(pod, "plugins_registry") && args.some((arg) => arg.split(/[=/]/).includes(driver)));
}

/** The lines that tell of a node's faults, and the step of reading the likeliest log. */
export async function faultsOfNode(
  inquiry: Inquiry,
  entry: Entry,
  pod: Pod,
  runs: boolean,
): Promise<Pick<Remedy, "evidence" | "first">> {
  const { survey } = inquiry;
  const nodeName = pod.spec?.nodeName;
  if (!nodeName) return {};
  const evidence = conditionsOf((await survey.get(Node, nodeName)).object?.status)
    .filter(({ type, status }) => status === "True" && UNWELL.test(type))
    .map(({ type, message }) => sentence(`Its node has the condition ${type}`, message));
  // The volumes and the network are freed only once the containers have stopped.
  if (runs || await inquiry.passesOver?.(entry, "referents")) return { evidence };

  const { items } = await survey.selectWhole(Pod, { "spec.nodeName": nodeName });
  const agents = [...items.values()].filter((one) =>
    one.metadata.uid !== entry.uid && !hasEnded(one)
  );
  let first: Remedy["first"];
  async function examine(agent: Pod, role: string, ids?: string[]): Promise<void> {
    const own = await entryFor(inquiry, Pod, agent);
    const logger = { name: own.name, pods: [agent] };
    const ready = isReady(agent);
    const error = await namedError(inquiry, entry, logger, ids) ??
      (!ready && await generalError(inquiry, entry, logger));
    if (ready && !error) return;
    const state = ready ? "is running" : sentence("is not ready", troubleOf(agent) ?? "");
    evidence.push(`${labelOf(own)}, ${role}, ${state}`, ...error ? [error] : []);
    first ??= logsOf(own);
  }

  const registered = (await survey.get(CSINode, nodeName)).object?.spec;
  for (const { driver, name, ids } of await mountsOf(survey, pod)) {
    if (registered && !registered.drivers?.some((one) => one.name === driver)) {
      evidence.push(
        `Its volume ${name} cannot be unmounted: the CSI driver ${driver} is not registered ` +
          `on ${nodeName}`,
      );
    }
    const plugin = agents.find((agent) => isPluginOf(agent, driver));
    if (plugin) await examine(plugin, `which must unmount its volume ${name}`, ids);
  }
  const network = !pod.spec?.hostNetwork && agents.find((agent) => reaches(agent, "cni"));
  if (network) await examine(network, "the node's network plugin");
  return { evidence: [...new Set(evidence)], first };
}
