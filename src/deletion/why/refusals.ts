// What refuses the write that a deletion needs.
import { type Entry, fullName, isCustom, labelOf, refOf } from "../entry.ts";
import { unchecked } from "../gaps.ts";
import { type NeededWrite, POLICY_NAMED, probe, type Verdict, WEBHOOK_NAMED } from "../probe.ts";
import type { Blocker } from "../types.ts";
import { type Check, checksOf, MEET_DEMAND } from "./checks.ts";
import { failedConversion, unconvertible } from "./conversion.ts";
import { evidenceOf } from "./evidence.ts";
import { missingNamespace } from "./forced.ts";
import { type Inquiry, OBSTACLE, type Remedy } from "./inquiry.ts";
import { schemaSuspects } from "./schema.ts";

interface Options extends Pick<NeededWrite, "subresource" | "without"> {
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
  /** Lines of evidence on what else could refuse it. */
  suspects: string[];
  /** Set where only a dry run was told no, so that the controller may not have got that far. */
  isUntried?: boolean;
  /** Whether the same write by hand would fail too, though the controller's may not. */
  barred?: boolean;
}

const MAY_REFUSE = "may refuse";
const DRY_RUN = "A dry run as this user got";
const PERHAPS_USER = "A webhook that tests who writes may answer the controller otherwise";
const MOST_SUSPECTS = 5;
/** How the line starts that names no suspect. */
export const UNTOLD = "A dry run could not tell whether it is refused";

/** The blocker for a refusal that none of the checks in sight has made itself. */
function refusalByServer(entry: Entry, write: string, verdict: Verdict, checks: Check[]): Blocker {
  const { text, code } = verdict;
  const evidence = [`${DRY_RUN}: ${text}`];
  const [webhook, policy] = [WEBHOOK_NAMED, POLICY_NAMED].map((form) => form.exec(text)?.[1]);
  if (webhook || policy) {
    const [type, name] = webhook ? ["webhook", webhook] as const : ["policy", policy] as const;
    const advice = text.includes("failed calling") ? "Have its backend repaired." : MEET_DEMAND;
    const message = `The ${type} ${name} refuses ${write}`;
    return { type, message, cause: `${type}:${name}`, evidence, advice };
  }
  const mutators = code === 422 ? checks.filter((one) => one.mutates && one.mayRefuse) : [];
  const titles = mutators.map(({ title }) => title).join(" or ");
  // A stored object of a built-in kind is valid, so it is what was done to it on the way.
  if (mutators.length && !isCustom(entry.resource)) {
    const [{ type, object, cause }] = mutators;
    const advice = "Have it leave such updates alone: limit it to CREATE, or exempt the object.";
    const message = `${titles} changes ${write}, so that the server refuses it`;
    return { type, message, object, cause, evidence, advice };
  }
  const kind = fullName(entry.resource);
  const isSchema = code === 422 && isCustom(entry.resource);
  return {
    type: "refused",
    message: `${isSchema ? `The schema of the CRD ${kind}` : "The server"} refuses ${write}`,
    object: refOf(entry),
    cause: `refused:${kind}:${text.replaceAll(entry.name, "")}`,
    evidence: mutators.length ? [...evidence, `${titles} may have changed it first`] : evidence,
    advice: isSchema
      ? "Patch the object so that it is valid. Its controller can then finish."
      : `${OBSTACLE} Its controller tries again by itself.`,
  };
}

/** The lines that name what could refuse a write, where no dry run has told. */
function suspectLines(suspects: string[], verdict: Verdict | undefined): string[] {
  if (verdict && verdict.outcome !== "unknown") return [];
  const lines = suspects.slice(0, MOST_SUSPECTS).map((suspect) => `Suspect: ${suspect}`);
  const more = suspects.length - MOST_SUSPECTS;
  if (more > 0) lines.push(`Suspect: ${more} more`);
  if (verdict) return [...lines, `${UNTOLD}: ${verdict.text}`];
  return lines.length ? [...lines, "--probe would tell whether the write is refused"] : [];
}

/** What refuses this write of an object. A check is blamed only with a fault to show. */
export async function refusalsOf(
  inquiry: Inquiry,
  entry: Entry,
  operation: NeededWrite["operation"],
  { subresource, without, reports = [], perhaps }: Options = {},
): Promise<Refusals> {
  const { survey } = inquiry;
  const needed = { entry, operation, subresource, without };
  const part = subresource ? ` (${subresource})` : "";
  const write = `the ${operation.toLowerCase()} of ${labelOf(entry)}${part}`;
  const sure = [
    ...operation === "UPDATE" ? await missingNamespace(survey, entry) : [],
    ...await unconvertible(survey, entry),
  ];
  const checks = await checksOf(survey, needed);
  const unmet = operation === "UPDATE" && !sure.length ? await schemaSuspects(inquiry, entry) : [];
  const likeness = [...unmet];
  for (const check of checks) likeness.push(`${check.cause} ${(await check.faultIn([]))?.why}`);
  const verdict = sure.length ? undefined : await probe(survey, needed, likeness);
  const answer = verdict?.outcome === "refused" ? `${DRY_RUN}: ${verdict.text}` : undefined;
  const passes = verdict?.outcome === "passes";
  const said = [...answer ? [answer] : [], ...reports.map(({ text }) => text)];

  const unsure: Blocker[] = [];
  const suspects: string[] = [];
  const notes: string[] = [];
  let [isBlamed, isUntried, barred] = [false, false, false];
  for (const { type, title, object, cause, gap, ...check } of checks) {
    const fault = await check.faultIn(said);
    if (!fault) {
      if (check.mayRefuse) suspects.push(`${title} matches the ${operation.toLowerCase()}${part}`);
      if (gap && !passes) unsure.push(...unchecked([gap]));
      continue;
    }
    const { why, quotes, denies, evidence = [], ...remedy } = fault;
    const isReported = quotes.some((quote) => quote !== answer);
    const isAnswer = quotes.includes(answer!);
    isBlamed ||= isAnswer;
    barred ||= !remedy.command && !passes;
    if (passes && !isReported && !check.testsUser) continue;
    if (denies && !isReported && check.testsUser) {
      notes.push(answer!, `${title} tests who writes, so the controller may get another answer`);
      continue;
    }
    const isGuess = denies && !isReported;
    const certain = !passes && (isReported || ((isAnswer || check.sure) && !perhaps));
    isUntried ||= !!isGuess;
    (certain ? sure : unsure).push({
      type,
      message: `${title} ${certain ? "refuses" : MAY_REFUSE} ${write}: ${why}`,
      object,
      cause,
      ...evidenceOf([
        ...quotes,
        ...evidence,
        ...isGuess && type === "webhook" ? [PERHAPS_USER] : [],
      ]),
      ...remedy,
    });
  }
  if (answer && !isBlamed) {
    const conversion = await failedConversion(survey, entry, answer);
    (perhaps ? unsure : sure).push(conversion ?? refusalByServer(entry, write, verdict!, checks));
    barred ||= !conversion;
  }
  return {
    blockers: [...sure, ...unsure],
    sure: sure.length > 0,
    suspects: sure.length ? [] : [...notes, ...suspectLines([...suspects, ...unmet], verdict)],
    isUntried,
    barred,
  };
}

/** The refusals of several writes, all of which are needed. */
export function together(...all: Refusals[]): Refusals {
  return {
    blockers: all.flatMap(({ blockers }) => blockers),
    sure: all.some(({ sure }) => sure),
    // Only the last of a repeated line stays, so that the hint at --probe ends the list.
    suspects: [...new Set(all.flatMap(({ suspects }) => suspects).reverse())].reverse(),
  };
}

/** Whether a blocker is one of `refusalsOf`'s, and more than a "may". */
export function isSureRefusal({ type, message }: Blocker): boolean {
  return ["namespace", "webhook", "policy", "refused"].includes(type) &&
    !message.includes(` ${MAY_REFUSE} the `);
}

/** The remedy for an object that a controller should write to: what refuses that, or `remedy`. */
export function unlessRefused(
  { blockers, sure, suspects }: Refusals,
  remedy: Remedy,
  next = "Otherwise it is its controller's turn",
): Remedy {
  if (sure) return { blockers };
  const otherwise = { ...remedy, ...evidenceOf([...remedy.evidence ?? [], ...suspects]) };
  if (!blockers.length) return otherwise;
  return { blockers: [...blockers, { type: "controller", message: next, ...otherwise }] };
}
