// What refuses the write that a deletion needs.
import { type Entry, labelOf } from "../entry.ts";
import { unchecked } from "../gaps.ts";
import type { Blocker } from "../types.ts";
import { backendOf, matchingWebhooks, type WebhookMatch } from "../webhooks.ts";
import { unconvertible } from "./conversion.ts";
import { evidenceOf } from "./evidence.ts";
import { missingNamespace } from "./forced.ts";
import type { Inquiry, Remedy } from "./inquiry.ts";

type Operation = "UPDATE" | "DELETE";

interface Options {
  subresource?: string;
  /** What controllers said of their writes. It shows a webhook that is up, and still fails. */
  reports?: { text: string }[];
  /** Set where this write may not be the one that is needed. */
  perhaps?: boolean;
}

/** What stands in the way of a write. */
export interface Refusals {
  blockers: Blocker[];
  /** Whether one of them is more than a "may". */
  sure: boolean;
}

const MAY_REFUSE = "may refuse";

/** A report of one of these is out of date once the Service has a ready endpoint. */
const NO_BACKEND = /service "[^"]*" not found|no endpoints available/;

/** It is undone as easily, leaves the other webhooks alone, and may be run twice. */
function failOpen({ configuration: { kind, name }, name: hook }: WebhookMatch): string[] {
  const patch = JSON.stringify({ webhooks: [{ name: hook, failurePolicy: "Ignore" }] });
  return ["kubectl", "patch", `${kind.toLowerCase()}s/${name}`, "-p", patch];
}

/** Why a webhook that the write reaches does not let it through, if that is known. */
function faultOf(
  webhook: WebhookMatch,
  dead: string | undefined,
  reports: { text: string }[],
): (Remedy & { why: string }) | undefined {
  const saying = (words: string): string[] =>
    reports.map(({ text }) => text).filter((text) => text.includes(words));
  const failures = saying(`failed calling webhook "${webhook.name}"`)
    .filter((text) => dead || !NO_BACKEND.test(text));
  if (webhook.failsClosed && (dead || failures.length)) {
    const repair = dead ? "Bring its backend back" : "Repair its backend or its caBundle";
    return {
      why: dead ?? "the last call to it failed",
      ...evidenceOf(failures),
      advice: `${repair}, or delete the configuration if it was uninstalled. ` +
        "To let writes through without its checks meanwhile:",
      command: failOpen(webhook),
    };
  }
  // A webhook that fails open can still say no, but not while it is dead.
  const denials = dead ? [] : saying(`admission webhook "${webhook.name}" denied the request`);
  if (!denials.length) return undefined;
  const advice = "It works as it was told to. Meet its demand, or exempt the object from it.";
  return { why: "it denied the last attempt", evidence: denials, advice };
}

/** What refuses this write of an object. A webhook is named only with a fault to show. */
export async function refusalsOf(
  inquiry: Inquiry,
  entry: Entry,
  operation: Operation,
  { subresource, reports = [], perhaps }: Options = {},
): Promise<Refusals> {
  const { survey } = inquiry;
  const sure = [
    ...operation === "UPDATE" ? await missingNamespace(survey, entry) : [],
    ...await unconvertible(survey, entry),
  ];
  const unsure: Blocker[] = [];
  const write = `the ${operation.toLowerCase()} of ${labelOf(entry)}` +
    (subresource ? ` (${subresource})` : "");
  const { matches } = await matchingWebhooks(survey, entry, operation, subresource);
  for (const webhook of matches) {
    const { configuration, name, failsClosed } = webhook;
    const { dead, gap } = await backendOf(survey, webhook.service);
    const fault = faultOf(webhook, dead, reports);
    if (!fault) {
      if (gap && failsClosed) unsure.push(...unchecked([gap]));
      continue;
    }
    const { why, ...remedy } = fault;
    const certain = !!remedy.evidence || (webhook.sure && !perhaps);
    (certain ? sure : unsure).push({
      type: "webhook",
      message: `Webhook ${name} of ${configuration.kind} ${configuration.name} ` +
        `${certain ? "refuses" : MAY_REFUSE} ${write}: ${why}`,
      object: configuration,
      cause: `webhook:${configuration.kind}/${configuration.name}/${name}`,
      ...remedy,
    });
  }
  return { blockers: [...sure, ...unsure], sure: sure.length > 0 };
}

/** Whether a blocker is one of `refusalsOf`'s, and more than a "may". */
export function isSureRefusal({ type, message }: Blocker): boolean {
  return type === "namespace" || (type === "webhook" && !message.includes(` ${MAY_REFUSE} the `));
}

/** The remedy for an object that a controller should write to: what refuses that, or `otherwise`. */
export function unlessRefused(
  { blockers, sure }: Refusals,
  otherwise: Remedy,
  next = "Otherwise it is its controller's turn",
): Remedy {
  if (sure) return { blockers };
  if (!blockers.length) return otherwise;
  return { blockers: [...blockers, { type: "controller", message: next, ...otherwise }] };
}
