import { assertEquals, assertStringIncludes, assertThrows } from "@std/assert";
import { UsageError } from "../../mod.ts";
import { readinessOf } from "../../src/manifests/mod.ts";

const of = (apiVersion, kind, defaults = {}) => (status, spec, metadata) => ({
  apiVersion,
  kind,
  metadata: { name: "a", generation: 2, creationTimestamp: "2020-01-01T00:00:00Z", ...metadata },
  spec: { ...defaults.spec, ...spec },
  status: status && { ...defaults.status, ...status },
});
const is = (type, status = "True", reason, more) => ({ type, status, reason, ...more });
const having = (...conditions) => ({ conditions });

const counts = {
  observedGeneration: 2,
  replicas: 3,
  updatedReplicas: 3,
  readyReplicas: 3,
  availableReplicas: 3,
};
const deployment = of("apps/v1", "Deployment", {
  spec: { replicas: 3, progressDeadlineSeconds: 600 },
  status: {
    ...counts,
    ...having(is("Available"), is("Progressing", "True", "NewReplicaSetAvailable")),
  },
});
const overdue = having(is("Progressing", "False", "ProgressDeadlineExceeded"));
const statefulSet = of("apps/v1", "StatefulSet", {
  spec: { replicas: 3 },
  status: { ...counts, currentReplicas: 3, currentRevision: "r1", updateRevision: "r1" },
});
const partition = (partition) => ({ updateStrategy: { rollingUpdate: { partition } } });
const daemonSet = of("apps/v1", "DaemonSet", {
  status: {
    observedGeneration: 2,
    desiredNumberScheduled: 2,
    currentNumberScheduled: 2,
    updatedNumberScheduled: 2,
    numberAvailable: 2,
    numberReady: 2,
  },
});
const replicaSet = of("apps/v1", "ReplicaSet", {
  spec: { replicas: 3 },
  status: { ...counts, fullyLabeledReplicas: 3 },
});
const job = of("batch/v1", "Job");
const pod = of("v1", "Pod");
const waiting = (reason, more) => [{ name: "main", state: { waiting: { reason } }, ...more }];
const killed = { lastState: { terminated: { exitCode: 137, reason: "OOMKilled" } } };
const noNode = { phase: "Pending", ...having(is("PodScheduled", "False", "Unschedulable")) };
const crd = of("apiextensions.k8s.io/v1", "CustomResourceDefinition");
const widget = of("example.com/v1", "Widget");

const CASES = {
  ready: [
    [deployment({}), "3 of 3"],
    [deployment(having(is("Available")), { progressDeadlineSeconds: 2 ** 31 - 1 }), "3 of 3"],
    [statefulSet({}), "3 of 3"],
    [statefulSet({ updatedReplicas: 1, updateRevision: "r2" }, partition(2)), "3 of 3"],
    [statefulSet({ readyReplicas: 0 }, { updateStrategy: { type: "OnDelete" } }), "deleted"],
    [daemonSet({}), "2 of 2"],
    [replicaSet({}), "3 of 3"],
    [job(having(is("Complete"))), "completed"],
    [job(having(is("Suspended"))), "suspended"],
    [job({ startTime: "2020-01-01T00:00:00Z" }), "running"],
    [pod({ phase: "Running", ...having(is("Ready")) }), "ready"],
    [pod({ phase: "Succeeded" }), "completed"],
    [of("v1", "PersistentVolumeClaim")({ phase: "Bound" }), "bound"],
    [of("v1", "Service")({}, { type: "LoadBalancer", clusterIP: "10.0.0.2" }), "exists"],
    [of("v1", "ConfigMap")(), "exists"],
    [crd(having(is("Established"))), "established"],
    [widget(), "exists"],
    [widget({ observedGeneration: "6b7f", conditions: [null, is("Ready")] }), "Ready is True"],
    [widget({ conditions: "fine" }), "exists"],
    [widget(having(is("Ready"), is("Stalled", "False"))), "Ready is True"],
    [of("example.com/v1", "Deployment")({ replicas: 0 }), "exists"],
  ],
  progressing: [
    [deployment(), "0 of 3 replicas are created"],
    [deployment({ observedGeneration: 1 }), "generation 1, and not yet 2"],
    [deployment({ observedGeneration: 1, ...overdue }), "generation 1"],
    [deployment({ updatedReplicas: 1 }), "1 of 3 replicas are updated"],
    [deployment({ replicas: 4 }), "1 more"],
    [deployment({ availableReplicas: 2 }), "2 of 3 replicas are available"],
    [
      deployment({ replicas: 0, ...having(is("ReplicaFailure", "True", "FailedCreate")) }),
      "FailedCreate",
    ],
    [
      deployment(having(is("Available"), is("Progressing", "True", "ReplicaSetUpdated"))),
      "ReplicaSetUpdated",
    ],
    [deployment({}, {}, { deletionTimestamp: "2020-01-01T00:00:00Z" }), "being deleted"],
    [statefulSet({ readyReplicas: 2 }), "2 of 3 replicas are ready"],
    [statefulSet({ updateRevision: "r2" }), "r2"],
    [statefulSet({ updatedReplicas: 2 }, partition(0)), "2 of 3 replicas are updated"],
    [daemonSet({ observedGeneration: undefined, desiredNumberScheduled: 0 }), "not seen"],
    [daemonSet({ updatedNumberScheduled: 1 }), "1 of 2 replicas are updated"],
    [replicaSet({ availableReplicas: undefined }), "0 of 3"],
    [job({}), "not started"],
    [
      pod({ phase: "Pending", containerStatuses: waiting("ImagePullBackOff") }),
      "main: ImagePullBackOff",
    ],
    [pod({ phase: "Running", ...having(is("Ready", "False")) }), "not ready"],
    [pod(noNode, {}, { creationTimestamp: "2999-01-01T00:00:00Z" }), "no node"],
    [of("v1", "PersistentVolumeClaim")({ phase: "Pending" }), "not Bound"],
    [
      of("apiregistration.k8s.io/v1", "APIService")(
        having(is("Available", "False", "MissingEndpoints")),
      ),
      "MissingEndpoints",
    ],
    [crd(having(is("Established", "False", "InvalidCABundle"))), "InvalidCABundle"],
    [widget(having(is("Ready", "False", "Issuing"))), "Issuing"],
    [widget(having(is("Ready"), is("Reconciling"))), "Reconciling"],
    [widget(having(is("Ready", "True", "", { observedGeneration: 1 }))), "generation 1"],
    [widget(having(is("Stalled", "True", "", { observedGeneration: 1 }))), "generation 1"],
    [widget({ observedGeneration: 1, ...having(is("Ready")) }), "generation 1"],
  ],
  failed: [
    [deployment(overdue), "ProgressDeadlineExceeded"],
    [job(having(is("Failed", "True", "BackoffLimitExceeded"))), "BackoffLimitExceeded"],
    [pod({ phase: "Failed", reason: "Evicted" }), "Evicted"],
    [
      pod({ phase: "Running", containerStatuses: waiting("CrashLoopBackOff", killed) }),
      "code 137 (OOMKilled)",
    ],
    [
      pod({ phase: "Pending", initContainerStatuses: waiting("CrashLoopBackOff") }),
      "CrashLoopBackOff",
    ],
    [pod(noNode), "Unschedulable"],
    [crd(having(is("NamesAccepted", "False", "KindConflict"))), "KindConflict"],
    [widget(having(is("Ready", "False"), is("Stalled", "True", "BadSpec"))), "BadSpec"],
  ],
};

for (const [state, cases] of Object.entries(CASES)) {
  Deno.test(`readinessOf knows what is ${state}, and says why`, () => {
    for (const [object, words] of cases) {
      const readiness = readinessOf(object);
      assertEquals(readiness.state, state, `${readiness.state}: ${JSON.stringify(object)}`);
      assertStringIncludes(readiness.message, words);
    }
  });
}

Deno.test("readinessOf refuses what is not an object of some kind", () => {
  for (const value of [undefined, "web", { metadata: {} }, { apiVersion: "v1", kind: "Pod" }]) {
    assertThrows(() => readinessOf(value), UsageError, "apiVersion, kind and metadata");
  }
});
