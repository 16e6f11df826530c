// The webhooks and aggregated APIs that would be left with nothing to answer them.
import { APIService, CustomResourceDefinition, Pod, Service } from "../../kinds/mod.ts";
import { type Entry, label, labelOf, refOf } from "../entry.ts";
import { isReady } from "../pods.ts";
import type { ObjectRef } from "../types.ts";
import { selects } from "../webhook_rules.ts";
import type { ServiceRef } from "../webhooks.ts";
import { type Findings, namespacesOf, type Whole } from "./findings.ts";
import type { Outcome } from "./outcome.ts";

/** What the deletes take from each Service that could no longer answer, by its namespace and name. */
export type LostBackends = Map<string, string>;

const keyOf = ({ namespace, name }: Pick<Entry, "namespace" | "name">): string =>
  `${namespace}/${name}`;

/** What the deletes take from this Service, if it could then no longer answer. */
export function lossOf(lost: LostBackends, service?: ServiceRef | null): string | undefined {
  return service ? lost.get(keyOf(service)) : undefined;
}

function isServing(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && isReady(pod);
}

/** Finds each Service that would go, or lose its last ready pod or its own Endpoints. */
export async function lostBackends(findings: Findings, outcome: Outcome): Promise<LostBackends> {
  const lost: LostBackends = new Map();
  const slices = outcome.of("endpointslices.discovery.k8s.io").map(({ namespace, labels }) => {
    return { namespace, name: labels?.["kubernetes.io/service-name"] ?? "" };
  });
  const unlisted = new Set([...outcome.of("endpoints"), ...slices].map(keyOf));
  const parts = ["pods", "endpoints", "endpointslices.discovery.k8s.io"].flatMap(outcome.of);
  for (const namespace of namespacesOf(parts).filter((name) => !outcome.empties(name))) {
    let inNamespace: Whole<Pod>[] | undefined;
    for (const { entry, object: { spec } } of await findings.whole(Service, namespace)) {
      const matchLabels = spec?.selector ?? {};
      if (!Object.keys(matchLabels).length) {
        // With no selector, nothing writes its endpoints again.
        if (unlisted.has(keyOf(entry))) {
          lost.set(keyOf(entry), `the endpoints of ${labelOf(entry)}`);
        }
        continue;
      }
      inNamespace ??= await findings.whole(Pod, namespace);
      const pods = inNamespace.filter((pod) => selects({ matchLabels }, pod.entry.labels));
      const left = pods.filter((pod) => !outcome.takes(pod.entry));
      if (left.length < pods.length && !left.some(({ object }) => isServing(object))) {
        lost.set(keyOf(entry), `the pods of ${labelOf(entry)}`);
      }
    }
  }
  for (const service of outcome.of("services")) lost.set(keyOf(service), labelOf(service));
  return lost;
}

/** Warns of each webhook and APIService that stays while its backend goes. */
export async function warnOfLostBackends(
  findings: Findings,
  outcome: Outcome,
  lost: LostBackends,
): Promise<void> {
  if (!lost.size) return;
  function warn(user: ObjectRef, service: ServiceRef | undefined, then: string): void {
    const loss = lossOf(lost, service);
    if (!loss || outcome.takes(user)) return;
    findings.say("breaks", user, `${label(user)} would lose its backend, ${loss}: ${then}`);
  }

  for (const { configuration, name, failsClosed, service } of await findings.webhooks()) {
    const then = failsClosed ? "then fails" : "then goes unchecked";
    warn(configuration, service, `each write that its webhook ${name} matches ${then}`);
  }
  const whether = "an API would lose its backend";
  for (const { entry, object } of await findings.whole(APIService, undefined, whether)) {
    const { namespace = "", name = "" } = object.spec?.service ?? {};
    warn(
      refOf(entry),
      { namespace, name },
      "its API then fails, and no namespace can finish deleting",
    );
  }
  for (
    const { entry, object } of await findings.whole(CustomResourceDefinition, undefined, whether)
  ) {
    const service = object.spec?.conversion?.webhook?.clientConfig?.service;
    warn(refOf(entry), service, "its objects can then no longer be converted between versions");
    // Emptying a CRD reads its objects in the stored version, which older ones are not in.
    const loss = lossOf(lost, service);
    if (loss && outcome.takes(entry) && (object.status?.storedVersions?.length ?? 0) > 1) {
      findings.warn("hangs", entry, `may stay terminating: converting its objects needs ${loss}`);
    }
  }
}
