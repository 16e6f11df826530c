// The objects of an operator, for a still cluster.
import * as kinds from "../../src/kinds/mod.ts";
import { make, stuck, wrote } from "./still_cluster.ts";

export function workload(name, container = {}, status = { readyReplicas: 1 }) {
  const labels = { app: name };
  const spec = { serviceAccountName: name, containers: [{ name: "main", ...container }] };
  return make(kinds.Deployment, name, {}, {
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    status,
  });
}

export const account = (name) => make(kinds.ServiceAccount, name);

export const granted = (name, apiGroups, verbs = ["update"]) => [
  account(name),
  make(kinds.ClusterRole, name, {}, { rules: [{ apiGroups, resources: ["*"], verbs }] }),
  make(kinds.ClusterRoleBinding, name, {}, {
    roleRef: { kind: "ClusterRole", name },
    subjects: [{ kind: "ServiceAccount", namespace: "default", name }],
  }),
];

export const operator = (
  container,
) => [workload("db-operator", container), ...granted("db-operator", ["*"])];

export const heldBy = (kind, manager, finalizer, rest) =>
  stuck(kind, { finalizers: [finalizer], managedFields: [wrote(manager, 999, finalizer)] }, rest);
