// An operator for Sites. Each Site owns a ConfigMap with its page, and has a line in the ConfigMap
// "site-routes". The garbage collector cannot remove a line, so a finalizer does.
//
//   deno run -A examples/operator.ts [IDENTITY]
//
// It installs its CRD in the cluster of your kubeconfig. Start several: one leads at a time.
import * as z from "zod/mini";
import { defineResource, hasCondition, type ObjectOf } from "@kubefetch/client";
import { ConfigMap, CustomResourceDefinition } from "@kubefetch/client/kinds";
import { connect } from "@kubefetch/client/kubeconfig";
import { runAsLeader, runController, withFinalizer } from "@kubefetch/client/runtime";

const Site = defineResource({
  apiVersion: "example.com/v1",
  kind: "Site",
  plural: "sites",
  namespaced: true,
  schema: z.object({
    spec: z.object({ html: z.string() }),
    status: z.optional(z.object({ observedGeneration: z.optional(z.number()) })),
  }),
});
type Site = ObjectOf<typeof Site>;

const fieldManager = "site-operator";
const kube = await connect();
const sites = kube.api(Site, { allNamespaces: true });
const pages = kube.api(ConfigMap, { allNamespaces: true });
const labels = { "app.kubernetes.io/managed-by": fieldManager };

async function install(signal: AbortSignal): Promise<void> {
  const crds = kube.api(CustomResourceDefinition);
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const version = { name: "v1", served: true, storage: true, schema: { openAPIV3Schema } };
  const crd = await crds.apply({
    metadata: { name: "sites.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Site", plural: "sites" },
      versions: [{ ...version, subresources: { status: {} } }],
    },
  }, { fieldManager, signal });
  await crds.waitUntil(crd, hasCondition("Established"), { signal });
  await kube.api(ConfigMap).apply({ metadata: { name: "site-routes" } }, { fieldManager, signal });
}

async function route(site: Site, page: string | null, signal: AbortSignal): Promise<void> {
  const { namespace, name } = site.metadata;
  const data = { [`${namespace}.${name}`]: page };
  await kube.api(ConfigMap).patch("site-routes", { data }, { signal });
}

async function publish(site: Site, signal: AbortSignal): Promise<void> {
  const { apiVersion, kind, metadata: { namespace, name, uid, generation } } = site;
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
  const page = await pages.apply({
    metadata: { namespace, name: `${name}-page`, labels, ownerReferences },
    data: { "index.html": site.spec.html },
  }, { fieldManager, force: true, signal });
  await route(site, page.metadata.name, signal);
  const status = { observedGeneration: generation };
  await sites.patch(site, { status }, { subresource: "status", signal });
}

async function lead(signal: AbortSignal): Promise<void> {
  console.log("leading");
  await install(signal);
  await runController(sites, {
    signal,
    owns: [{ api: pages, labelSelector: labels }],
    reconcile: (site, { signal }) =>
      withFinalizer(sites, site, "example.com/route", {
        signal,
        apply: (site) => publish(site, signal),
        cleanup: (site) => route(site, null, signal),
      }),
  });
}

const stop = new AbortController();
Deno.addSignalListener("SIGINT", () => stop.abort());
Deno.addSignalListener("SIGTERM", () => stop.abort());

// A lost Lease is thrown and ends the process, so that Kubernetes starts it afresh.
const identity = Deno.args[0] ?? crypto.randomUUID();
await runAsLeader(kube, { name: fieldManager, identity, signal: stop.signal }, lead);
