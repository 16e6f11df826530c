// The deletes that Kubernetes' own controllers would leave unfinished.
import { inParallel } from "../../base/pool.ts";
import { APIService, Namespace, Pod, ResourceClaim } from "../../kinds/mod.ts";
import { silentServices } from "../api_services.ts";
import { duration, type Entry, fullName, indexBy } from "../entry.ts";
import { hasEnded, nodeState } from "../pods.ts";
import { claimsOf } from "../storage.ts";
import { type Findings, namespacesOf, someOf, type Whole } from "./findings.ts";
import { type Outcome, waits } from "./outcome.ts";
import { neededWrites } from "./writes.ts";

/** What still counts as soon. */
const SOON_MS = 5 * 60_000;

/** How many nodes are read at a time. */
const WIDTH = 8;

/** Whether `entry` is deleted only once `first` has gone. */
function goesAfter({ doomed }: Outcome, entry: Entry, first: Entry): boolean {
  let fate = doomed.get(entry.uid);
  while (fate?.parent && fate.parent.uid !== first.uid) fate = doomed.get(fate.parent.uid);
  return fate?.by === "collector" && !waits(doomed.get(first.uid)!);
}

async function warnOfClaims(findings: Findings, outcome: Outcome): Promise<void> {
  const claims = outcome.of("persistentvolumeclaims").filter(({ finalizers, namespace }) =>
    finalizers.includes("kubernetes.io/pvc-protection") && !outcome.empties(namespace)
  );
  for (const [namespace, here] of indexBy(claims, ({ namespace }) => [namespace!])) {
    const pods = await findings.whole(Pod, namespace, "a pod uses a claim");
    const byClaim = indexBy(pods, ({ object }) => claimsOf(object));
    for (const claim of here) {
      const holders = (byClaim.get(claim.name) ?? []).map(({ entry }) => entry)
        .filter((pod) => !outcome.takes(pod) || goesAfter(outcome, pod, claim));
      if (!holders.length) continue;
      findings.warn("hangs", claim, `would stay terminating while used by ${someOf(holders)}`);
    }
  }
  for (const namespace of namespacesOf(outcome.of(fullName(ResourceClaim)))) {
    for (const { entry, object } of await findings.whole(ResourceClaim, namespace)) {
      const holder = object.status?.reservedFor?.find(({ uid }) =>
        !outcome.takes({ uid, namespace })
      );
      if (!holder || !outcome.takes(entry)) continue;
      const user = `${holder.resource}/${holder.name}`;
      findings.warn("hangs", entry, `would stay terminating while reserved for ${user}`);
    }
  }
}

/** How long a pod's kubelet has to stop it, in seconds. With none, it goes without the kubelet. */
function graceOf({ entry, object }: Whole<Pod>): number {
  // A second delete leaves a running grace period as it is.
  if (entry.deletionTimestamp) return entry.graceSeconds;
  return hasEnded(object) ? 0 : object.spec?.terminationGracePeriodSeconds ?? 30;
}

async function warnOfPods(findings: Findings, outcome: Outcome): Promise<void> {
  // The pods of a node that goes are deleted by force.
  const going = new Set(outcome.of("nodes").map(({ name }) => name));
  const stopping: { entry: Entry; nodeName: string; grace: number }[] = [];
  for (const namespace of namespacesOf(outcome.of("pods"))) {
    for (const pod of await findings.whole(Pod, namespace)) {
      const [entry, nodeName, grace] = [pod.entry, pod.object.spec?.nodeName, graceOf(pod)];
      if (!outcome.takes(entry) || !nodeName || going.has(nodeName) || !grace) continue;
      stopping.push({ entry, nodeName, grace });
    }
  }
  const troubles = new Map<string, string | undefined>();
  await inParallel(new Set(stopping.map(({ nodeName }) => nodeName)), WIDTH, async (name) => {
    const { trouble, gap } = await nodeState(findings.survey, name);
    findings.miss([gap], "a kubelet would stop the pods");
    troubles.set(name, trouble);
  });
  for (const { entry, nodeName, grace } of stopping) {
    const trouble = troubles.get(nodeName);
    if (trouble) {
      findings.warn("hangs", entry, `would stay terminating: its node ${nodeName} is ${trouble}`);
    } else if (grace * 1000 > SOON_MS) {
      findings.warn("hangs", entry, `may take its grace period of ${duration(grace * 1000)}`);
    }
  }
}

async function warnOfNamespaces(findings: Findings, outcome: Outcome): Promise<void> {
  const namespaces = outcome.of("namespaces");
  if (!namespaces.length) return;
  const removed = outcome.of(fullName(APIService)).map(({ name }) => name);
  const services = (await findings.whole(APIService)).map(({ object }) => object);
  // A group that fails with no APIService to blame is among the plan's gaps.
  const [unavailable] = await silentServices(findings.survey, services);
  const silent = unavailable.map(({ name }) => name).filter((name) => !removed.includes(name));
  for (const entry of namespaces) {
    for (const name of silent) {
      findings.warn(
        "hangs",
        entry,
        `would stay terminating while APIService ${name} is unavailable`,
      );
    }
    const { object, gap } = await findings.survey.get(Namespace, entry.name);
    findings.miss([gap]);
    const finalizers = object?.spec?.finalizers ?? [];
    if (object && !finalizers.includes("kubernetes")) {
      findings.warn(
        "hangs",
        entry,
        "would not be emptied: its spec lacks the finalizer kubernetes",
      );
    }
    for (const name of finalizers.filter((name) => name !== "kubernetes")) {
      const text =
        `has the finalizer ${name} in its spec: it stays until a controller removes that`;
      findings.warn("finalizer", entry, text);
    }
  }
}

/** The server refuses every update in a namespace that was finalized by force. */
async function warnOfMissingNamespaces(findings: Findings, outcome: Outcome): Promise<void> {
  for (const { entry, operation, purpose } of neededWrites(outcome)) {
    const { namespace } = entry;
    if (operation !== "UPDATE" || !namespace || outcome.empties(namespace)) continue;
    const { object, gap } = await findings.survey.get(Namespace, namespace);
    if (object || gap) continue;
    const text = `would hold up the delete: ${purpose} is refused, since its namespace is gone`;
    findings.warn("hangs", entry, text);
  }
}

/** Warns of each object that would wait for a pod, a kubelet or an API group, or is stuck already. */
export async function warnOfWaits(
  findings: Findings,
  outcome: Outcome,
  now: number,
): Promise<void> {
  for (const { entry } of outcome.doomed.values()) {
    const overdue = now - Date.parse(entry.deletionTimestamp ?? "");
    if (overdue > SOON_MS) {
      findings.warn("hangs", entry, `is stuck already: it was due to go ${duration(overdue)} ago`);
    }
  }
  await warnOfClaims(findings, outcome);
  await warnOfPods(findings, outcome);
  await warnOfNamespaces(findings, outcome);
  await warnOfMissingNamespaces(findings, outcome);
}
