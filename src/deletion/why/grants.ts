// What RBAC grants a workload, which tells what it is there to do, and what it cannot.
import type { PolicyRule, Role, RoleBinding } from "../../kinds/mod.ts";
import { groupOf } from "../../wire/resource.ts";
import type { KubeObject } from "../../wire/types.ts";
import { type Entry, indexBy } from "../entry.ts";
import { identitiesOf } from "../probe.ts";
import type { Survey } from "../survey.ts";
import type { Workload } from "./workloads.ts";

/** The rules of every role that is bound to a workload's ServiceAccount. */
export interface Grants {
  /** Those that are bound to the account itself, in any namespace. */
  own(workload: Workload): PolicyRule[];
  /** Whether its roles or its groups' let it change a kind there. Unset where some are hidden. */
  mayWrite(
    workload: Workload,
    resource: Entry["resource"],
    namespace?: string,
  ): boolean | undefined;
}

/** The ServiceAccount that a workload's pods run as. */
export function accountOf({ entry, object }: Workload): { namespace: string; name: string } {
  const name = object.spec?.template?.spec?.serviceAccountName ?? "default";
  return { namespace: entry.namespace!, name };
}

/** Reads every role and binding, once. */
export function grantsIn(survey: Survey): Promise<Grants> {
  return survey.once("grants", async () => {
    let isWhole = true;
    async function read<T extends KubeObject>(plural: string): Promise<T[]> {
      const kind = await survey.kindNamed(`${plural}.rbac.authorization.k8s.io`);
      const found = kind && await survey.listIfAny<T>(kind);
      isWhole &&= found?.gaps.length === 0;
      return [...found?.items.values() ?? []];
    }
    const roles = indexBy(
      [...await read<Role>("clusterroles"), ...await read<Role>("roles")],
      ({ metadata: { namespace = "", name } }) => [`${namespace}/${name}`],
    );
    const bindings = indexBy(
      [
        ...await read<RoleBinding>("clusterrolebindings"),
        ...await read<RoleBinding>("rolebindings"),
      ],
      ({ metadata, subjects }) =>
        (subjects ?? []).map(({ kind, namespace = metadata.namespace, name }) =>
          kind === "ServiceAccount" ? identitiesOf({ namespace: namespace!, name })[0] : name
        ),
    );
    const rulesOf = ({ metadata, roleRef: { kind, name } }: RoleBinding): PolicyRule[] =>
      roles.get(`${kind === "Role" ? metadata.namespace : ""}/${name}`)?.[0].rules ?? [];
    const bound = (workload: Workload): RoleBinding[][] =>
      identitiesOf(accountOf(workload)).map((name) => bindings.get(name) ?? []);
    return {
      own: (workload) => bound(workload)[0].flatMap(rulesOf),
      mayWrite: (workload, resource, namespace) =>
        !isWhole ? undefined : bound(workload).flat()
          .filter(({ metadata }) => !metadata.namespace || metadata.namespace === namespace)
          .flatMap(rulesOf).some((rule) => allowsWrite(rule, resource)),
    };
  });
}

/** Whether a rule lets one change objects of a kind. */
export function allowsWrite(
  { apiGroups, resources, verbs }: PolicyRule,
  { apiVersion, plural }: Entry["resource"],
): boolean {
  const has = (list: string[] | undefined, ...wanted: string[]): boolean =>
    ["*", ...wanted].some((one) => list?.includes(one));
  return has(apiGroups, groupOf(apiVersion)) && has(resources, plural) &&
    has(verbs, "update", "patch");
}
