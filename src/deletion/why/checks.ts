// The webhooks and policies that a write must pass, each with the faults that it can be seen to have.
import { label } from "../entry.ts";
import { type BoundPolicy, matchingPolicies, missingParameters } from "../policies.ts";
import { type NeededWrite, POLICY_NAMED } from "../probe.ts";
import type { Survey } from "../survey.ts";
import type { ObjectRef, Unchecked } from "../types.ts";
import { backendOf, matchingWebhooks, type WebhookMatch } from "../webhooks.ts";
import { mend, type Steps } from "./backends.ts";

/** Why a check does not let a write through, and what to do. */
export interface Fault extends Steps {
  why: string;
  /** The refusals that name it. */
  quotes: string[];
  /** Set where it works, and says no. */
  denies?: boolean;
}

/** One webhook or policy that a write must pass. */
export interface Check {
  type: "webhook" | "policy";
  title: string;
  object: ObjectRef;
  cause: string;
  /** Whether the write surely reaches it. */
  sure: boolean;
  /** Whether it can refuse anything. One that is down and fails open cannot. */
  mayRefuse: boolean;
  mutates: boolean;
  /** Whether its configuration shows that it looks at who writes. */
  testsUser: boolean;
  gap?: Unchecked;
  /** Its fault, going by the API's objects and by these words of the server, if it has one. */
  faultIn(refusals: string[]): Promise<Fault | undefined> | Fault | undefined;
}

export const MEET_DEMAND: string =
  "It works as it was told to. If that is to protect the object, leave it so for as long as anyone " +
  "may need that: once its demand is met, the deletion goes on, and cannot be undone.";

/** A report of one of these is out of date once the Service has a ready endpoint. */
const NO_BACKEND = /service "[^"]*" not found|no endpoints available/;

const testsUser = (spec: unknown): boolean => /userInfo|authorizer/.test(JSON.stringify(spec));

/** It is undone as easily, leaves the other webhooks alone, and may be run twice. */
function failOpen({ configuration: { kind, name }, name: hook }: WebhookMatch): string[] {
  const patch = JSON.stringify({ webhooks: [{ name: hook, failurePolicy: "Ignore" }] });
  return ["kubectl", "patch", `${kind.toLowerCase()}s/${name}`, "-p", patch];
}

async function webhookCheck(survey: Survey, webhook: WebhookMatch): Promise<Check> {
  const { configuration, name, failsClosed, service, sure, spec } = webhook;
  const { dead, gap } = await backendOf(survey, service);
  return {
    type: "webhook",
    title: `Webhook ${name} of ${label(configuration)}`,
    object: configuration,
    cause: `webhook:${configuration.kind}/${configuration.name}/${name}`,
    sure,
    mayRefuse: failsClosed || !dead,
    mutates: configuration.kind.startsWith("Mutating"),
    testsUser: testsUser(spec.matchConditions ?? []),
    gap: failsClosed ? gap : undefined,
    async faultIn(refusals) {
      const saying = (words: string): string[] => refusals.filter((text) => text.includes(words));
      const failures = saying(`failed calling webhook "${name}"`)
        .filter((text) => dead || gap || !NO_BACKEND.test(text));
      if (failsClosed && (dead || failures.length)) {
        const steps = await mend(survey, service, failures.join(" "), {
          advice: "Bring its backend back, or delete the configuration if it was uninstalled. " +
            "To let writes through without its checks meanwhile:",
          command: failOpen(webhook),
        });
        return { why: dead ?? "the last call to it failed", quotes: failures, ...steps };
      }
      // A webhook that fails open can still say no, but not while it is dead.
      const quotes = dead ? [] : saying(`admission webhook "${name}" denied the request`);
      if (!quotes.length) return undefined;
      return { why: "it denied the last attempt", quotes, advice: MEET_DEMAND, denies: true };
    },
  };
}

async function policyCheck(survey: Survey, one: BoundPolicy, namespace?: string): Promise<Check> {
  const { policy, binding, mutates, spec } = one;
  const missing = await missingParameters(survey, one, namespace);
  return {
    type: "policy",
    title: `${label(policy)}, with the binding ${binding.name},`,
    object: policy,
    cause: `policy:${policy.kind}/${policy.name}`,
    // The parameters are looked up before any condition is tried.
    sure: true,
    mayRefuse: true,
    mutates,
    testsUser: !missing && testsUser(spec),
    faultIn(refusals) {
      const quotes = refusals.filter((text) => POLICY_NAMED.exec(text)?.[1] === policy.name);
      const advice = `Restore that. If the policy was uninstalled, delete ${label(binding)}.`;
      if (missing) return { why: missing, quotes, advice };
      if (!quotes.length) return undefined;
      return { why: "it denied the last attempt", quotes, advice: MEET_DEMAND, denies: true };
    },
  };
}

/** All that a write must pass, as far as this user can see. */
export async function checksOf(survey: Survey, write: NeededWrite): Promise<Check[]> {
  const { entry, operation, subresource } = write;
  const checks: Check[] = [];
  for (const webhook of (await matchingWebhooks(survey, entry, operation, subresource)).matches) {
    checks.push(await webhookCheck(survey, webhook));
  }
  for (const policy of await matchingPolicies(survey, write)) {
    checks.push(await policyCheck(survey, policy, entry.namespace));
  }
  return checks;
}
