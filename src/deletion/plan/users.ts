import { type Entry, fullName, indexBy, refOf } from "../entry.ts";
import { type Findings, namespacesOf, someOf } from "./findings.ts";
import type { Outcome } from "./outcome.ts";
import { referrers } from "./references.ts";

const keyOf = (kind: string, namespace = "", name = ""): string => `${kind} ${namespace} ${name}`;

/** Warns of each object that would go while one that stays still needs it. */
export async function warnOfUsers(findings: Findings, outcome: Outcome): Promise<void> {
  const users = new Map<Entry, Set<Entry>>();
  for (const { kind, of, needs } of referrers()) {
    // What is in a namespace that goes has no user left there.
    const needed = of.flatMap(outcome.of)
      .filter(({ namespace }) => !kind.namespaced || !outcome.empties(namespace));
    const byKey = indexBy(
      needed,
      (one) => [keyOf(fullName(one.resource), one.namespace, one.name)],
    );
    const namespaces = namespacesOf(needed);
    const everywhere = needed.some(({ namespace }) => !namespace || !kind.namespaced);
    for (const namespace of everywhere ? [undefined] : namespaces) {
      for (const { entry: user, object } of await findings.whole(kind, namespace)) {
        if (outcome.takes(user) || user.deletionTimestamp) continue;
        for (const [kind, name, where = user.namespace] of needs(object)) {
          const key = keyOf(fullName(kind), kind.namespaced ? where : undefined, name);
          const [used] = byKey.get(key) ?? [];
          if (used) users.set(used, (users.get(used) ?? new Set<Entry>()).add(user));
        }
      }
    }
  }
  for (const [used, all] of users) {
    findings.warn("breaks", used, `is still needed by ${someOf([...all])}`);
  }
  for (const node of outcome.of("nodes")) {
    const message = `The pods on Node ${node.name} would be deleted by force, whatever their ` +
      "disruption budgets say, and though they may still run. Drain it first";
    findings.say("breaks", refOf(node), message);
  }
}
