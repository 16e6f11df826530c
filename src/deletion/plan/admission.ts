// The webhooks and admission policies that have a say in a delete.
import { label } from "../entry.ts";
import { backendOf, matchingWebhooks, type WebhookMatch } from "../webhooks.ts";
import { lossOf, type LostBackends } from "./backends.ts";
import type { Findings } from "./findings.ts";
import type { Outcome } from "./outcome.ts";
import { deniersOf, readPolicies, warnOfLostParameters } from "./policies.ts";
import { type NeededWrite, neededWrites } from "./writes.ts";

function warn(findings: Findings, write: NeededWrite, sure: boolean, why: string): void {
  const fate = write.byUser ? "be refused" : "hold up the delete";
  const text = `${sure ? "would" : "may"} ${fate}: ${write.purpose} must pass ${why}`;
  findings.warn(write.byUser ? "refused" : "hangs", write.entry, text);
}

async function warnOfWebhook(
  findings: Findings,
  outcome: Outcome,
  lost: LostBackends,
  write: NeededWrite,
  { configuration, name, failsClosed, service, sure }: WebhookMatch,
): Promise<void> {
  const goes = outcome.takes(configuration);
  // A controller tries again, and gets through once the configuration has gone.
  if (goes && !write.byUser) return;
  const { dead, gap } = await backendOf(findings.survey, service);
  findings.miss([gap], "a webhook would answer");
  if (dead && !failsClosed) return;
  const webhook = `the webhook ${name} of ${label(configuration)}`;
  const loss = failsClosed ? lossOf(lost, service) : undefined;
  const unless = goes ? ". Delete that configuration first" : "";
  if (dead) warn(findings, write, sure && !goes, `${webhook}, and ${dead}${unless}`);
  else if (loss) warn(findings, write, false, `${webhook}, which would lose ${loss}${unless}`);
  else warn(findings, write, false, `${webhook}, whose answer is unknown`);
}

/** Warns of each write that a webhook or an admission policy would refuse, or could. */
export async function warnOfAdmission(
  findings: Findings,
  outcome: Outcome,
  lost: LostBackends,
): Promise<void> {
  const { survey } = findings;
  const hooked = (await findings.webhooks()).length > 0;
  const policies = await readPolicies(findings, outcome);
  warnOfLostParameters(findings, outcome, policies);
  if (!hooked && !policies.length) return;
  for (const write of neededWrites(outcome)) {
    const { entry, operation, subresource } = write;
    const found = hooked
      ? await matchingWebhooks(survey, entry, operation, subresource)
      : undefined;
    for (const match of found?.matches ?? []) {
      await warnOfWebhook(findings, outcome, lost, write, match);
    }
    for (const { entry: policy, goes } of await deniersOf(survey, policies, write)) {
      if (goes && !write.byUser) continue;
      warn(
        findings,
        write,
        false,
        `ValidatingAdmissionPolicy ${policy.name}, which is not evaluated`,
      );
    }
  }
}
