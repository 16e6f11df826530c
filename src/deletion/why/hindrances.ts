// What keeps a controller from acting on a delete, though it runs and reports nothing.
import { type EnvVar, ServiceAccount } from "../../kinds/mod.ts";
import type { UnknownObject } from "../../wire/types.ts";
import { type Entry, fullName, isCustom, isOf, labelOf } from "../entry.ts";
import { isLockedOut } from "../probe.ts";
import { restraintIn, restraintInSpec } from "../settings.ts";
import type { Survey } from "../survey.ts";
import { withStatus } from "./evidence.ts";
import { accountOf, grantsIn } from "./grants.ts";
import { type Inquiry, isInEmptiedNamespace, type Remedy, RESUMES, SAFEGUARD } from "./inquiry.ts";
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
    advice:
      `So it does not see the delete. Ask its owner whether it is meant to serve ${namespace}. ` +
      "If it is another tenant's, leave it alone: the object's own controller has gone.",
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
  const isLocked = (await grantsIn(survey)).mayWrite(workload, entry.resource, namespace) === false;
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
    advice: "It needs the account and the RBAC that it was installed with, and no more. If it is " +
      "another tenant's, grant it nothing: the object's own controller has gone. " + RESUMES,
  };
}
