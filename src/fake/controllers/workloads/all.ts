import type { FakeWorkloads } from "../../fate.ts";
import type { State } from "../../state/state.ts";
import { timestamp } from "../../values.ts";
import { type Controller, drain } from "../controller.ts";
import { daemonSets } from "./daemon_sets.ts";
import { deployments } from "./deployments.ts";
import { jobs } from "./jobs.ts";
import { pods } from "./pods.ts";
import { reconciler } from "./reconciler.ts";
import { replicaSets } from "./replica_sets.ts";
import { statefulSets } from "./stateful_sets.ts";
import { make } from "./writes.ts";

/** Keeps a ServiceAccount named `default` in each namespace. */
function defaultAccounts(state: State): Controller {
  const queue = new Set<string>();
  return {
    observe({ served: { store }, before, after }) {
      if (store === "namespaces" && !before) queue.add(after!.metadata.name);
      if (store === "serviceaccounts" && !after) queue.add(before!.metadata.namespace);
    },
    work: () =>
      drain(queue, (namespace) => {
        if (state.store.get("serviceaccounts", namespace, "default")) return;
        make(state, {
          apiVersion: "v1",
          kind: "ServiceAccount",
          metadata: { name: "default", namespace },
        });
      }),
  };
}

/** Gives a cluster that has no Node a ready one. */
export function ensureNode(state: State): void {
  if (state.store.all("nodes").length) return;
  const name = "fake-node";
  const labels = {
    "kubernetes.io/hostname": name,
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": "amd64",
  };
  const time = timestamp(state.now);
  const ready = {
    type: "Ready",
    status: "True",
    reason: "KubeletReady",
    lastHeartbeatTime: time,
    lastTransitionTime: time,
  };
  make(state, {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels },
    status: { conditions: [ready] },
  });
}

/** The controllers that run workloads. Each comes before those that read what it writes. */
export function workloadControllers(state: State, workloads: FakeWorkloads): Controller[] {
  state.logs = new Map();
  const owners = [replicaSets, deployments, statefulSets, daemonSets, jobs].map((duty) =>
    duty(state)
  );
  const duties = [pods(state, workloads), ...owners];
  return [defaultAccounts(state), ...duties.map((duty) => reconciler(state, duty))];
}
