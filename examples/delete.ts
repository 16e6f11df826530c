// Deletes five things, and prints what became of each.
//
//   deno task start                    on a fake cluster, in memory
//   deno task start --context NAME     on that cluster, in a namespace that it makes and removes
import {
  type Client,
  createClient,
  defineResource,
  type DeleteResult,
  hasCondition,
  type KubeObject,
} from "@kubefetch/client";
import { createFakeCluster } from "@kubefetch/client/fake";
import {
  ConfigMap,
  CustomResourceDefinition,
  Namespace,
  Pod,
  ServiceAccount,
} from "@kubefetch/client/kinds";
import { connect } from "@kubefetch/client/kubeconfig";
import * as z from "zod/mini";

const namespace = `kubefetch-example-${crypto.randomUUID().slice(0, 8)}`;
const group = `${namespace}.example.com`;

const Widget = defineResource({
  apiVersion: `${group}/v1`,
  kind: "Widget",
  plural: "widgets",
  namespaced: true,
  schema: z.object({ spec: z.object({ size: z.number() }) }),
});

function report(what: string, { state, data }: DeleteResult<KubeObject>, why = ""): void {
  console.log(`${what.padEnd(28)}${state.padEnd(13)}answered a ${data.kind}${why && `, ${why}`}`);
}

async function deleteConfigMaps(kube: Client): Promise<void> {
  const maps = kube.api(ConfigMap);
  await maps.create({ metadata: { name: "plain" } });
  report("a plain ConfigMap", await maps.delete("plain"));

  const held = await maps.create({
    metadata: { name: "held", finalizers: ["example.com/backup"] },
  });
  try {
    const result = await maps.delete(held, { inPlace: true });
    report("one with a finalizer", result, `held by ${held.metadata.finalizers}`);
  } finally {
    await maps.patch(held, { metadata: { finalizers: null } });
  }
}

async function deletePod(kube: Client): Promise<void> {
  const pods = kube.api(Pod);
  // No node has this name, so nothing is ever run. A full cluster refuses a pod until the
  // namespace has its service account, so the pod brings its own.
  await kube.api(ServiceAccount).create({ metadata: { name: "web" } });
  const pod = await pods.create({
    metadata: { name: "web" },
    spec: {
      nodeName: namespace,
      serviceAccountName: "web",
      containers: [{ name: "web", image: "pause" }],
    },
  });
  try {
    const result = await pods.delete(pod, { inPlace: true });
    report("a scheduled Pod", result, `with ${pod.metadata.deletionGracePeriodSeconds} s to stop`);
  } finally {
    await pods.delete(pod, { gracePeriodSeconds: 0, ignoreNotFound: true });
  }
}

async function deleteWidget(kube: Client): Promise<void> {
  const crds = kube.api(CustomResourceDefinition);
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const crd = await crds.create({
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
  try {
    await crds.waitUntil(crd, hasCondition("Established"));
    const widget = await kube.api(Widget).create({
      metadata: { name: "small" },
      spec: { size: 1 },
    });
    report("a custom object", await kube.api(Widget).delete(widget));
  } finally {
    await crds.delete(crd, { wait: true });
  }
}

async function deleteCollection(kube: Client): Promise<void> {
  const maps = kube.api(ConfigMap);
  const labels = { app: "web" };
  for (const name of ["web-1", "web-2"]) await maps.create({ metadata: { name, labels } });
  const { items } = await maps.deleteCollection({ labelSelector: labels, wait: true });
  const names = items.map((item) => item.metadata.name).join(" and ");
  console.log(`${"a collection, with wait".padEnd(28)}${"gone".padEnd(13)}${names}`);
}

async function open(args: string[]): Promise<Client> {
  if (!args.length) {
    const { server, fetch } = createFakeCluster();
    return createClient({ server, fetch, namespace });
  }
  const [flag, context, ...rest] = args.flatMap((arg) => arg.split(/(?<=^--context)=/));
  if (flag === "--context" && context && !rest.length) return await connect({ context, namespace });
  console.error("Usage: start [--context NAME]");
  Deno.exit(2);
}

const kube = await open(Deno.args);
const own = await kube.api(Namespace).create({ metadata: { name: namespace } });
try {
  await deleteConfigMaps(kube);
  await deletePod(kube);
  await deleteWidget(kube);
  await deleteCollection(kube);
} finally {
  await kube.api(Namespace).delete(own, { wait: true });
}
