// What to do about a webhook or an aggregated API that does not answer.
import { Namespace, Pod, Service } from "../../kinds/mod.ts";
import { labelOf } from "../entry.ts";
import type { Survey } from "../survey.ts";
import { selects } from "../webhook_rules.ts";
import { backendOf, type ServiceRef } from "../webhooks.ts";
import type { Remedy } from "./inquiry.ts";
import { healthOf, type Workload, workloadsIn } from "./workloads.ts";

/** The steps of a remedy, with no cause of their own. */
export type Steps = Pick<Remedy, "evidence" | "first" | "advice" | "command">;

/** How many words two names start with alike, as `capi-webhook-service` and `capi-manager` do one. */
function sharedStart(a: string, b: string): number {
  const [ours, theirs] = [a, b].map((name) => name.replace(/^kube-/, "").split("-"));
  return [...ours, ""].findIndex((word, index) => word !== theirs[index]);
}

function isSelected(service: Service | undefined, labels: Record<string, string> = {}): boolean {
  const matchLabels = service?.spec?.selector ?? {};
  return Object.keys(matchLabels).length > 0 && !!selects({ matchLabels }, labels);
}

/** Whether a Service may select a pod, such as one of a kind of workload that is not read. */
async function mayHavePod(survey: Survey, service: Service | undefined): Promise<boolean> {
  if (!service?.spec?.selector) return false;
  const { items, gaps } = await survey.listWhole(Pod, service.metadata.namespace);
  return gaps.length > 0 ||
    [...items.values()].some(({ metadata }) =>
      !metadata.deletionTimestamp && isSelected(service, metadata.labels)
    );
}

/** The workload that is named most like a Service. */
function namedLike(name: string, all: Workload[]): Workload | undefined {
  const likeness = ({ entry }: Workload): number => sharedStart(name, entry.name);
  return all.filter(likeness).sort((a, b) => likeness(b) - likeness(a))[0];
}

/** Words that the Services of unrelated projects share. */
const COMMON = /^(webhooks?|admission|api|service|server|controller|manager|operator)$/;

/** The steps for a Service that is only elsewhere, as after an install into another namespace. */
async function misplaced(
  survey: Survey,
  { namespace, name }: ServiceRef,
): Promise<Steps | undefined> {
  if (name.split("-").every((word) => COMMON.test(word))) return undefined;
  const { items } = await survey.selectWhole(Service, { "metadata.name": name });
  const homes = [...items.values()].flatMap(({ metadata: one }) =>
    one.namespace === namespace || one.deletionTimestamp ? [] : [one.namespace]
  );
  if (!homes.length) return undefined;
  return {
    evidence: [`There is a Service ${name} in ${homes[0]}`],
    advice: `Only if the same install made that, name its namespace in place of ${namespace}. ` +
      "If not, bring the backend back, or finish uninstalling it.",
  };
}

function repairOf(failure: string): string {
  if (failure.includes("x509: ")) return "Renew its certificate, or correct its caBundle.";
  if (/connection refused|no such host/.test(failure)) {
    return "Nothing answers at its address. Have its backend listen there, or correct the address.";
  }
  return /timeout|timed out|deadline exceeded/i.test(failure)
    ? "Repair its backend, or let the API server through the firewall or NetworkPolicy before it."
    : "Repair its backend.";
}

/**
 * How to repair a backend whose last `failure` had these words. The way round it turns off a check
 * or an API for the whole cluster, so it is offered only where nothing is left of the backend.
 */
export async function mend(
  survey: Survey,
  service: ServiceRef | undefined,
  failure: string,
  wayRound: Steps,
): Promise<Steps> {
  if (!service) return { advice: repairOf(failure) };
  const { namespace, name } = service;
  const { dead } = await backendOf(survey, service);
  const { all, isPartial } = await workloadsIn(survey, namespace);
  const { object } = await survey.get(Service, name, namespace);
  const selected = all.find((one) =>
    isSelected(object, one.object.spec?.template?.metadata?.labels)
  );
  if (!selected) {
    if (!dead) return { advice: repairOf(failure) };
    if (isPartial || await mayHavePod(survey, object)) return { advice: "Bring its backend back." };
  }
  const workload = selected ?? namedLike(name, all);
  if (!workload) return await misplaced(survey, service) ?? wayRound;
  // No pod can start again in a namespace that is being deleted.
  if (dead && (await survey.get(Namespace, namespace)).object?.metadata.deletionTimestamp) {
    return wayRound;
  }
  const { state, remedy: { cause: _cause, ...steps } } = await healthOf(survey, workload);
  const role = selected ? "its backend" : "which may be its backend";
  const evidence = [`${labelOf(workload.entry)}, ${role}, ${state}`];
  if (!selected) {
    return {
      evidence,
      advice: object
        ? "Its Service selects no workload. Correct its selector."
        : "Restore its Service.",
    };
  }
  return { evidence, advice: repairOf(failure), ...steps };
}
