// Whether the API server would call an admission webhook for a write. It does no I/O.
import type { LabelSelector, RuleWithOperations, ValidatingWebhook } from "../kinds/mod.ts";
import { groupOf } from "../wire/resource.ts";

type Labels = Readonly<Record<string, string>>;

/** A write, as admission sees it. */
export interface Write {
  operation: "CREATE" | "UPDATE" | "DELETE";
  resource: { apiVersion: string; plural: string; namespaced: boolean };
  subresource?: string;
  /** The other versions that serve the same objects, such as `apps/v1beta2`. */
  equivalents?: string[];
  labels?: Labels;
  /** Unset where they could not be read. A Namespace's are its own. */
  namespaceLabels?: Labels;
}

/** So that a broken webhook can always be removed, none is called for these. */
const EXEMPT_GROUP = "admissionregistration.k8s.io";

/** Whether a selector chooses these labels. An empty one chooses all. */
export function selects(selector: LabelSelector | null | undefined, labels: Labels = {}): boolean {
  const values = new Map(Object.entries(labels));
  const exact = Object.entries(selector?.matchLabels ?? {})
    .every(([key, value]) => values.get(key) === value);
  return exact && (selector?.matchExpressions ?? []).every(({ key, operator, values: among }) => {
    if (operator === "Exists") return values.has(key);
    if (operator === "DoesNotExist") return !values.has(key);
    const listed = (among ?? []).some((value) => value === values.get(key));
    return operator === "In" ? listed : !listed;
  });
}

function covers(rule: RuleWithOperations, write: Write, apiVersion: string): boolean {
  const { operation, resource: { plural, namespaced }, subresource = "" } = write;
  const has = (list: string[] | null | undefined, value: string): boolean =>
    !!list?.some((item) => item === "*" || item === value);
  // "*" is every kind but no subresource, and "pods/*" includes pods themselves.
  const names = (pattern: string): boolean => {
    const [kind, sub = ""] = pattern.split("/");
    return has([kind], plural) && has([sub], subresource);
  };
  return has(rule.operations, operation) && has(rule.apiGroups, groupOf(apiVersion)) &&
    has(rule.apiVersions, apiVersion.slice(apiVersion.indexOf("/") + 1)) &&
    has([rule.scope ?? "*"], namespaced ? "Namespaced" : "Cluster") &&
    !!rule.resources?.some(names);
}

/** It is "may" where CEL conditions, or labels that could not be read, have the last word. */
export function isCalled(hook: ValidatingWebhook, write: Write): "yes" | "may" | "no" {
  const { apiVersion, plural, namespaced } = write.resource;
  if (groupOf(apiVersion) === EXEMPT_GROUP) return "no";
  const others = hook.matchPolicy === "Exact" ? [] : write.equivalents ?? [];
  const ruled = [apiVersion, ...others]
    .some((version) => hook.rules?.some((rule) => covers(rule, write, version)));
  if (!ruled || !selects(hook.objectSelector, write.labels)) return "no";

  // No namespace selector exempts a cluster-scoped object, other than a Namespace.
  const isNamespace = apiVersion === "v1" && plural === "namespaces";
  const { matchLabels, matchExpressions } = hook.namespaceSelector ?? {};
  const selective = Object.keys(matchLabels ?? {}).length > 0 || !!matchExpressions?.length;
  if (selective && (namespaced || isNamespace)) {
    const labels = isNamespace ? write.labels ?? {} : write.namespaceLabels;
    if (!labels) return "may";
    if (!selects(hook.namespaceSelector, labels)) return "no";
  }
  return hook.matchConditions?.length ? "may" : "yes";
}
