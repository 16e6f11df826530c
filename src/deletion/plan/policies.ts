// Which ValidatingAdmissionPolicies apply to a write. Their CEL is not evaluated.
import {
  type MatchResources,
  Namespace,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
  type ValidatingWebhook,
} from "../../kinds/mod.ts";
import { groupOf } from "../../wire/resource.ts";
import { type Entry, labelOf } from "../entry.ts";
import type { Survey } from "../survey.ts";
import { isCalled, selects, type Write } from "../webhook_rules.ts";
import { servedVersions } from "../webhooks.ts";
import type { Findings } from "./findings.ts";
import type { Outcome } from "./outcome.ts";
import type { NeededWrite } from "./writes.ts";

/** A policy, with a binding that makes it deny. */
export interface BoundPolicy {
  entry: Entry;
  spec: ValidatingAdmissionPolicy["spec"];
  binding: ValidatingAdmissionPolicyBinding["spec"];
  /** Whether either of the two is among the doomed. */
  goes: boolean;
}

const ANY = ["*"];
const EVERYTHING = [{ apiGroups: ANY, apiVersions: ANY, operations: ANY, resources: ["*/*"] }];

/** Every policy that can deny a write. */
export async function readPolicies(findings: Findings, outcome: Outcome): Promise<BoundPolicy[]> {
  const whether = "a policy would refuse the delete";
  const bindings = (await findings.whole(ValidatingAdmissionPolicyBinding, undefined, whether))
    .filter(({ object }) => object.spec?.validationActions?.includes("Deny"));
  if (!bindings.length) return [];
  const policies = await findings.whole(ValidatingAdmissionPolicy, undefined, whether);
  return bindings.flatMap((bound) =>
    policies.filter(({ entry }) => entry.name === bound.object.spec?.policyName)
      .map(({ entry, object: { spec } }) => {
        const goes = outcome.takes(entry) || outcome.takes(bound.entry);
        return { entry, spec, binding: bound.object.spec, goes };
      })
  );
}

/** A policy matches as a webhook does, but may also name objects and exclude some. */
function matches(match: MatchResources | undefined, write: Write, name: string): boolean {
  const { resourceRules, excludeResourceRules, ...selectors } = match ?? {};
  const covers = (rules: MatchResources["resourceRules"] = []): boolean => {
    const named = rules.filter((rule) =>
      !rule.resourceNames?.length || rule.resourceNames.includes(name)
    );
    return isCalled({ ...selectors, rules: named } as ValidatingWebhook, write) !== "no";
  };
  return covers(resourceRules?.length ? resourceRules : EVERYTHING) &&
    !covers(excludeResourceRules);
}

/** The policies that this write must pass. */
export async function deniersOf(
  survey: Survey,
  policies: BoundPolicy[],
  { entry, operation, subresource }: NeededWrite,
): Promise<BoundPolicy[]> {
  if (!policies.length) return [];
  const { resource, namespace, name, labels } = entry;
  const equivalents = await servedVersions(survey, resource);
  const { object } = namespace ? await survey.get(Namespace, namespace) : {};
  const namespaceLabels = object && (object.metadata.labels ?? {});
  const write = { operation, resource, subresource, equivalents, labels, namespaceLabels };
  return policies.filter(({ spec, binding }) =>
    matches(spec?.matchConstraints, write, name) && matches(binding?.matchResources, write, name)
  );
}

/** Warns of each doomed object that a policy which stays takes its parameters from. */
export function warnOfLostParameters(
  findings: Findings,
  { doomed }: Outcome,
  policies: BoundPolicy[],
): void {
  for (const { entry: policy, spec, binding, goes } of policies) {
    const [kind, ref] = [spec?.paramKind, binding?.paramRef];
    if (goes || !kind || !ref) continue;
    for (const { entry } of doomed.values()) {
      const { resource, namespace, name, labels } = entry;
      const ofKind = resource.kind === kind.kind &&
        groupOf(resource.apiVersion) === groupOf(kind.apiVersion ?? "");
      const there = !ref.namespace || ref.namespace === namespace;
      if (ofKind && there && (ref.name ? ref.name === name : selects(ref.selector, labels))) {
        findings.warn("breaks", entry, `holds the parameters of ${labelOf(policy)}`);
      }
    }
  }
}
