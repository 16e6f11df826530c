// What keeps a controller from acting on a delete, though it runs and reports nothing.
import { type EnvVar, ServiceAccount } from "../../kinds/mod.ts";
import type { UnknownObject } from "../../wire/types.ts";
import { type Entry, fullName, isCustom, isOf, labelOf } from "../entry.ts";
import { knownFinalizer } from "../finalizers.ts";
import { isLockedOut } from "../probe.ts";
import { restraintIn, restraintInSpec } from "../settings.ts";
import type { Survey } from "../survey.ts";
import { withStatus } from "./evidence.ts";
import { accountOf, allowsWrite, grantsIn } from "./grants.ts";
import { type Inquiry, isInEmptiedNamespace, type Remedy, SAFEGUARD } from "./inquiry.ts";
import { areRelated } from "./needs/naming.ts";
import { ownersOf } from "./needs/needs.ts";
import type { Workload } from "./workloads.ts";

const UNPAUSED = "Ask whoever set it: without it, the cleanup deletes what the object manages, " +
  "which it may have been set to prevent.";

function restraintOf(object: UnknownObject | undefined): string | undefined {
  return object && (restraintInSpec(object.spec) ?? restraintIn(object.metadata));
}

/** The remedy for an object that is paused or protected, or whose custom owner is paused. */
export async function restrained(inquiry: Inquiry, entry: Entry): Promise<Remedy | undefined> {
  const remedy = (who: string, restraint: string): Remedy => ({
    cause: `restrained:${restraint}`,
    evidence: [`${who} is ${restraint}`],
    advice: restraint.startsWith("held")
      ? "Whoever set that hook takes it off once its own part is done. Read its log."
      : `Its controller is likely to wait for as long as that is set. ${
        restraint.startsWith("protected") ? SAFEGUARD : UNPAUSED
      }`,
  });
  if (entry.restraint) return remedy("It", entry.restraint);
  if (!isCustom(entry.resource)) return undefined;
  const own = restraintOf(await withStatus(inquiry, entry));
  if (own) return remedy("It", own);
  for (const { entry: owner } of (await ownersOf(inquiry, entry)).found) {
    if (!isCustom(owner.resource)) continue;
    const theirs = restraintOf((await inquiry.whole<UnknownObject>(owner)).object);
    if (theirs?.startsWith("paused")) return remedy(`Its owner ${labelOf(owner)}`, theirs);
  }
}

/** How operators are commonly told to serve only some namespaces. */
const SCOPE = /^-*(watch(?:ed)?[-_]?namespaces?)=(.+)$/i;

/** The remedy for a controller that was told to watch other namespaces. */
export function outOfSight({ namespace }: Entry, { object }: Workload): Remedy | undefined {
  const home = object.metadata.namespace;
  const wordOf = ({ name, value = "", valueFrom }: EnvVar): string =>
    `${name}=${valueFrom?.fieldRef?.fieldPath === "metadata.namespace" ? home : value}`;
  const [, setting, list] = (object.spec?.template?.spec?.containers ?? [])
    .flatMap(({ args = [], env = [] }) => [...args, ...env.map(wordOf)])
    .map((word) => SCOPE.exec(word)).find(Boolean) ?? [];
  const isPlain = /^[a-z\d, -]+$/.test(list ?? "") && list !== "all";
  if (!namespace || !isPlain || list.split(/[, ]+/).includes(namespace)) return undefined;
  return {
    cause: `unwatched:${object.metadata.uid}:${namespace}`,
    evidence: [`Its ${setting} is ${list}, which leaves out ${namespace}`],
    advice: `If that workload once served ${namespace}, have it watch there again. If it is ` +
      "another tenant's, leave it alone: the object's own controller has gone.",
  };
}

/** Why a workload cannot change an object. The server has the last word, where it is asked. */
async function lockOn(survey: Survey, workload: Workload, entry: Entry): Promise<string | false> {
  const account = accountOf(workload);
  const { object, gap } = await survey.get(ServiceAccount, account.name, account.namespace);
  if (!object && !gap) return "does not exist";
  const update = `update ${fullName(entry.resource)}${
    entry.namespace ? ` in ${entry.namespace}` : ""
  }`;
  // RBAC takes a Namespace to be inside itself.
  const namespace = isOf(entry, "namespaces") ? entry.name : entry.namespace;
  const answer = await isLockedOut(survey, account, { ...entry, namespace });
  if (answer !== undefined) return answer && `may not ${update}`;
  const rules = (await grantsIn(survey)).within(workload, namespace);
  const isLocked = !!rules && !rules.some((rule) => allowsWrite(rule, entry.resource));
  return isLocked && `has no role that lets it ${update}`;
}

/** The remedy for a controller that has lost its ServiceAccount, or that account's rights. */
export async function unauthorized(
  inquiry: Inquiry,
  entry: Entry,
  workload: Workload,
): Promise<Remedy | undefined> {
  const { namespace, name } = accountOf(workload);
  // One with no account of its own is likely to log in by a kubeconfig.
  const fault = name !== "default" && await lockOn(inquiry.survey, workload, entry);
  if (!fault) return undefined;
  return {
    cause: `account:${namespace}/${name}`,
    evidence: [
      `Its ServiceAccount ${namespace}/${name} ${fault}`,
      ...await isInEmptiedNamespace(inquiry, entry)
        ? [`Any RoleBinding in ${entry.namespace} went with that namespace's delete`]
        : [],
    ],
    advice:
      "If that workload once served this object, restore its account and its RBAC. If it is " +
      "another tenant's, grant it nothing: the object's own controller has gone.",
  };
}

/** The sign that a controller no longer knows a finalizer: what it has met since lacks that. */
export async function outdated(inquiry: Inquiry, entry: Entry, name: string): Promise<string[]> {
  if (!isCustom(entry.resource) || await inquiry.passesOver?.(entry, "referents")) return [];
  const { items, gaps } = await inquiry.survey.list(entry.resource);
  const newer = [...items.values()].filter((one) =>
    one.creationTimestamp! >= entry.creationTimestamp!
  );
  // Others that are as stuck may be newer, so only what came after the last of them tells.
  const last = newer.filter(({ finalizers }) => finalizers.includes(name))
    .reduce((a, b) => a.creationTimestamp! > b.creationTimestamp! ? a : b, entry);
  const isKept = newer.some((one) => !one.deletionTimestamp && one.finalizers.includes(name));
  if (gaps.length || isKept) return [];
  const isSuccessor = (one: string): boolean =>
    !entry.finalizers.includes(one) && !knownFinalizer(one, entry.resource) &&
    [name, entry.resource.apiVersion].some((own) => areRelated(own, one));
  const witness = newer.find(({ creationTimestamp, finalizers }) =>
    creationTimestamp! >= last.creationTimestamp! && finalizers.some(isSuccessor)
  );
  if (!witness) return [];
  const successor = witness.finalizers.find(isSuccessor);
  return [`The newest of its kind lack this finalizer: ${witness.name} has ${successor}`];
}
