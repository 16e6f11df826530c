// Tells an add-on's controller that is at work from one that is down, or gone.
import { duration, type Entry } from "../entry.ts";
import { homeOf } from "../finalizers.ts";
import { evidenceOf, type Report } from "./evidence.ts";
import { outOfSight, restrained, unauthorized } from "./hindrances.ts";
import {
  deletedAt,
  type Inquiry,
  isInEmptiedNamespace,
  OBSTACLE,
  PATIENCE,
  type Remedy,
  RESUMES,
  SAFEGUARD,
  type Turn,
} from "./inquiry.ts";
import { outdated } from "./outdated.ts";
import { type AddOn, sight, type Sighting } from "./sighting.ts";
import { workloadsIn } from "./workloads.ts";

/** The line of evidence for a controller of which there is no sign. */
export const UNSEEN =
  "No workload that runs its controller is in sight, and only that would remove the finalizer";

const EMPTIED = "Its namespace is being deleted: any Secret or role that the cleanup needs there " +
  "has gone, and nothing new can be made.";

const words = (...sentences: (string | false | undefined)[]): string =>
  sentences.filter(Boolean).join(" ");

const leakOf = ({ about }: AddOn): string =>
  about?.leak ?? "leaves behind whatever it would clean up";

/** The turn of a controller that may be at work, or can be brought back. */
function busy({ runner, lines, isExplained }: Sighting, { evidence = [], ...own }: Remedy): Turn {
  const remedy = { ...runner?.remedy, ...own, ...evidenceOf([...lines, ...evidence]) };
  return { busy: true, isExplained, remedy };
}

/** What to say of a controller that was not found. */
async function absence(inquiry: Inquiry, entry: Entry, who = "its controller"): Promise<string> {
  const search = (await workloadsIn(inquiry.survey)).isPartial
    ? `This user cannot look for ${who} among the cluster's workloads.`
    : `No workload was found that runs ${who}: it was uninstalled, or runs under another name or ` +
      "elsewhere.";
  const perished = await isInEmptiedNamespace(inquiry, entry) &&
    "If it ran in this namespace, it went with it.";
  return words(
    search,
    "Check. Installed again, it would finish the delete, of any data too.",
    perished,
  );
}

/** The turn of a controller that has not answered the delete. */
async function silence(
  inquiry: Inquiry,
  entry: Entry,
  finalizer: AddOn,
  seen: Sighting,
): Promise<Turn> {
  const { name, about, managers } = finalizer;
  const { runner, lines, isExplained, heard, hasActed } = seen;
  const isStray = !about && seen.hasNoAuthor;
  const home = isStray && homeOf(name);
  const remarks = words(
    isExplained && "Its controller last reported the above, which may hold up its cleanup too.",
    !!heard && `Nothing has been reported for ${duration(inquiry.now - heard)}.`,
    isStray && !!managers.length &&
      `${managers.join(" and ")} only wrote it, and will not remove it.`,
    home && `Nothing is known to act on it here: that name has a meaning only ${home}.`,
  );
  // One that runs may be failing in silence, which only its log shows.
  if (runner && !runner.isSibling) {
    const evidence = await outdated(inquiry, entry, name);
    const advice = words(
      remarks,
      seen.hasLoggedIt
        ? `What its controller logs above is the likeliest cause. ${OBSTACLE}`
        : evidence.length
        ? "Its controller may have renamed or dropped this finalizer in an upgrade, and then will " +
          "never remove it. Its log or its release notes should tell."
        : "Its controller has not been seen to act, and its log may say why.",
      await isInEmptiedNamespace(inquiry, entry) && EMPTIED,
      `No removal is offered while it runs, since that ${leakOf(finalizer)}.`,
    );
    return busy(seen, { cause: `silent:${name}`, evidence, advice });
  }
  const advice = words(remarks, !home && await absence(inquiry, entry, about?.who));
  if (runner || hasActed) {
    const doubt = runner ? "the workload above may be it" : "it has reported within the hour";
    const withheld = `No removal is offered, since ${doubt}.`;
    return busy(seen, { cause: `unseen:${name}`, advice: words(advice, withheld) });
  }
  const offer = `If it is gone for good, remove the finalizer, which ${leakOf(finalizer)}:`;
  return {
    busy: false,
    isExplained,
    remedy: { cause: `finalizer:${name}`, ...evidenceOf(lines), advice },
    lastResort: home ? "Remove it:" : offer,
  };
}

/** Judges the controller of a finalizer that the control plane does not remove. */
export async function addOnTurn(
  inquiry: Inquiry,
  entry: Entry,
  finalizer: AddOn,
  reports: Report[],
): Promise<Turn> {
  const seen = await sight(inquiry, entry, finalizer, reports);
  const { runner, isExplained, heard = 0, hasActed } = seen;
  const restraint = await restrained(inquiry, entry);
  if (runner && !runner.running && !runner.isSibling) {
    const remedy = { evidence: restraint?.evidence, advice: words(RESUMES, runner.remedy.advice) };
    return { ...busy(seen, remedy), isExplained: true, isDown: true };
  }

  const warning = `No removal is offered, since that ${leakOf(finalizer)}.`;
  const isFound = !!runner && !runner.isSibling;
  const hasAnswered = hasActed && heard >= deletedAt(entry);
  // One that answered at first may have lost its rights since.
  const isBusy = hasAnswered && inquiry.now - heard < PATIENCE;
  const idle = isFound && !isBusy ? runner.workload : undefined;
  const hindrance = restraint ??
    (idle && (outOfSight(entry, idle) ?? await unauthorized(inquiry, entry, idle)));
  if (hindrance) {
    const evidence = [...hindrance.evidence!, ...runner || hasActed ? [] : [UNSEEN]];
    const advice = words(hindrance.advice, warning);
    return { ...busy(seen, { ...hindrance, evidence, advice }), isExplained: true };
  }

  const isAtWork = hasAnswered || (isFound && inquiry.now - deletedAt(entry) < PATIENCE);
  if (!isAtWork) return await silence(inquiry, entry, finalizer, seen);
  const progress = inquiry.now - deletedAt(entry) < PATIENCE
    ? "Its controller is at work. Wait, or read its log."
    : "Its controller is at work, but has not finished. If that is too long, read its log.";
  const advice = !isExplained ? progress : words(
    "Its controller is at work, and reports the above.",
    seen.isSafeguard ? SAFEGUARD : `${OBSTACLE} ${RESUMES}`,
    await isInEmptiedNamespace(inquiry, entry) && EMPTIED,
  );
  return busy(seen, { cause: `at-work:${finalizer.name}`, advice: words(advice, warning) });
}
