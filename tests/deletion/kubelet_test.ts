// What `why` finds on the node of a pod that its kubelet has not removed.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import {
  CSINode,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  VolumeAttachment,
} from "../../src/kinds/mod.ts";
import { ago, explain, make, stuck as held } from "./still_cluster.ts";

const DRIVER = "disk.example.com";
const READY = { type: "Ready", status: "True" };
const node = (...conditions) =>
  make(Node, "n", {}, { status: { conditions: [READY, ...conditions] } });
const registered = (...names) =>
  make(CSINode, "n", {}, { spec: { drivers: names.map((name) => ({ name })) } });

const storage = [
  make(PersistentVolumeClaim, "data", {}, { spec: { volumeName: "pv-1" } }),
  make(PersistentVolume, "pv-1", {}, { spec: { csi: { driver: DRIVER, volumeHandle: "vol-9" } } }),
];

/** A pod that was deleted an hour ago. */
const ending = (state, graceMinutes = 1) =>
  make(Pod, "web", {
    deletionTimestamp: ago(60 - graceMinutes),
    deletionGracePeriodSeconds: graceMinutes * 60,
  }, {
    spec: {
      nodeName: "n",
      containers: [{ name: "main" }],
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
    },
    status: { containerStatuses: [{ name: "main", state }] },
    log: "",
  });

const stopped = ending({ terminated: {} });

const agent = (path, status, ...lines) =>
  make(Pod, "agent", {}, {
    spec: { nodeName: "n", containers: [], volumes: [{ hostPath: { path } }] },
    status,
    log: lines.map((line) => `${ago(1)} ${line}\n`).join(""),
  });

const RUNNING = { conditions: [READY], containerStatuses: [{ name: "a", state: { running: {} } }] };
const NO_IMAGE = {
  containerStatuses: [{ name: "a", state: { waiting: { reason: "ImagePullBackOff" } } }],
};

Deno.test("a volume whose driver has left the node is named", async () => {
  const line =
    `Its volume pv-1 cannot be unmounted: the CSI driver ${DRIVER} is not registered on n`;
  for (const [drivers, isTold] of [[[], true], [["other"], true], [[DRIVER], false]]) {
    const [{ evidence, command }] = await explain([
      stopped,
      node(),
      ...storage,
      registered(...drivers),
    ]);
    assertEquals([evidence.includes(line), command], [isTold, undefined], `${drivers}`);
  }
  const [hidden] = await explain([stopped, node(), ...storage, registered()], /csinodes/);
  assertEquals(hidden.evidence, ["None of its containers runs any more"]);
});

Deno.test("the driver's own plugin is asked what it says of the volume", async () => {
  const lines = [
    "ERROR cannot unmount vol-9: target is busy",
    "ERROR no pv-17",
    "ERROR no metrics",
  ];
  const find = async (path) =>
    (await explain([stopped, node(), ...storage, agent(path, RUNNING, ...lines)]))[0];
  const { evidence, first } = await find(`/var/lib/kubelet/plugins/${DRIVER}`);
  assertEquals(evidence.slice(1), [
    "Pod default/agent, which must unmount its volume pv-1, is running",
    "The log of agent (60s ago): cannot unmount vol-9: target is busy",
  ]);
  assertEquals(first.command.slice(0, 3), ["kubectl", "logs", "pods/agent"]);
  assertEquals((await find(`/var/lib/kubelet/plugins/other.${DRIVER}`)).first, undefined);
});

Deno.test("a network plugin is named only where it has trouble, and so is the node", async () => {
  const full = { type: "DiskPressure", status: "True", message: "full" };
  const [{ evidence }] = await explain([stopped, node(full), agent("/etc/cni/net.d", NO_IMAGE)]);
  assertEquals(evidence.slice(1), [
    "Its node has the condition DiskPressure: full",
    "Pod default/agent, the node's network plugin, is not ready: container a: ImagePullBackOff",
  ]);
  const well = node({ ...full, status: "False" });
  const [quiet] = await explain([stopped, well, agent("/etc/cni/net.d", RUNNING, "WARN old")]);
  assertEquals(quiet.evidence.length, 1);
  assertStringIncludes(quiet.advice, "has not freed its volumes or its network");
});

Deno.test("a container that outlasts its signal is the cause, and not the node's drivers", async () => {
  const others = [node(), ...storage, registered()];
  const [slow] = await explain([ending({ running: {} }, 600), ...others]);
  assertStringIncludes(slow.advice, "It was told to stop 60m ago");
  assertEquals([slow.first.command[2], slow.command], ["pods/web", undefined]);
  const [stuck] = await explain([ending({ running: {} }), ...others]);
  assertStringIncludes(stuck.advice, "has not been able to kill it");
  assert(!stuck.evidence.join().includes(DRIVER));
});

Deno.test("a network plugin that is ready is quoted on the pod, unless that has the node's network", async () => {
  const line = 'E0102 03:04:05.0 1 a.go:1] "No teardown" err="ipam down" pod="default/web"';
  const plugin = agent("/etc/cni/net.d", RUNNING, line, "WARN no metrics");
  const job = { ...agent("/etc/cni/net.d", { phase: "Succeeded" }) };
  job.metadata = { name: "audit", namespace: "default", uid: "audit" };
  const [{ evidence }] = await explain([stopped, node(), job, plugin]);
  assertEquals(evidence.at(-1), "The log of agent (60s ago): No teardown: ipam down");
  const onHost = { ...stopped, spec: { ...stopped.spec, hostNetwork: true } };
  assertEquals((await explain([onHost, node(), plugin]))[0].evidence.length, 1);
});

Deno.test("an inline volume's plugin is found by the driver's whole name in its arguments", async () => {
  const volumes = [{ name: "keys", csi: { driver: DRIVER } }];
  const pod = { ...stopped, spec: { ...stopped.spec, volumes } };
  for (const [name, isNamed] of [[DRIVER, true], [`other.${DRIVER}`, false]]) {
    const plugin = agent("/var/lib/kubelet/plugins_registry", NO_IMAGE);
    plugin.spec.containers = [{ name: "a", args: [`--drivername=${name}`] }];
    const [{ evidence }] = await explain([pod, node(), plugin]);
    assertEquals(evidence.join().includes("which must unmount its volume keys"), isNamed);
  }
});

Deno.test("an attachment is followed to the pod that a drain leaves, and none is told too", async () => {
  const claimRef = { namespace: "default", name: "data" };
  const volume = held(PersistentVolume, { finalizers: ["external-attacher/x"] }, {
    spec: { claimRef },
  });
  const attachment = make(VolumeAttachment, "a", {}, {
    spec: { nodeName: "n", source: { persistentVolumeName: "stuck" } },
  });
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "DaemonSet", name: "logs", uid: "logs" }];
  const pod = make(Pod, "web", { ownerReferences }, { spec: stopped.spec });
  const away = make(Pod, "away", {}, { spec: { ...stopped.spec, nodeName: "other" } });
  const [{ blockers }] = await explain([volume, attachment, node(), pod, away]);
  assertEquals(blockers[0].evidence, [
    "Pod default/web has the volume mounted. It is of DaemonSet logs, so a drain leaves it there",
  ]);
  assertStringIncludes((await explain([volume]))[0].evidence[0], "No VolumeAttachment names it");
});
