import { assertEquals } from "@std/assert";
import { hasCondition, isJobFinished, isRolledOut } from "../../mod.ts";

const object = (status, kind, spec) => ({ kind, metadata: { generation: 2 }, spec, status });
const having = (type, status, more) => object({ conditions: [{ type, status, ...more }] });

Deno.test("hasCondition matches the type and status of the current generation", () => {
  for (
    const [test, subject, expected] of [
      [hasCondition("Ready"), having("Ready", "True"), true],
      [hasCondition("ready"), having("Ready", "True", { observedGeneration: 2 }), true],
      [hasCondition("Ready"), having("Ready", "True", { observedGeneration: 1 }), false],
      [hasCondition("Ready"), having("Ready", "True", { observedGeneration: "5d8f7b" }), true],
      [
        hasCondition("Ready"),
        object({ ...having("Ready", "True").status, observedGeneration: "1" }),
        true,
      ],
      [hasCondition("Ready"), having("Ready", "False"), false],
      [hasCondition("Ready", "False"), having("Ready", "False"), true],
      [hasCondition("Ready", "False"), object(), false],
      [isJobFinished, having("Complete", "True"), true],
      [isJobFinished, having("Failed", "True"), true],
      [isJobFinished, having("Suspended", "True"), false],
    ]
  ) assertEquals(test(subject), expected, JSON.stringify(subject));
});

Deno.test("isRolledOut holds only when every replica is new and available", () => {
  const partitioned = { replicas: 3, updateStrategy: { rollingUpdate: { partition: 1 } } };
  for (
    const [kind, spec, done, ...unfinished] of [
      [
        "Deployment",
        { replicas: 2 },
        { replicas: 2, updatedReplicas: 2, availableReplicas: 2 },
        { replicas: 3 },
        { replicas: 1, updatedReplicas: 1 },
        { availableReplicas: 1 },
      ],
      ["Deployment", { replicas: 0 }, {}, { replicas: 1 }],
      [
        "StatefulSet",
        partitioned,
        { readyReplicas: 3, updatedReplicas: 2 },
        { updatedReplicas: 1 },
        { readyReplicas: 2 },
      ],
      ["StatefulSet", {}, { readyReplicas: 1, currentRevision: "b", updateRevision: "b" }, {
        currentRevision: "a",
      }],
      [
        "StatefulSet",
        { replicas: 2, updateStrategy: { type: "OnDelete" } },
        { readyReplicas: 2, updatedReplicas: 2, currentRevision: "a", updateRevision: "b" },
        { updatedReplicas: 1 },
        { readyReplicas: 1 },
      ],
      [
        "DaemonSet",
        {},
        { desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2 },
        { updatedNumberScheduled: 1 },
        { numberAvailable: 1 },
      ],
    ]
  ) {
    const test = (change) =>
      isRolledOut(object({ observedGeneration: 2, ...done, ...change }, kind, spec));
    assertEquals(test({}), true, kind);
    for (const change of [...unfinished, { observedGeneration: 1 }]) {
      assertEquals(test(change), false, `${kind} ${JSON.stringify(change)}`);
    }
  }
});
