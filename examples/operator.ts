// Runs site_controller.ts on Node or Deno, and installs its CRD in the cluster of your kubeconfig.
// Start several, and one leads at a time: deno run -A examples/operator.ts [IDENTITY]
import process from "node:process";
import { serve } from "@hono/node-server";
import { connect } from "@kubefetch/client/kubeconfig";
import { applyAll } from "@kubefetch/client/manifests";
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
const [name, identity] = ["site-operator", process.argv[2] ?? crypto.randomUUID()];
const timing = { leaseDurationMs: +LEASE_SECONDS * 1000, retryPeriodMs: 2000 };
await runAsLeader(kube, { name, identity, ...timing, signal: stop.signal }, async (signal) => {
  await applyAll(kube, [crdOf(Site)], { fieldManager: name, wait: true, signal });
  controllers.push(startSites(kube, signal));
  await Promise.all(controllers.map(({ stopped }) => stopped));
});
server.close();
