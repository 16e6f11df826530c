// Which lists a plan needs, and what goes according to them.
import type { DiscoveredResource } from "../../discovery/mod.ts";
import { type Entry, isOf } from "../entry.ts";
import type { Found, Survey } from "../survey.ts";
import { cascade } from "./cascade.ts";
import { Findings, namespacesOf } from "./findings.ts";
import { type Doomed, type Outcome, outcomeOf } from "./outcome.ts";

function merged(lists: Found[]): Found {
  if (lists.length === 1) return lists[0];
  const items = new Map(lists.flatMap(({ items }) => [...items]));
  return { items, gaps: lists.flatMap(({ gaps }) => gaps) };
}

/** The objects of some kinds: in the whole cluster, or in the namespaces of the targets. */
async function candidates(
  { survey, everywhere }: Findings,
  kinds: DiscoveredResource[],
  targets: Entry[],
): Promise<Found> {
  const named = targets.filter((target) => isOf(target, "namespaces")).map(({ name }) => name);
  const namespaces = new Set([...named, ...namespacesOf(targets)].filter(Boolean));
  return await survey.scan(kinds, async (kind) => {
    const lists: Found[] = [];
    if (everywhere || !kind.namespaced) {
      lists.push(await survey.list(kind));
      // One who may not look into other namespaces may still see these.
      if (!kind.namespaced || !lists[0].gaps[0]?.forbidden) return lists[0];
    }
    for (const namespace of namespaces) lists.push(await survey.list(kind, namespace));
    return merged(lists);
  });
}

/** Adds what the collector ignores but a namespace takes with it, which is mostly Events. */
async function withUncollected(findings: Findings, outcome: Outcome): Promise<Outcome> {
  const { survey } = findings;
  const namespaces = new Map(outcome.of("namespaces").map((entry) => [entry.name, entry]));
  if (!namespaces.size) return outcome;
  const [only] = namespaces.size === 1 ? namespaces.keys() : [];
  const collected = new Set(await survey.collectedKinds());
  const kinds = (await survey.kinds()).filter((kind) => kind.namespaced && !collected.has(kind));
  const { items, gaps } = await survey.scan(kinds, (kind) => survey.list(kind, only));
  findings.miss(gaps);
  const { doomed, survivors } = outcome;
  for (const entry of items.values()) {
    const parent = namespaces.get(entry.namespace!);
    if (!parent || doomed.has(entry.uid)) continue;
    doomed.set(entry.uid, { entry, policy: "Background", by: "parent", parent });
  }
  return outcomeOf(doomed, survivors);
}

/** Lists all that could depend on the roots, and follows the deletes through it. */
export async function reach(survey: Survey, roots: Doomed[]): Promise<[Findings, Outcome]> {
  const targets = roots.map(({ entry }) => entry);
  const everywhere = targets.some(({ namespace }) => !namespace);

  async function among(kinds: DiscoveredResource[]): Promise<[Findings, Outcome]> {
    const findings = new Findings(survey, everywhere);
    const { items, gaps } = await candidates(findings, kinds, targets);
    findings.miss([...await survey.brokenGroups(), ...gaps]);
    return [findings, await withUncollected(findings, await cascade(findings, roots, items))];
  }

  const kinds = await survey.collectedKinds();
  if (everywhere) return await among(kinds);
  const near = await among(kinds.filter(({ namespaced }) => namespaced));
  // A cluster-scoped object that names a namespaced owner is never collected. But it does block
  // that owner's foreground delete, and is cut loose by an orphaning one.
  const policies = [...near[1].doomed.values()].map(({ policy }) => policy);
  return policies.every((policy) => policy === "Background") ? near : await among(kinds);
}
