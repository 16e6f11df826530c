// What can be seen of an add-on's controller: who wrote its finalizer, what it said, and what runs it.
import { controllingOwner, duration, type Entry } from "../entry.ts";
import type { KnownFinalizer } from "../finalizers.ts";
import { bearsOnDelete, type Report } from "./evidence.ts";
import { deletedAt, type Inquiry } from "./inquiry.ts";
import { generalError, namedError } from "./logged.ts";
import { saysSafeguard } from "./needs/words.ts";
import type { Runner } from "./runners.ts";

/** The field managers of Kubernetes itself, whose words are not an add-on's. */
const KUBERNETES = /^(kube-(controller-manager|apiserver|scheduler)|kubelet|k3s)$/;
/** Those that write what a manifest says, and clean nothing up. */
const APPLIER = /^(kubectl(-.*)?|helm|argocd-(controller|server)|before-first-apply)$/;

const MINUTE = 60_000;
/** Longer than a controller's usual backoff of at most 17 minutes, and as long as Events last. */
const SILENT_AFTER = 60 * MINUTE;

/** A finalizer that the control plane does not remove, with the field managers that wrote it. */
export interface AddOn {
  name: string;
  about?: KnownFinalizer;
  managers: string[];
  runner?: Runner;
}

const isWriterOnly = (manager: string): boolean =>
  KUBERNETES.test(manager) || APPLIER.test(manager);

/** The owner from whose template Kubernetes copied a finalizer, if it did. */
function templateOf(entry: Entry, managers: string[]): Entry["owners"][0] | undefined {
  const isCopied = managers.length > 0 && managers.every((manager) => KUBERNETES.test(manager));
  return isCopied ? controllingOwner(entry) : undefined;
}

/** Where a finalizer came from, such as `set by db-operator`. */
export function originOf(entry: Entry, managers: string[]): string {
  const owner = templateOf(entry, managers);
  if (owner) return `copied from the template of ${owner.kind} ${owner.name}`;
  return `set by ${managers.join(" and ") || "an unknown manager"}`;
}

/** Those of a finalizer's writers that may also remove it. k3s runs controllers of its own. */
export function authorsOf(entry: Entry, managers: string[]): string[] {
  return managers
    .filter((one) => !isWriterOnly(one) || (one === "k3s" && !templateOf(entry, managers)));
}

/** The writes since the delete that only a controller would make. They show even in metadata. */
function writesSince({ now }: Inquiry, entry: Entry, managers: string[]): Report[] {
  return (entry.writes ?? [])
    .filter(({ manager, time }) => time > deletedAt(entry) && !isWriterOnly(manager))
    .filter(({ manager, status }) => status || managers.includes(manager))
    .map(({ manager, time }) => {
      const text = `${manager} wrote to it ${duration(now - time)} ago, after the delete`;
      return { text, time, by: [manager], trouble: false };
    });
}

/** What a finalizer's own controller has said or done, without what the others' have. */
function signsOf(
  inquiry: Inquiry,
  entry: Entry,
  { about, managers }: AddOn,
  reports: Report[],
): { said: Report[]; wrote: Report[] } {
  const others = (entry.managers ?? []).flat()
    .filter((manager) => !isWriterOnly(manager) && !managers.includes(manager));
  // An old cloud's service controller is part of kube-controller-manager.
  const isItsProgram = (by: string): boolean =>
    about?.program === "cloud-controller-manager" || authorsOf(entry, managers).includes(by);
  const isAnothers = (by: string): boolean =>
    others.includes(by) || (KUBERNETES.test(by) && !isItsProgram(by));
  const isItsOwn = ({ by }: Report): boolean => !by.length || !by.every(isAnothers);
  const wrote = writesSince(inquiry, entry, managers).filter(isItsOwn);
  return { said: reports.filter(isItsOwn), wrote };
}

/** Many controllers say the same in a condition, in an Event and in their log. */
function withoutEchoes(lines: string[]): string[] {
  return lines.filter((line, index) => {
    const quote = /^The log of .*?: (.+)/.exec(line)?.[1];
    return !quote || !lines.slice(0, index).some((earlier) => earlier.endsWith(`: ${quote}`));
  });
}

/** What can be seen of a finalizer's controller. */
export interface Sighting {
  runner?: Runner;
  /** The lines of evidence: what it said or else did, and how it is doing. */
  lines: string[];
  /** Whether it reports trouble. */
  isExplained: boolean;
  /** Whether it has logged an error with the object's name, which is less than a report. */
  hasLoggedIt: boolean;
  /** Whether its trouble is a refusal to destroy something. */
  isSafeguard: boolean;
  /** When it last said or did anything. */
  heard?: number;
  /** Whether that was lately, and no more than a little before the delete. */
  hasActed: boolean;
  /** Whether the finalizer was written only by those who clean nothing up, or by nobody known. */
  hasNoAuthor: boolean;
}

/** Weighs the signs of the controller of a finalizer that the control plane does not remove. */
export async function sight(
  inquiry: Inquiry,
  entry: Entry,
  finalizer: AddOn,
  reports: Report[],
): Promise<Sighting> {
  const { runner, managers } = finalizer;
  const { said, wrote } = signsOf(inquiry, entry, finalizer, reports);
  const signs = [...said, ...wrote];
  const isLate = ({ time }: Report): boolean => !!runner || inquiry.now - time < SILENT_AFTER;
  const troubles = said.filter(({ trouble }) => trouble);
  const hasTold = runner?.running && troubles.some(({ time }) => time >= deletedAt(entry));
  const logger = !hasTold && !runner?.isSibling && runner?.logger;
  const named = logger && await namedError(inquiry, entry, logger);
  const error = named || (logger && await generalError(inquiry, entry, logger));
  return {
    runner,
    lines: withoutEchoes([
      ...(said.length ? said : wrote).map(({ text }) => text),
      ...runner ? [runner.state] : [],
      ...error ? [error] : [],
    ]),
    isExplained: troubles.length > 0,
    hasLoggedIt: !!named,
    isSafeguard: troubles.some(({ text }) => saysSafeguard(text)),
    heard: signs.length ? Math.max(...signs.map(({ time }) => time)) : undefined,
    hasActed: signs.some((sign) => bearsOnDelete(sign, entry) && isLate(sign)),
    hasNoAuthor: !authorsOf(entry, managers).length,
  };
}
