// What holds a Namespace or a CRD: the objects left in it, and what stops their removal.
import { APIService } from "../kinds/mod.ts";
import { groupOf } from "../wire/resource.ts";
import type { KubeObject } from "../wire/types.ts";
import { crdInstances, namespaceContent } from "./contents.ts";
import { type Entry, isOf, labelOf, refOf } from "./entry.ts";
import { type Inquiry, overdue, unchecked, waitFor } from "./inquiry.ts";
import type { Survey } from "./survey.ts";
import type { Blocker, Unchecked } from "./types.ts";

interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

const NAMESPACE_CONTROLLER = "the namespace controller in kube-controller-manager";

/** The true conditions of an object that pass the test, as its controller's own words. */
async function reported(
  inquiry: Inquiry,
  entry: Entry,
  test: (condition: Condition) => boolean,
): Promise<Blocker[]> {
  const { object } = await inquiry.whole<KubeObject & { status?: { conditions?: Condition[] } }>(
    entry,
  );
  return (object?.status?.conditions ?? []).filter((c) => c.status === "True" && test(c))
    .map(({ type, message }) => ({
      type: "controller",
      message: `Its controller last reported ${type}: ${message}`,
      object: refOf(entry),
    }));
}

function unavailable(name: string, service: APIService | undefined, why?: string): Blocker {
  const backend = service?.spec?.service;
  const repair = backend ? `the Service ${backend.namespace}/${backend.name}` : "its server";
  const { apiVersion, kind } = APIService;
  return {
    type: "api-service",
    message: `APIService ${name} is unavailable, so no namespace can finish deleting: ${why}`,
    ...service && { object: { apiVersion, kind, name, uid: service.metadata.uid } },
    advice: `Repair ${repair}. If it was uninstalled, remove what it left behind:`,
    command: ["kubectl", "delete", `apiservices/${name}`],
  };
}

/** The namespace controller does not finish while any group fails discovery. */
async function unavailableServices(survey: Survey): Promise<[Blocker[], Unchecked[]]> {
  // Discovery shows the same to a user who may not list these, so a gap here hides nothing.
  const services = [...(await survey.listWhole(APIService)).items.values()];
  const found = new Map<string, Blocker>();
  const gaps: Unchecked[] = [];
  for (const service of services) {
    const { metadata: { name }, status } = service;
    const condition = status?.conditions?.find(({ type }) => type === "Available");
    if (condition?.status !== "False") continue;
    found.set(name, unavailable(name, service, `${condition.reason}: ${condition.message}`));
  }
  for (const gap of await survey.brokenGroups()) {
    const name = `${gap.apiVersion.split("/").pop()}.${groupOf(gap.apiVersion)}`;
    const service = services.find(({ metadata }) => metadata.name === name);
    // A group that the API server serves itself has no backend to repair, and must not be removed.
    if (gap.forbidden || (service && !service.spec?.service)) gaps.push(gap);
    else if (!found.has(name)) found.set(name, unavailable(name, service, gap.message));
  }
  return [[...found.values()], gaps];
}

/** Pods first, since all else may wait for them, and then what is already terminating. */
function inOrder(entries: Iterable<Entry>): Entry[] {
  const rank = (entry: Entry): number => entry.deletionTimestamp ? +!isOf(entry, "pods") : 2;
  return [...entries].sort((a, b) => rank(a) - rank(b));
}

/** What holds a Namespace's `kubernetes` finalizer. */
export async function leftInNamespace(inquiry: Inquiry, namespace: Entry): Promise<Blocker[]> {
  const { survey } = inquiry;
  const [services, groupGaps] = await unavailableServices(survey);
  const { items, gaps } = await namespaceContent(survey, namespace.name);
  const failures = await reported(inquiry, namespace, ({ type }) => {
    if (type === "NamespaceDeletionDiscoveryFailure") return !services.length;
    // The controller's counts say something of what this user may not list.
    return /Failure$/.test(type) || gaps.length > 0;
  });
  const entries = inOrder(items.values());
  const advice = entries.some((entry) => entry.deletionTimestamp && isOf(entry, "pods"))
    ? "Newer servers delete the rest only once the pods are gone."
    : `If this lasts, check that ${NAMESPACE_CONTROLLER} runs, and that no webhook refuses it.`;
  const blockers = [...services, ...failures];
  for (const entry of entries) {
    blockers.push(
      await waitFor(inquiry, "content", entry, `${labelOf(entry)} is left`, { advice }),
    );
  }
  blockers.push(...unchecked([...groupGaps, ...gaps]));
  return blockers.length ? blockers : [overdue(NAMESPACE_CONTROLLER, "Nothing is left in it")];
}

/** What holds a CRD's cleanup finalizer. */
export async function leftOfCrd(inquiry: Inquiry, crd: Entry): Promise<Blocker[]> {
  const { items, gaps } = await crdInstances(inquiry.survey, crd);
  const blockers = await reported(
    inquiry,
    crd,
    ({ reason }) => reason === "InstanceDeletionFailed",
  );
  const advice = "If this lasts, read the log of kube-apiserver, which deletes it.";
  for (const entry of inOrder(items.values())) {
    blockers.push(
      await waitFor(inquiry, "instance", entry, `${labelOf(entry)} is left`, { advice }),
    );
  }
  blockers.push(...unchecked(gaps));
  return blockers.length ? blockers : [overdue("kube-apiserver", "None of its objects is left")];
}
