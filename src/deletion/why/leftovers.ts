// What holds a Namespace or a CRD: the objects left in it, and what stops their removal.
import { APIService } from "../../kinds/mod.ts";
import type { UnknownObject } from "../../wire/types.ts";
import { type SilentService, silentServices } from "../api_services.ts";
import { crdInstances, namespaceContent } from "../contents.ts";
import { type Entry, isOf, labelOf, refOf } from "../entry.ts";
import { NAMESPACE_FINALIZER } from "../finalizers.ts";
import type { Blocker } from "../types.ts";
import type { ServiceRef } from "../webhooks.ts";
import { mend } from "./backends.ts";
import { API_SERVER, overdue } from "./control_plane.ts";
import { CONVERSION_FAILED, unreadable } from "./conversion.ts";
import { type Inquiry, leaves, OBSTACLE, type Remedy, waitFor } from "./inquiry.ts";
import { refusalsOf, unlessRefused } from "./refusals.ts";
import { type Condition, conditionsOf } from "./status.ts";

async function trueConditions(inquiry: Inquiry, entry: Entry): Promise<Condition[]> {
  const { object } = await inquiry.whole<UnknownObject>(entry);
  return conditionsOf(object?.status).filter(({ status }) => status === "True");
}

const wordsOf = ({ type, message }: Condition): string =>
  `Its controller last reported ${type}: ${message}`;

const isFailure = ({ type, reason }: Condition): boolean =>
  type.endsWith("Failure") || reason.endsWith("Failed");

/** The controller's own words, but for those that a refusal among `found` accounts for. */
function reported(entry: Entry, conditions: Condition[], found: Blocker[]): Blocker[] {
  const causes = leaves(found);
  const quoted = new Set(causes.flatMap(({ evidence }) => evidence ?? []));
  const converts = causes.some(({ type, object }) =>
    type === "webhook" && object?.kind === "CustomResourceDefinition"
  );
  return conditions
    .filter((c) => !quoted.has(wordsOf(c)) && !(converts && CONVERSION_FAILED.test(c.message)))
    .map((condition) => ({
      type: "controller",
      message: wordsOf(condition),
      object: refOf(entry),
      ...isFailure(condition) && {
        cause: `reported:${condition.message}`,
        advice: `${OBSTACLE} It tries again by itself, at longer and longer intervals.`,
      },
    }));
}

async function unavailable(
  { survey }: Inquiry,
  { name, service, why }: SilentService,
): Promise<Blocker> {
  const backend = service?.spec?.service as ServiceRef | undefined;
  const steps = !backend ? { advice: "Repair its server." } : await mend(survey, backend, why, {
    advice: `Repair the Service ${backend.namespace}/${backend.name}. If it was uninstalled, ` +
      "remove what it left behind:",
    command: ["kubectl", "delete", `apiservices/${name}`],
  });
  const { apiVersion, kind } = APIService;
  return {
    type: "api-service",
    message: `APIService ${name} is unavailable, so no namespace can finish deleting: ${why}`,
    ...service && { object: { apiVersion, kind, name, uid: service.metadata.uid } },
    cause: `api-service:${name}`,
    ...steps,
  };
}

/** Pods first, since all else may wait for them, and then what is already terminating. */
function inOrder(entries: Iterable<Entry>): Entry[] {
  const rank = (entry: Entry): number =>
    (isOf(entry, "pods") ? 0 : 2) + (entry.deletionTimestamp ? 0 : 1);
  return [...entries].sort((a, b) => rank(a) - rank(b));
}

/** What holds a Namespace's `kubernetes` finalizer. */
export async function leftInNamespace(inquiry: Inquiry, namespace: Entry): Promise<Blocker[]> {
  const { survey } = inquiry;
  // Discovery shows the same to a user who may not list these, so a gap here hides nothing.
  const registered = await survey.listWhole(APIService);
  const [silent, groupGaps] = await silentServices(survey, [...registered.items.values()]);
  const services = await Promise.all(silent.map((one) => unavailable(inquiry, one)));
  const { items, gaps } = await namespaceContent(survey, namespace.name);
  const hidden = await unreadable(survey, [...groupGaps, ...gaps], true);
  const entries = inOrder(items.values());
  const hasPods = entries.some((entry) => isOf(entry, "pods"));
  const conditions = (await trueConditions(inquiry, namespace)).filter((condition) => {
    if (condition.type === "NamespaceDeletionDiscoveryFailure") return !services.length;
    // That pods remain says no more than the pods themselves do.
    if (hasPods && / 1 remaining: unexpected items still remain/.test(condition.message)) {
      return false;
    }
    // The controller's counts say something of what this user may not list.
    return isFailure(condition) || hidden.some(({ type }) => type === "unchecked");
  });
  const reports = conditions.map((condition) => ({ text: wordsOf(condition) }));

  async function untouched(entry: Entry): Promise<Remedy> {
    const refusals = await refusalsOf(inquiry, entry, "DELETE", { reports });
    if (hasPods && !isOf(entry, "pods")) {
      const advice = "Newer servers delete the rest only once the pods are gone.";
      return unlessRefused(refusals, { advice });
    }
    if (conditions.some(isFailure)) return unlessRefused(refusals, {});
    return unlessRefused(refusals, await overdue(inquiry, NAMESPACE_FINALIZER.who));
  }

  const content: Blocker[] = [];
  for (const entry of entries) {
    const message = `${labelOf(entry)} is left`;
    content.push(await waitFor(inquiry, "content", entry, message, () => untouched(entry)));
  }
  const failures = reported(namespace, conditions, [...content, ...hidden]);
  const blamed = hidden.filter(({ type }) => type !== "unchecked");
  const rest = hidden.filter(({ type }) => type === "unchecked");
  return [...services, ...blamed, ...failures, ...content, ...rest];
}

/** What holds a CRD's cleanup finalizer. The API server deletes its objects with no admission. */
export async function leftOfCrd(inquiry: Inquiry, crd: Entry): Promise<Blocker[]> {
  const { items, gaps } = await crdInstances(inquiry.survey, crd);
  const found: Blocker[] = [];
  for (const entry of inOrder(items.values())) {
    const message = `${labelOf(entry)} is left`;
    found.push(
      await waitFor(inquiry, "instance", entry, message, () => Promise.resolve(API_SERVER)),
    );
  }
  found.push(...await unreadable(inquiry.survey, gaps, true));
  const conditions = (await trueConditions(inquiry, crd)).filter(isFailure)
    // That it gave up waiting says no more than the objects themselves do.
    .filter(({ message }) => !items.size || !/timed out|deadline exceeded/.test(message));
  return [...reported(crd, conditions, found), ...found];
}
