// A stand-in for metrics-server on loopback, behind the real API server's aggregator.
import https from "node:https";
import { hasCondition } from "../../mod.ts";
import { APIService, Pod, Service } from "../../src/kinds/mod.ts";
import { eventually } from "../support/context.ts";
import { certificate } from "../support/pki.ts";

const [GROUP, VERSION] = ["metrics.k8s.io", "v1beta1"];
const ROOT = `/apis/${GROUP}/${VERSION}`;
/** Of a pod's first and second container, in the units that metrics-server uses. */
const USAGE = [{ cpu: "250400000n", memory: "64Mi" }, { cpu: "1700u", memory: "12900Ki" }];

async function answer(kube, { pathname, searchParams }) {
  const apiVersion = `${GROUP}/${VERSION}`;
  if (pathname === ROOT) {
    const pods = { name: "pods", kind: "PodMetrics", namespaced: true, verbs: ["list"] };
    return {
      apiVersion: "v1",
      kind: "APIResourceList",
      groupVersion: apiVersion,
      resources: [pods],
    };
  }
  if (pathname !== `${ROOT}/namespaces/default/pods`) return undefined;
  const labelSelector = searchParams.get("labelSelector") ?? undefined;
  const { items } = await kube.api(Pod, "default").list({ labelSelector });
  return {
    apiVersion,
    kind: "PodMetricsList",
    // As with the real one, nothing has a uid or a resourceVersion.
    metadata: {},
    items: items.map(({ metadata: { name, namespace, labels }, spec }) => ({
      metadata: { name, namespace, labels },
      timestamp: new Date().toISOString(),
      window: "15s",
      containers: spec.containers.map(({ name }, i) => ({ name, usage: USAGE[i] })),
    })),
  };
}

/** Serves the metrics of the pods in `default`. It gives the function that stops that. */
export async function startMetricsServer(kube) {
  const { cert, key } = certificate("metrics", { hosts: ["127.0.0.1"] });
  const server = https.createServer({ cert, key }, async (request, response) => {
    const body = await answer(kube, new URL(request.url, "https://127.0.0.1"));
    response.writeHead(body ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify(body ?? {}));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const service = { namespace: "kube-system", name: "metrics-server" };
  await kube.api(Service).create({
    metadata: service,
    spec: { type: "ExternalName", externalName: "127.0.0.1" },
  });
  const registered = await kube.api(APIService).create({
    metadata: { name: `${VERSION}.${GROUP}` },
    spec: {
      group: GROUP,
      version: VERSION,
      service: { ...service, port: server.address().port },
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 100,
      versionPriority: 100,
    },
  });
  await kube.api(APIService).waitUntil(registered, hasCondition("Available"));
  await eventually(() => kube.request(ROOT, { buffer: true }));
  return () => {
    server.closeAllConnections();
    server.close();
  };
}
