// What `why` tells apart from a controller or a backend that is gone, and from one that is at work.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { findStuck } from "../../src/deletion/mod.ts";
import * as kinds from "../../src/kinds/mod.ts";
import { HOLD } from "../support/context.ts";
import { roots } from "../support/deletion.ts";
import { account, granted, heldBy, operator, workload } from "./operators.ts";
import {
  ago,
  explain,
  holding,
  Login,
  make,
  Snapshot,
  SnapshotClass,
  stuck,
  Widget,
} from "./still_cluster.ts";

Deno.test("a finalizer is said to be outdated where newer objects have another", async () => {
  const object = stuck(Widget, { creationTimestamp: ago(999) });
  for (
    const [minutes, finalizers, isTold] of [
      [500, ["a.io/new"], true],
      [2000, ["a.io/new"], false],
      [500, ["a.io/new", HOLD], false],
      [500, ["other.dev/new"], false],
    ]
  ) {
    const other = make(Widget, "other", { creationTimestamp: ago(minutes), finalizers });
    const [{ evidence, command }] = await explain([object, other, ...operator()]);
    const line = "The newest of its kind lack this finalizer: other has a.io/new";
    assertEquals([evidence.includes(line), command], [isTold, undefined], `${finalizers}`);
  }
});

Deno.test("a finalizer is not outdated by an object that is older than its last use", async () => {
  const object = stuck(Widget, { creationTimestamp: ago(999) });
  const other = make(Widget, "other", { creationTimestamp: ago(500), finalizers: ["a.io/new"] });
  for (const [minutes, isTold] of [[700, true], [300, false]]) {
    const twin = stuck(Widget, { name: "twin", uid: "twin", creationTimestamp: ago(minutes) });
    const [{ advice }] = await explain([object, other, twin, ...operator()]);
    assertEquals(advice.includes("renamed"), isTold);
  }
});

Deno.test("an operator that serves only its own namespace is not taken for another's", async () => {
  const valueFrom = { fieldRef: { fieldPath: "metadata.namespace" } };
  const tenant = operator({ env: [{ name: "WATCH_NAMESPACE", valueFrom }] });
  const [{ evidence, advice }] = await explain([
    stuck(Widget, { namespace: "shop" }),
    make(kinds.Namespace, "shop"),
    ...tenant,
  ]);
  assertEquals(evidence.at(-1), "Its WATCH_NAMESPACE is default, which leaves out shop");
  assertStringIncludes(advice, "If it is another tenant's, leave it alone");
});

Deno.test("a sibling that is switched off is not started, and withholds the removal", async () => {
  const sibling = workload("acme-db", {}, {});
  sibling.spec.replicas = 0;
  const object = heldBy(Widget, "acme-dns-operator", "a.io/x");
  const [{ advice, command }] = await explain([object, sibling, ...granted("acme-db", ["a.io"])]);
  assertStringIncludes(advice, "No workload was found that runs its controller");
  assertStringIncludes(advice, "No removal is offered");
  assertEquals(command, undefined);
});

Deno.test("a finalizer is outdated where the object's owner now makes objects without it", async () => {
  const by = (
    uid,
  ) => [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: uid, uid, controller: true }];
  const object = stuck(kinds.Pod, { creationTimestamp: ago(999), ownerReferences: by("a") });
  for (
    const [owner, finalizers, isTold] of [["a", [], true], ["a", [HOLD], false], ["b", [], false]]
  ) {
    const metadata = { creationTimestamp: ago(99), ownerReferences: by(owner), finalizers };
    const [{ evidence }] = await explain([object, make(kinds.Pod, "new", metadata), ...operator()]);
    assertEquals(
      evidence.includes("Its owner has since made new, which lacks this finalizer"),
      isTold,
    );
  }
});

Deno.test("an operator with rights only at home is another tenant's, and still withholds the removal", async () => {
  const rules = [{ apiGroups: ["a.io"], resources: ["*"], verbs: ["update"] }];
  const rest = [
    stuck(Widget, { namespace: "shop" }),
    make(kinds.Namespace, "shop"),
    account("db-operator"),
    make(kinds.Role, "own", {}, { rules }),
    make(kinds.RoleBinding, "own", {}, {
      roleRef: { kind: "Role", name: "own" },
      subjects: [{ kind: "ServiceAccount", name: "db-operator" }],
    }),
  ];
  for (
    const [args, isOurs] of [[[], false], [["--watch-namespace=default"], false], [[
      "--serve=default,shop",
    ], true]]
  ) {
    const [{ evidence, advice, command }] = await explain([
      ...rest,
      workload("db-operator", { args }),
    ]);
    assertEquals(evidence[0].includes("it is another tenant's"), !isOurs);
    assertEquals([advice.includes("RBAC"), command], [isOurs, undefined]);
  }
});

Deno.test("a controller is not brought back without a word on the data", async () => {
  const stopped = workload("db-operator", {}, {});
  stopped.spec.replicas = 0;
  for (
    const others of [[], [stopped], [workload("db-operator", {}, {})], [workload("db-operator")]]
  ) {
    assertStringIncludes((await explain([stuck(Widget), ...others]))[0].advice, "any data");
  }
});

const checking = (resource, service) =>
  make(kinds.ValidatingWebhookConfiguration, "checks", {}, {
    webhooks: [{
      name: "check.a.io",
      failurePolicy: "Fail",
      clientConfig: service ? { service } : { url: "https://check.test" },
      rules: [{
        apiGroups: ["*"],
        apiVersions: ["*"],
        operations: ["UPDATE"],
        resources: [resource],
      }],
    }],
  });

Deno.test("a webhook whose Service is in another namespace is not bypassed", async () => {
  const objects = [stuck(Widget), checking("widgets", { namespace: "default", name: "check" })];
  assert(roots(await explain(objects))[0].command);
  const moved = make(kinds.Service, "check", { namespace: "system" });
  const [{ evidence, command }] = roots(await explain([...objects, moved]));
  assertEquals([evidence, command], [["There is a Service check in system"], undefined]);
  const { causes } = await findStuck(holding([...objects, moved]).kube, { olderThanMs: 0 });
  assert(!JSON.stringify(causes).includes("failurePolicy"));
  const common = checking("widgets", { namespace: "default", name: "webhook-service" });
  const unrelated = make(kinds.Service, "webhook-service", { namespace: "system" });
  assert(roots(await explain([stuck(Widget), common, unrelated]))[0].command);
});

Deno.test("a webhook is the likeliest cause only once the garbage collector is long overdue", async () => {
  for (const [minutes, others, isBlamed] of [[120, 1, true], [1, 1, false], [120, 0, false]]) {
    const metadata = { finalizers: ["foregroundDeletion"], deletionTimestamp: ago(minutes) };
    const objects = [stuck(Widget, metadata), ...others ? [checking("widgets")] : []];
    const [{ advice }] = roots(await explain(objects));
    assertEquals(advice.includes("the above refuses the write"), isBlamed);
  }
});

Deno.test("what an object lacks is told beside a user that is as stuck", async () => {
  const object = stuck(Widget, {}, { spec: { loginRef: { name: "lost" } } });
  const user = stuck(Login, { name: "user", uid: "user" }, { spec: { widget: "stuck" } });
  const [{ evidence, blockers }] = await explain([object, user, ...operator()]);
  assertEquals(blockers[0].object.name, "user");
  assertStringIncludes(evidence.at(-1), "is lost, but there is no such CloudLogin");
});

Deno.test("a pod that two budgets select is not freed by more pods, and the advice says so", async () => {
  const pod = make(kinds.Pod, "web", {}, { spec: { nodeName: "stuck", containers: [] } });
  const budget = (name) => make(kinds.PodDisruptionBudget, name, {}, { spec: { selector: {} } });
  for (const [names, words] of [[["a"], "more healthy pods"], [["a", "b"], "keep one budget"]]) {
    const [{ advice }] = roots(await explain([stuck(kinds.Node), pod, ...names.map(budget)]));
    assertStringIncludes(advice, words);
  }
});

Deno.test("a snapshot's or a claim's sidecar is that of its own driver", async () => {
  const drivers = ["nfs", "ebs"].map((name) =>
    workload(`${name}-controller`, { name: "csi-provisioner" })
  );
  const of = (name) => ({
    finalizers: [`provisioner.storage.kubernetes.io/${name}-protection`],
    managedFields: [],
  });
  const annotations = { "volume.kubernetes.io/storage-provisioner": "ebs.csi.test" };
  for (
    const object of [
      stuck(Snapshot, of("volumesnapshot-as-source"), {
        spec: { volumeSnapshotClassName: "fast" },
      }),
      stuck(kinds.PersistentVolumeClaim, { ...of("cloning"), annotations }),
    ]
  ) {
    const fast = make(SnapshotClass, "fast", {}, { driver: "ebs.csi.test" });
    const [{ evidence }] = await explain([object, fast, ...drivers]);
    assertStringIncludes(evidence[0], "has nothing left to wait for");
    assertStringIncludes(evidence[1], "ebs-controller");
  }
});

Deno.test("a namespace's word that pods remain gives way to the pods", async () => {
  const remains = "unexpected items still remain in namespace: stuck for gvr: /v1, Resource=pods";
  for (const [errors, first] of [[[remains], "content"], [[remains, "denied"], "controller"]]) {
    const message = `Failed to delete all resource types, ${errors.length} remaining: ${errors}`;
    const conditions = [{ type: "NamespaceDeletionContentFailure", status: "True", message }];
    const namespace = stuck(kinds.Namespace, { finalizers: [] }, {
      spec: { finalizers: ["kubernetes"] },
      status: { conditions },
    });
    const [{ blockers }] = await explain([namespace, stuck(kinds.Pod, { namespace: "stuck" })]);
    assertEquals(blockers[0].type, first);
  }
});

Deno.test("a restore that waits for its first pod is told from one that is under way", async () => {
  const finalizers = ["snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection"];
  const spec = { storageClassName: "disk", dataSource: { kind: "VolumeSnapshot", name: "stuck" } };
  for (
    const [volumeBindingMode, annotations, waits] of [
      ["WaitForFirstConsumer", {}, true],
      ["WaitForFirstConsumer", { "volume.kubernetes.io/selected-node": "n" }, false],
      ["Immediate", {}, false],
    ]
  ) {
    const [{ evidence = [] }] = roots(
      await explain([
        stuck(Snapshot, { finalizers }),
        make(kinds.PersistentVolumeClaim, "copy", { annotations }, { spec }),
        make(kinds.StorageClass, "disk", {}, { provisioner: "disk.test", volumeBindingMode }),
      ]),
    );
    assertEquals(evidence.join().includes("waits for a pod"), waits);
  }
});
