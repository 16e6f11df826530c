// Finds what runs a finalizer's controller. Finding nothing says nothing of it.
import { Lease, type PolicyRule } from "../../kinds/mod.ts";
import { groupOf } from "../../wire/resource.ts";
import { duration, type Entry, fullName, isCustom, label, labelOf } from "../entry.ts";
import type { KnownFinalizer } from "../finalizers.ts";
import type { Survey } from "../survey.ts";
import { driverOf } from "./drivers.ts";
import { allowsWrite, grantsIn } from "./grants.ts";
import { deletedAt, type Inquiry } from "./inquiry.ts";
import type { Logger } from "./logged.ts";
import { areRelated, projectOf, wordsOf } from "./needs/naming.ts";
import { byTenant, foreignState } from "./tenants.ts";
import { type Health, healthOf, podsOf, type Workload, workloadsIn } from "./workloads.ts";

/** What may run a finalizer's controller. Its `state` is a whole line of evidence. */
export interface Runner extends Health {
  /** Unset where only its Lease was found. */
  workload?: Workload;
  logger?: Logger;
  /** Set where it looks more like another program of the same project, or another tenant's. */
  isSibling?: boolean;
}

/** What is known of a finalizer's controller. */
interface Clues {
  resource: Entry["resource"];
  /** The names that its program goes by. */
  names: string[];
  /** The API groups and finalizers that are its own. */
  domains: string[];
  /** Whether the object's kind is among what it was made for. */
  isNative: boolean;
  /** Words of which it has one, where several drivers run the same program. */
  driver: string[];
}

/** Names that many programs have, so that they lead to none. */
const NAMELESS =
  /^(manager|controller|operator|provider|main|app|example|k8s|kubernetes|io|com|unknown|go-http-client|openapi-generator)?$/i;
const RUNS_A_CONTROLLER = /(^|-)(operator|controller|manager|provider)(-|$)/;
/** What an operator installs beside its controller. */
const SIDELINE = /webhook|admission|metrics|injector|exporter|dashboard|rbac/;
/** A leader renews its Lease every few seconds. */
const LAPSED_AFTER = 120_000;

/** The names of a workload's containers, and the parts of their images' paths. */
function programsOf({ entry, object }: Workload): string[] {
  return (object.spec?.template?.spec?.containers ?? []).flatMap(({ name, image = "" }) => {
    const path = image.replace(/[:@][^/]*$/, "").split("/");
    // A publisher has other images too, such as those of what its operator manages.
    return [name, ...RUNS_A_CONTROLLER.test(entry.name) ? path : path.slice(-1)];
  });
}

const textOf = (one: Workload): string =>
  [one.entry.namespace, one.entry.name, ...programsOf(one)].join("-");

/** Whether a workload's name, container or image is named after one of these, as `keda-operator` is. */
function isNamedAfter(workload: Workload, words: string[]): boolean {
  const { name } = workload.entry;
  return words.includes(name) || programsOf(workload).some((one) => words.includes(one)) ||
    (RUNS_A_CONTROLLER.test(name) && words.some((word) => `-${name}-`.includes(`-${word}-`)));
}

/** Whether a workload has only some of a program's words, as `acme-db` has of `acme-dns-operator`. */
function isSiblingOf(workload: Workload, name: string): boolean {
  const has = wordsOf(name).filter((word) => !NAMELESS.test(word))
    .map((word) => textOf(workload).includes(word));
  return has.includes(true) && has.includes(false);
}

/** The workloads that fit the clues, by the surest test that any passes, and what that shows. */
async function candidates(survey: Survey, clues: Clues): Promise<[Workload[], string]> {
  const { resource, names, domains, isNative, driver } = clues;
  const maybe = "may be its controller";
  const all = (await workloadsIn(survey)).all
    .filter((one) => !driver.length || driver.some((word) => textOf(one).includes(word)));
  const exact = all.filter(({ entry }) => names.includes(entry.name));
  if (exact.length) return [exact, "has its manager's name"];
  const others = all.filter(({ entry }) => !SIDELINE.test(entry.name));
  const named = others.filter((one) => isNamedAfter(one, names));
  if (named.length || !others.length || !domains.length) return [named, maybe];

  const grants = await grantsIn(survey);
  // A rule for all groups tells nothing.
  const rulesOf = (one: Workload): PolicyRule[] =>
    grants.own(one).filter(({ apiGroups }) => !apiGroups?.includes("*"));
  const isOwn = (group: string): boolean => !!group && domains.some((d) => areRelated(d, group));
  const granted = others.filter((one) =>
    rulesOf(one).some((rule) => allowsWrite(rule, resource)) &&
    (isNative || rulesOf(one).some(({ apiGroups }) => apiGroups?.some(isOwn)))
  );
  // A manager with a name of its own is not run by just any controller of its project.
  if (granted.length || names.length) return [granted, maybe];
  const projects = domains.map((domain) => projectOf(domain).split(".")[0])
    .filter((name) => !NAMELESS.test(name));
  // What only runs a project's image, as `redis` may, is as often what its operator manages.
  const mayControl = ({ entry: { name } }: Workload): boolean =>
    RUNS_A_CONTROLLER.test(name) || projects.includes(name);
  return [others.filter((one) => mayControl(one) && isNamedAfter(one, projects)), maybe];
}

/** Those that share the most words with the kind and the clues, and are named as controllers are. */
function likeliest(found: Workload[], { resource, domains, driver }: Clues): Workload[] {
  const words = new Set([resource.kind, ...domains].flatMap(wordsOf));
  const scores = found.map((one) =>
    new Set(wordsOf(textOf(one)).filter((word) => words.has(word))).size +
    2 * driver.filter((word) => textOf(one).includes(word)).length +
    (RUNS_A_CONTROLLER.test(one.entry.name) ? 1.5 : 0)
  );
  return found.filter((_, index) => scores[index] === Math.max(...scores));
}

/** A controller that runs outside the cluster's workloads still holds its Lease. */
async function leaseHolder({ survey, now }: Inquiry, clues: Clues): Promise<Runner | undefined> {
  const { names, domains } = clues;
  const kind = await survey.kindNamed(fullName(Lease));
  if (!kind || clues.driver.length) return undefined;
  for (const { metadata, spec } of (await survey.listIfAny<Lease>(kind)).items.values()) {
    const writers = (metadata.managedFields ?? []).map(({ manager }) => manager);
    const isItsOwn = names.length
      ? names.some((name) => name === metadata.name || writers.includes(name))
      : domains.some((domain) => projectOf(domain) === projectOf(metadata.name));
    const age = now - Date.parse(spec?.renewTime ?? "");
    if (!isItsOwn || !(age < LAPSED_AFTER)) continue;
    const state = `${label({ kind: "Lease", ...metadata })}, which may be its controller's, was ` +
      `renewed ${duration(age)} ago by ${spec?.holderIdentity}`;
    return { running: true, state, remedy: {} };
  }
}

async function cluesTo(
  inquiry: Inquiry,
  entry: Entry,
  { name, about }: { name: string; about?: KnownFinalizer },
  managers: string[],
): Promise<Clues> {
  const { resource, writes = [] } = entry;
  const named = managers.filter((manager) => !NAMELESS.test(manager));
  // Kubernetes' own domains have no controller of their own.
  const own = !about && name.split("/")[0].includes(".") ? [name] : [];
  const group = groupOf(resource.apiVersion);
  const isGuest = named.length > 0 && own.some((one) => !areRelated(one, group)) &&
    !writes.some(({ manager, status }) => status && named.includes(manager));
  const isNative = isCustom(resource) && !isGuest;
  return {
    resource,
    names: [...about?.program ? [about.program] : [], ...named],
    domains: isNative ? [...own, group] : own,
    isNative,
    driver: about?.program?.startsWith("csi-")
      ? (await driverOf(inquiry, entry)).filter((word) => !NAMELESS.test(word))
      : [],
  };
}

/** What runs the controller that these field managers stand for. Of several, it is one that runs. */
export async function runnerFor(
  inquiry: Inquiry,
  entry: Entry,
  finalizer: { name: string; about?: KnownFinalizer },
  managers: string[],
): Promise<Runner | undefined> {
  const { survey } = inquiry;
  const clues = await cluesTo(inquiry, entry, finalizer, managers);
  const { resource, names, domains, driver } = clues;
  if (!names.length && !domains.length) return undefined;
  const key = `${fullName(resource)} ${names} ${domains} ${driver}`;
  const [found, likeness] = await survey.once(`runners ${key}`, async () => {
    const [all, likeness] = await candidates(survey, clues);
    return [likeliest(all, clues), likeness] as const;
  });
  const { ours, foreign } = await survey.once(
    `tenants ${key} ${entry.namespace}`,
    () => byTenant(survey, found, entry),
  );
  if (foreign && !ours.length) {
    return { running: false, isSibling: true, state: foreignState(foreign, entry), remedy: {} };
  }
  let down: Runner | undefined;
  for (const workload of ours) {
    const health = await healthOf(survey, workload, deletedAt(entry));
    const isSibling = names.length > 0 && names.every((name) => isSiblingOf(workload, name));
    const role = isSibling ? "is of the same project" : likeness;
    const state = `${labelOf(workload.entry)}, which ${role}, ${health.state}`;
    const logger = { name: workload.entry.name, pods: await podsOf(survey, workload.object) };
    const runner = { ...health, state, workload, logger };
    if (health.running) return { ...runner, isSibling };
    // A project often ships a part that is switched off, which must not be started on a guess.
    const isSpare = isSibling && workload.object.spec?.replicas === 0;
    down ??= isSpare ? { ...runner, isSibling, remedy: {} } : runner;
  }
  if (down && down.workload!.object.spec?.replicas !== 0) return down;
  // One that was stopped may have a successor elsewhere, beside which it must not be started.
  const holder = await survey.once(`lease ${key}`, () => leaseHolder(inquiry, clues));
  if (!down || !holder || names.length) return holder ?? down;
  // With no name to go by, the Lease may as well be another controller's of the project.
  const advice = "Unless the Lease's holder has taken its place, start it again.";
  const remedy = { cause: down.remedy.cause, advice };
  return { ...down, state: `${down.state}. ${holder.state}`, remedy };
}
