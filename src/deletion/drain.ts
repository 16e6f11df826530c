// What keeps a node from being drained, which plans and explanations share.
import { Pod, PodDisruptionBudget } from "../kinds/mod.ts";
import { type Entry, entryOf, fullName, labelOf } from "./entry.ts";
import { hasEnded, isReady } from "./pods.ts";
import type { Survey } from "./survey.ts";
import type { Unchecked } from "./types.ts";
import { selects } from "./webhook_rules.ts";

/** A pod that a drain must get off its node. */
export interface Resident {
  entry: Entry;
  pod: Pod;
  /** The budget that would refuse its eviction, and the words for that. */
  refusal?: { budget: Entry; why: string; overlaps: boolean };
}

/** Whether the only budget of a pod refuses its eviction, as the API server judges that. */
function isKept({ spec, status }: PodDisruptionBudget, pod: Pod): boolean {
  const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0 } = status ?? {};
  const letsUnreadyGo = spec?.unhealthyPodEvictionPolicy === "AlwaysAllow" ||
    (desiredHealthy > 0 && currentHealthy >= desiredHealthy);
  return disruptionsAllowed <= 0 && (isReady(pod) || !letsUnreadyGo);
}

async function refusalOf(
  survey: Survey,
  pod: Pod,
  gaps: Unchecked[],
): Promise<Resident["refusal"]> {
  const { namespace, labels, deletionTimestamp } = pod.metadata;
  const kind = await survey.kindNamed(fullName(PodDisruptionBudget));
  if (!kind || deletionTimestamp || pod.status?.phase === "Pending") return undefined;
  const found = await survey.listWhole(kind, namespace);
  gaps.push(...found.gaps);
  const [first, second] = ([...found.items.values()] as PodDisruptionBudget[])
    .filter(({ spec }) => spec?.selector && selects(spec.selector, labels ?? {}));
  if (!first || (!second && !isKept(first, pod))) return undefined;
  const budget = entryOf(kind, first.metadata);
  const { currentHealthy = 0, desiredHealthy = 0 } = first.status ?? {};
  const why = second
    ? `and ${second.metadata.name} both select it, and the server evicts no pod that has two`
    : `allows no disruption (healthy pods: ${currentHealthy}, needed: ${desiredHealthy})`;
  return { budget, why: `${labelOf(budget)} ${why}`, overlaps: !!second };
}

/** The pods on a node, but for those that a drain leaves: a DaemonSet's, static and ended ones. */
export async function residentsOf(
  survey: Survey,
  node: string,
): Promise<{ residents: Resident[]; gaps: Unchecked[] }> {
  const kind = await survey.kindNamed(fullName(Pod));
  if (!kind) return { residents: [], gaps: [] };
  const found = await survey.selectWhole(Pod, { "spec.nodeName": node });
  const gaps = [...found.gaps];
  const residents: Resident[] = [];
  for (const pod of found.items.values()) {
    const entry = entryOf(kind, pod.metadata);
    if (hasEnded(pod) || entry.owners.some((o) => ["DaemonSet", "Node"].includes(o.kind))) continue;
    residents.push({ entry, pod, refusal: await refusalOf(survey, pod, gaps) });
  }
  return { residents, gaps };
}
