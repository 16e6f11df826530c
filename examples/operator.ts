// Runs the controller of site_controller.ts, on Node or on Deno:
//
//   deno run -A examples/operator.ts [IDENTITY]
//
// It installs its CRD in the cluster of your kubeconfig. Start several: one leads at a time.
import process from "node:process";
import { serve } from "@hono/node-server";
import { hasCondition } from "@kubefetch/client";
import { CustomResourceDefinition } from "@kubefetch/client/kinds";
import { connect } from "@kubefetch/client/kubeconfig";
import { type Controller, runAsLeader, statusHandler } from "@kubefetch/client/runtime";
import { crdOf } from "@kubefetch/client/schemas";
import { Site, startSites } from "./site_controller.ts";

const { HOST = "0.0.0.0", PORT = "8080", LEASE_SECONDS = "60" } = process.env;
const kube = await connect();
const controllers: Controller[] = [];
const server = serve({ fetch: statusHandler(controllers), hostname: HOST, port: +PORT });
const stop = new AbortController();
for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => stop.abort());

// A lost Lease is thrown and ends the process, so that Kubernetes starts it afresh.
const lease = {
  name: "site-operator",
  leaseDurationMs: +LEASE_SECONDS * 1000,
  retryPeriodMs: 2000,
};
const identity = process.argv[2] ?? crypto.randomUUID();
await runAsLeader(kube, { ...lease, identity, signal: stop.signal }, async (signal) => {
  const crds = kube.api(CustomResourceDefinition);
  const crd = await crds.apply(crdOf(Site), { fieldManager: "site-operator", signal });
  await crds.waitUntil(crd, hasCondition("Established"), { signal });
  controllers.push(startSites(kube, signal));
  await Promise.all(controllers.map(({ stopped }) => stopped));
});
server.close();
