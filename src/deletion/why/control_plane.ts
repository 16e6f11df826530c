// What to say when it is the turn of one of Kubernetes' own controllers.
import { Job, Lease } from "../../kinds/mod.ts";
import { duration, type Entry } from "../entry.ts";
import type { KnownFinalizer } from "../finalizers.ts";
import { evidenceOf, type Report } from "./evidence.ts";
import { type Inquiry, OBSTACLE, type Remedy, tooEarly, type Turn } from "./inquiry.ts";
import { UNTOLD } from "./refusals.ts";

const MANAGER = "kube-controller-manager";
/** Its leader renews the Lease every two seconds. */
const LAPSED_AFTER = 60_000;

/** The remedy for a part of kube-controller-manager, or the whole, that has not done its work. */
export async function overdue({ survey, now }: Inquiry, who: string): Promise<Remedy> {
  const { object } = await survey.get(Lease, MANAGER, "kube-system");
  const silence = now - Date.parse(object?.spec?.renewTime ?? "");
  if (silence > LAPSED_AFTER) {
    return {
      cause: `controller:${MANAGER}`,
      evidence: [`${MANAGER} last renewed its Lease ${duration(silence)} ago`],
      advice: `${MANAGER} is not running. Start it: ${who} has work to do here.`,
    };
  }
  const where = who.includes(MANAGER) ? who : `${who} in ${MANAGER}`;
  return {
    cause: `controller:${who}`,
    advice: `If this lasts, check that ${where} runs, and read its log.`,
  };
}

/** The remedy for the API server's own work, which it alone can tell of. */
export const API_SERVER: Remedy = {
  cause: "controller:kube-apiserver",
  advice: "If this lasts, read the log of kube-apiserver, which deletes it.",
};

async function hasLostJob({ survey }: Inquiry, pod: Entry): Promise<boolean> {
  const owner = pod.owners.find(({ kind, controller }) => kind === "Job" && controller);
  if (!owner) return true;
  const { object, gap } = await survey.get(Job, owner.name, pod.namespace);
  return !gap && object?.metadata.uid !== owner.uid;
}

/** Judges a finalizer of the control plane that has nothing left to wait for in the API. */
export async function controlPlaneTurn(
  inquiry: Inquiry,
  entry: Entry,
  name: string,
  { who }: KnownFinalizer,
  reports: Report[],
  suspects: string[],
): Promise<Turn> {
  if (name.startsWith("customresourcecleanup.")) return { busy: false, remedy: API_SERVER };
  const remedy = await overdue(inquiry, who);
  if (name === "batch.kubernetes.io/job-tracking") {
    // Some releases never let go of a pod whose Job went first.
    const lastResort = "Its Job is gone, so nothing is lost if you remove the finalizer:";
    return { busy: false, remedy, ...await hasLostJob(inquiry, entry) && { lastResort } };
  }
  const trouble = reports.filter((report) => report.trouble);
  if (remedy.evidence) return { busy: false, remedy };
  if (!trouble.length) {
    const advice = `So long a wait most likely means that the above refuses the write of ${who}. ` +
      `The log of ${MANAGER} would show that.`;
    const isSuspect = suspects.some((line) => !line.startsWith(UNTOLD)) &&
      !tooEarly(inquiry, entry);
    return { busy: false, remedy: isSuspect ? { ...remedy, advice } : remedy };
  }
  const advice = `${who} reports the above. ${OBSTACLE}`;
  return { busy: true, remedy: { cause: `at-work:${name}`, ...evidenceOf(trouble), advice } };
}
