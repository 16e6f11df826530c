// The general ways in which `why` finds a controller and what holds it up, and what it withholds.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import * as kinds from "../../src/kinds/mod.ts";
import { hookOf, rule } from "../conformance/deletion/catalogue/parts.ts";
import { HOLD } from "../support/context.ts";
import { chains, ownedBy, roots } from "../support/deletion.ts";
import { account, granted, heldBy, operator, workload } from "./operators.ts";
import { ago, explain, Login, make, stuck, Widget, wrote } from "./still_cluster.ts";

const podOf = (app, container) =>
  make(kinds.Pod, `${app}-1`, { labels: { app } }, {
    status: { containerStatuses: [{ name: "main", ...container }] },
  });

const CRASHING = { state: { waiting: { reason: "CrashLoopBackOff" } } };

const eventOf = ({ metadata: { uid } }, minutes, rest, manager = "db-operator") =>
  make(kinds.Event, `event-${minutes}`, { managedFields: [{ manager }] }, {
    involvedObject: { uid },
    type: "Warning",
    lastTimestamp: ago(minutes),
    ...rest,
  });

const evidenceOf = async (objects) => roots(await explain(objects))[0].evidence?.join("\n") ?? "";

Deno.test("a controller of any name is found by the kinds that its roles name", async () => {
  for (
    const [kind, finalizer, groups, verbs, found] of [
      [Widget, "a.io/x", ["a.io"], ["patch"], true],
      [Widget, "a.io/x", ["a.io"], ["list"], false],
      [Widget, "a.io/x", ["*"], ["*"], false],
      [Widget, "guest.dev/x", ["a.io"], ["*"], false],
      [kinds.Service, "net.a.io/x", ["", "a.io"], ["*"], true],
      [kinds.Service, "net.a.io/x", ["", "b.io"], ["*"], false],
    ]
  ) {
    const objects = [heldBy(kind, "a_program", finalizer), workload("zebra")];
    const [{ first, command }] = await explain([...objects, ...granted("zebra", groups, verbs)]);
    assertEquals([!!first, !command], [found, found], `${finalizer} ${groups} ${verbs}`);
  }
});

Deno.test("a controller outside the cluster is found by its Lease, while that is renewed", async () => {
  for (
    const [manager, name, minutes, found] of [
      ["k3s", "leader", 0, true],
      ["k3s", "leader", 30, false],
      ["manager", "5b374a9e.acme.dev", 0, true],
      ["manager", "5b374a9e.other.dev", 0, false],
    ]
  ) {
    const lease = make(kinds.Lease, name, { managedFields: [{ manager }] }, {
      spec: { renewTime: ago(minutes), holderIdentity: "laptop" },
    });
    const [{ message, command }] = await explain([
      heldBy(kinds.Role, manager, "acme.dev/x"),
      lease,
    ]);
    assertEquals([message, !command], [`Finalizer acme.dev/x, set by ${manager}`, found], name);
  }
});

Deno.test("another driver's csi-provisioner is not taken for a volume's own", async () => {
  const name = "external-provisioner.volume.kubernetes.io/finalizer";
  const volume = heldBy(kinds.PersistentVolume, "csi-provisioner", name, {
    spec: { csi: { driver: "ebs.csi.aws.com" } },
  });
  const [own, other] = ["ebs-csi-controller", "nfs-csi-controller"]
    .map((name) => workload(name, { name: "csi-provisioner" }));
  assertStringIncludes((await explain([volume, other]))[0].advice, "No workload was found");
  const sibling = workload("aws-efs-controller", { name: "csi-provisioner" });
  const named = workload("aws-ebs-controller", { name: "csi-provisioner" });
  assertStringIncludes(await evidenceOf([volume, other, own]), "/ebs-csi-controller");
  assertStringIncludes(await evidenceOf([volume, sibling, named]), "/aws-ebs-controller");
});

Deno.test("what is wrong with the controller's pod is named", async () => {
  const down = [stuck(Widget), workload("db-operator", {}, {}), podOf("db-operator", CRASHING)];
  assertStringIncludes(
    await evidenceOf(down),
    "has no ready pod: container main: CrashLoopBackOff",
  );
  for (const [minutes, isTold] of [[5, true], [500, false]]) {
    const terminated = { exitCode: 137, reason: "OOMKilled", finishedAt: ago(minutes) };
    const pod = podOf("db-operator", { lastState: { terminated } });
    const evidence = await evidenceOf([stuck(Widget), ...operator(), pod]);
    assertEquals(evidence.includes("OOMKilled"), isTold, evidence);
  }
});

Deno.test("an error is quoted from wherever in a status it stands, before all else", async () => {
  const begun = { type: "Ready", status: "False", reason: "Deleting" };
  const condition = (type, status, message) => ({ conditions: [begun, { type, status, message }] });
  for (
    const [status, quoted] of [
      [condition("Recoverable", "True", "api error NotEmpty"), "Recoverable=True: api error"],
      [condition("Synced", "Unknown", "Waiting for the disk"), "Synced=Unknown: Waiting for"],
      [{ conditions: [begun], next: condition("Gone", "False", "it failed") }, "Gone=False: it"],
      [{ stages: [{ state: "done" }, { state: "failed" }] }, "status.stages[1]: failed"],
      [condition("Terminal", "True", "BucketNotEmpty"), "Terminal=True: BucketNotEmpty"],
      [{ error_message: "it is not yet" }, "status.error_message: it is not yet"],
      [condition("Running", "False", "no quota"), "Running=False: no quota"],
      [{ summary: "Unable to log in" }, "status.summary: Unable to log in"],
    ]
  ) assertStringIncludes((await explain([stuck(Widget, {}, { status })]))[0].evidence[0], quoted);
  for (
    const status of [
      { conditions: [{ type: "Ready", status: "True", reason: "NoErrors", message: "0 failed" }] },
      { conditions: [{ type: "Failed", status: "False", message: "it once failed" }] },
      { conditions: [{ type: "ScalingUp", status: "False", reason: "NotScalingUp" }] },
      { mirror: { userData: "set -o pipefail; PASSWORD=a", alarmDescription: "For errors" } },
      { mirror: { onFailure: "curl -u a:b", on_failure: "curl -u a:b", continueOnError: "true" } },
      { lastError: "none", maxFailures: "3", failureDomains: { a: { state: "available" } } },
      { history: [{ status: "failed" }], leader: "failover-1", phase: "Running" },
    ]
  ) assertEquals(await evidenceOf([stuck(Widget, {}, { status })]), "");
});

Deno.test("a setting that forbids the deletion is named, and withholds the removal", async () => {
  for (
    const [metadata, spec, named] of [
      [{}, { terminationPolicy: "DoNotTerminate" }, "spec.terminationPolicy: DoNotTerminate"],
      [{}, { cloud: { deletionProtection: true } }, "spec.cloud.deletionProtection: true"],
      [{}, { allowDeletion: false }, "spec.allowDeletion: false"],
      [{}, { allow_cluster_deletion: false }, "spec.allow_cluster_deletion: false"],
      [{ annotations: { "a.io/DO-NOT-DELETE": "true" } }, {}, "a.io/DO-NOT-DELETE"],
      [{}, { allowUninstall: false }, "spec.allowUninstall"],
      [{}, { allowDeletion: "false" }, "spec.allowDeletion"],
      [{}, { s3BlockDeletion: true }, "spec.s3BlockDeletion"],
      [{}, { disallowDeletion: true }, "spec.disallowDeletion"],
      [{}, { skip_reconcile: true }, "paused by spec.skip_reconcile"],
      [{}, { disallowDeletion: false }, ""],
      [{}, { suspend: true }, "paused by spec.suspend"],
      [{ annotations: { "pre-drain.delete.hook.a.io/x": "me" } }, {}, "delete.hook.a.io/x"],
      [{ labels: { "a.io/prevent-deletion": "yes" } }, {}, "the label a.io/prevent-deletion"],
      [{}, { allowUninstallWithVolumes: false, values: { deletionProtection: true } }, ""],
      [{}, { deletionProtection: false, allowDeletion: true, backup: { paused: true } }, ""],
      [{ annotations: { "a.io/hook-delete-policy": "x" } }, { deletionPolicy: "Delete" }, ""],
    ]
  ) {
    const [{ evidence = [""], command }] = await explain([stuck(Widget, metadata, { spec })]);
    assertStringIncludes(evidence[0], named);
    assertEquals(!command, !!named, JSON.stringify([metadata, spec]));
  }
});

Deno.test("what a controller lacks is named: a referent, or the namespace", async () => {
  const spec = {
    loginRef: { name: "prod" },
    tokenSecretRef: { name: "token", key: "value" },
    oauth: {
      clientSecret: "9f8e7d",
      secretKey: "minio123",
      CLIENT_SECRET_2: "a1",
      "secret-2": "b2",
    },
    writeSecretRef: { name: "output" },
  };
  const [labels, status] = [{ login: "prod.default" }, { lastLogin: "old" }];
  const objects = [stuck(Widget, { labels }, { spec, status }), ...operator()];
  assertEquals((await explain(objects))[0].evidence.slice(1), [
    "Its spec.loginRef.name is prod, but there is no such CloudLogin, which its cleanup may need",
    "Its spec.tokenSecretRef.name is token, but there is no such Secret, which its cleanup may need",
  ]);
  const referents = [make(Login, "prod"), make(kinds.Secret, "token")];
  assertEquals((await explain([...objects, ...referents]))[0].evidence.length, 1);
  assertEquals((await explain(objects, /secrets|logins/))[0].evidence.length, 1);
  for (
    const [value, isNamed] of [["a,b", true], ["a,default", false], ["", false], ["all", false]]
  ) {
    const env = [{ name: "WATCH_NAMESPACE", value }];
    const evidence = await evidenceOf([stuck(Widget), ...operator({ env })]);
    assertEquals(evidence.includes("leaves out default"), isNamed, evidence);
  }
});

Deno.test("a Job or a pod that was made for the cleanup is the cause until it succeeds", async () => {
  const ownerReferences = [ownedBy(stuck(Widget))];
  const [before, after] = [{ creationTimestamp: ago(121) }, { creationTimestamp: ago(120) }];
  const pod = (metadata, phase) =>
    make(kinds.Pod, "wipe", { ownerReferences, ...metadata }, { status: { phase } });
  const job = make(kinds.Job, "wipe-stuck", after, {
    spec: { selector: { matchLabels: { app: "wipe" } } },
  });
  for (
    const [objects, words] of [
      [[pod(after, "Failed")], "has failed"],
      [[job, podOf("wipe", CRASHING)], "has not finished: container main: CrashLoopBackOff"],
      [[pod(after, "Succeeded")], "Finalizer"],
      [[pod(before, "Failed")], "Finalizer"],
      [[make(kinds.Pod, "debug-stuck", after)], "Finalizer"],
    ]
  ) {
    const [root] = roots(await explain([stuck(Widget), ...operator(), ...objects]));
    assertStringIncludes(root.message, words);
  }
});

Deno.test("an owner that has gone is named, unless it is only hidden", async () => {
  const map = stuck(kinds.ConfigMap, { ownerReferences: [ownedBy(make(Widget, "main"))] });
  assertEquals((await explain([map]))[0].evidence, ["Its owner Widget main is gone"]);
  assertEquals((await explain([map], /widgets/))[0].evidence, undefined);
});

Deno.test("a known finalizer in a place where nothing looks for it is said to be so", async () => {
  const spec = { finalizers: ["foregroundDeletion"] };
  for (
    const [object, home] of [
      [stuck(kinds.Namespace, { finalizers: [] }, { spec }), "in metadata.finalizers"],
      [heldBy(kinds.Role, "helm", "kubernetes"), "in a Namespace's spec.finalizers"],
      [heldBy(kinds.Role, "helm", "service.kubernetes.io/load-balancer-cleanup"), "on services"],
    ]
  ) {
    const [{ advice, command }] = await explain([object]);
    assertStringIncludes(advice, `has a meaning only ${home}`);
    assert(command);
  }
  const kept = heldBy(Widget, "helm", "kubernetes", { spec: { deletionProtection: true } });
  assertEquals((await explain([kept]))[0].command, undefined);
});

Deno.test("a stopped controller is not started beside its successor, nor hides a setting", async () => {
  const stopped = make(kinds.Deployment, "db-operator", {}, { spec: { replicas: 0 } });
  const lease = make(kinds.Lease, "db-operator", {}, { spec: { renewTime: ago(0) } });
  const widget = stuck(Widget, {}, { spec: { paused: true } });
  const [{ command, evidence }] = await explain([widget, stopped]);
  assertEquals([command[1], evidence[1]], ["scale", "It is paused by spec.paused: true"]);
  assertEquals((await explain([widget, stopped, lease]))[0].command, undefined);
  const { spec } = workload("zebra");
  const [nameless] = await explain([
    heldBy(Widget, "manager", "a.io/x"),
    make(kinds.Deployment, "zebra", {}, { spec: { ...spec, replicas: 0 } }),
    ...granted("zebra", ["a.io"]),
    make(kinds.Lease, "5b37.a.io", {}, { spec: lease.spec }),
  ]);
  assertStringIncludes(nameless.evidence[0], "is scaled to 0. Lease default/5b37.a.io");
  assertEquals(nameless.command, undefined);
});

Deno.test("a user who cannot look for the controller is not told that it was uninstalled", async () => {
  assertStringIncludes((await explain([stuck(Widget)], /deployments/))[0].advice, "cannot look");
});

Deno.test("a webhook or an API is bypassed only where nothing is left of its backend", async () => {
  const service = { namespace: "default", name: "webhook" };
  const webhooks = [hookOf("default", rule("UPDATE", "configmaps"), { namespaceSelector: {} })];
  const refused = [
    stuck(kinds.ConfigMap),
    make(kinds.ValidatingWebhookConfiguration, "guard", {}, { webhooks }),
  ];
  const undiscovered = [
    stuck(kinds.Namespace, { finalizers: [] }, { spec: { finalizers: ["kubernetes"] } }),
    make(kinds.APIService, "v1.metrics.io", {}, {
      spec: { service },
      status: { conditions: [{ type: "Available", status: "False" }] },
    }),
  ];
  const selecting = make(kinds.Service, "webhook", {}, { spec: { selector: { app: "checker" } } });
  for (const objects of [refused, undiscovered]) {
    for (
      const [backend, words] of [
        [[], undefined],
        [[selecting, workload("another")], undefined],
        [[selecting, workload("checker", {}, {}), podOf("checker", CRASHING)], "CrashLoopBackOff"],
        [[selecting, podOf("checker", CRASHING)], "Bring its backend back"],
        [[selecting, workload("webhook")], "Correct its selector"],
        [[workload("webhook-manager")], "Restore its Service"],
      ]
    ) {
      const [root] = roots(await explain([...objects, ...backend]));
      assertEquals(!root.command, !!words, JSON.stringify(root));
      assertStringIncludes(JSON.stringify(root), words ?? "it was uninstalled");
    }
    assertEquals(
      roots(await explain([...objects, selecting], /deployments/))[0].command,
      undefined,
    );
    const [root] = roots(
      await explain([...objects, selecting, workload("webhook-ui")], /statefulsets/),
    );
    assertEquals([root.command, root.advice], [undefined, "Bring its backend back."]);
  }
});

Deno.test("no command deletes a pod that runs, or may", async () => {
  const spec = {
    nodeName: "node",
    containers: [{ name: "main", lifecycle: { preStop: { sleep: { seconds: 9999 } } } }],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: "stuck" } }],
  };
  const status = {
    phase: "Running",
    containerStatuses: [{ name: "main", state: { running: {} } }],
  };
  const node = (status) =>
    make(kinds.Node, "node", {}, { status: { conditions: [{ type: "Ready", status }] } });
  const claim = stuck(kinds.PersistentVolumeClaim, {
    finalizers: ["kubernetes.io/pvc-protection"],
  });
  const deleted = (deletionGracePeriodSeconds, finalizers) =>
    stuck(kinds.Pod, { deletionGracePeriodSeconds, finalizers }, { spec, status });
  for (
    const [objects, chain] of [
      [[claim, make(kinds.Pod, "db", {}, { spec, status })], "in-use:db"],
      [[deleted(30, []), node("Unknown")], "node:stuck"],
      [[deleted(0, [HOLD]), node("Unknown")], "node:stuck"],
    ]
  ) {
    const blockers = await explain(objects);
    assert(chains(blockers)[0].endsWith(chain));
    assertEquals(roots(blockers).filter(({ command }) => command), []);
  }
  const evidence = await evidenceOf([deleted(30, []), node("True")]);
  assertEquals(evidence, "Its container main has not stopped, and has a preStop hook");
});

Deno.test("a controller is not said to be at work on the word of a sibling, or an old report", async () => {
  const sibling = [
    workload("acme-cluster-operator"),
    ...granted("acme-cluster-operator", ["a.io"]),
  ];
  const conditions = [{
    type: "Ready",
    status: "False",
    reason: "Busy",
    lastTransitionTime: ago(21),
  }];
  for (
    const objects of [
      [heldBy(Widget, "acme-topic-operator", "a.io/topic"), ...sibling],
      [stuck(Widget, { deletionTimestamp: ago(20) }, { status: { conditions } })],
    ]
  ) {
    const [{ advice, command }] = await explain(objects);
    assertStringIncludes(advice, "No workload was found");
    assertEquals(command, undefined);
  }
});

Deno.test("a Warning from just before the delete is quoted as such", async () => {
  const warning = (minutes) => eventOf(stuck(Widget), minutes, { reason: "TooMany" });
  const evidence = (minutes) => evidenceOf([stuck(Widget), ...operator(), warning(minutes)]);
  assertStringIncludes(await evidence(121), "Warning TooMany (2h ago, before the delete)");
  assertStringIncludes(
    (await explain([stuck(Widget), ...operator(), warning(121)]))[0].advice,
    "has not been seen to act",
  );
  assert(!(await evidence(200)).includes("TooMany"));
});

Deno.test("a guard with nothing to guard, and an attachment's lost node, are said to be so", async () => {
  const source = "snapshot.storage.kubernetes.io/pvc-as-source-protection";
  const attachment = heldBy(kinds.VolumeAttachment, "csi-attacher", "external-attacher/a", {
    spec: { nodeName: "lost" },
  });
  for (
    const [objects, words] of [
      [[heldBy(kinds.PersistentVolumeClaim, "x", source)], "No snapshot of it is being taken"],
      [[heldBy(Widget, "x", "a.io/in-use")], "Nothing was found that still uses it"],
      [[attachment, workload("csi-attacher")], "there is no such Node"],
    ]
  ) assertStringIncludes(await evidenceOf(objects), words);
});

Deno.test("a controller's own Event withholds the removal, whatever else was said", async () => {
  const service = stuck(kinds.Service, { deletionTimestamp: ago(20) });
  const ofK3s = stuck(kinds.Service, { managedFields: [wrote("k3s", 999, HOLD)] });
  const normal = (minutes) => eventOf(service, minutes, { type: "Normal" });
  const noise = [21, 22, 23].map((age) => eventOf(service, age, {}, "kube-controller-manager"));
  assert((await explain([service, ...noise]))[0].command);
  for (
    const objects of [
      [service, normal(1), ...noise],
      [service, normal(20)],
      [ofK3s, eventOf(ofK3s, 1, {}, "k3s")],
    ]
  ) assertStringIncludes((await explain(objects))[0].advice, "is at work");
});

Deno.test("a webhook that answers is blamed only for this write, and keeps its backend", async () => {
  const map = stuck(kinds.ConfigMap);
  const webhooks = [hookOf("default", rule("UPDATE", "configmaps"), { namespaceSelector: {} })];
  const rootAfter = async (minutes, message) =>
    roots(
      await explain([
        map,
        make(kinds.ValidatingWebhookConfiguration, "guard", {}, { webhooks }),
        make(kinds.Service, "webhook"),
        make(kinds.EndpointSlice, "webhook", {
          labels: { "kubernetes.io/service-name": "webhook" },
        }, {
          endpoints: [{ addresses: ["10.0.0.1"], conditions: { ready: true } }],
        }),
        make(kinds.Deployment, "webhook-old", {}, { spec: { replicas: 0 } }),
        eventOf(map, minutes, { message }),
      ]),
    )[0];
  const denial = `admission webhook "${webhooks[0].name}" denied the request: too big`;
  assertEquals((await rootAfter(119, denial)).type, "webhook");
  assertEquals((await rootAfter(125, denial)).type, "finalizer");
  const expired = await rootAfter(
    125,
    `failed calling webhook "${webhooks[0].name}": x509: expired`,
  );
  assertEquals([expired.command, expired.advice.split(",")[0]], [
    undefined,
    "Renew its certificate",
  ]);
});

Deno.test("a role that is bound inside a Namespace lets a controller update it", async () => {
  const inside = { namespace: "stuck" };
  const objects = [
    heldBy(kinds.Namespace, "db-operator", "a.io/x"),
    workload("db-operator"),
    account("db-operator"),
  ];
  const [, { rules }, { subjects }] = granted("db-operator", [""]);
  assertStringIncludes(await evidenceOf(objects), "has no role");
  objects.push(
    make(kinds.Role, "own", inside, { rules }),
    make(kinds.RoleBinding, "own", inside, { roleRef: { kind: "Role", name: "own" }, subjects }),
  );
  assert(!(await evidenceOf(objects)).includes("has no role"));
});

Deno.test("what a status assigns to a guarded object is its first user", async () => {
  const asking = make(Login, "asking", {}, { spec: { widget: "stuck" } });
  const admitted = make(Login, "admitted", {}, { status: { admission: { widget: "stuck" } } });
  for (
    const [finalizer, users] of [["a.io/in-use", ["admitted", "asking"]], ["a.io/x", ["asking"]]]
  ) {
    const blockers = await explain([heldBy(Widget, "x", finalizer), asking, admitted]);
    assertEquals(roots(blockers).map(({ object }) => object.name), users);
  }
});
