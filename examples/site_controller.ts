// A Site runs an image with a Secret as its environment, and restarts when that Secret changes.
// It also has a line in the ConfigMap "site-routes", which only a finalizer can remove.
import * as z from "zod/mini";
import { type Client, defineResource, isRolledOut, type KubeObject } from "@kubefetch/client";
import { ConfigMap, Deployment, Secret } from "@kubefetch/client/kinds";
import * as runtime from "@kubefetch/client/runtime";
import { ConditionSchema } from "@kubefetch/client/schemas";

export const Site = defineResource({
  apiVersion: "example.com/v1",
  kind: "Site",
  plural: "sites",
  namespaced: true,
  subresources: ["status"],
  schema: z.object({
    spec: z.object({
      image: z.string().check(z.refine((image) => !image.endsWith(":latest"), "needs a fixed tag")),
      replicas: z._default(z.int().check(z.minimum(0)), 1),
      secretName: z.string().check(z.minLength(1)),
    }),
    status: z.optional(z.object({ conditions: z.optional(z.array(ConditionSchema)) })),
  }),
});

export function startSites(kube: Client, signal?: AbortSignal): runtime.Controller {
  const all = { allNamespaces: true } as const;
  const [sites, secrets] = [kube.api(Site, all), kube.api(Secret, all)];
  const [deployments, maps] = [kube.api(Deployment, all), kube.api(ConfigMap)];
  const events = runtime.createRecorder(kube, { component: "site-operator", signal });

  // Each Site is the manager of its own line, so applying no data removes that line alone.
  function route(site: KubeObject, { signal }: { signal: AbortSignal }, data?: ConfigMap["data"]) {
    const options = { fieldManager: site.metadata.uid, force: true, signal };
    return maps.apply({ metadata: { name: "site-routes" }, data }, options);
  }

  return runtime.createController(sites, {
    signal,
    reconcileTimeoutMs: 60_000,
    when: runtime.generationChanged,
    finalizer: { name: "example.com/route", cleanup: route, cleanupInvalid: route },
    owns: [{ api: deployments, labelSelector: "example.com/site" }],
    indexes: { secret: ({ metadata, spec }) => `${metadata.namespace}/${spec.secretName}` },
    watches: [{
      api: secrets,
      metadataOnly: true,
      map: ({ metadata: { namespace, name } }, cache) =>
        cache.byIndex("secret", `${namespace}/${name}`).map((site) => site.metadata),
    }],
    async reconcile(site, { signal }) {
      const { metadata: { namespace, name, uid }, spec: { image, replicas, secretName } } = site;
      async function report(reason: string, message: string): Promise<void> {
        events[reason === "SecretMissing" ? "warning" : "normal"](site, reason, message);
        const ready = { type: "Ready", status: reason === "Serving", reason, message };
        const status = { conditions: runtime.setCondition(site, ready) };
        await sites.patch(site, { status }, { subresource: "status", signal });
      }

      await route(site, { signal }, { [`${namespace}.${name}`]: image });
      const wanted = { metadata: { namespace, name: secretName } };
      const secret = await secrets.find(wanted, { metadataOnly: true, signal });
      if (!secret) return report("SecretMissing", `There is no Secret ${secretName}`);

      const labels = { "example.com/site": uid };
      const annotations = { "example.com/secret-version": secret.metadata.resourceVersion };
      const containers = [{ name: "site", image, envFrom: [{ secretRef: { name: secretName } }] }];
      const template = { metadata: { labels, annotations }, spec: { containers } };
      const deployment = await deployments.apply({
        metadata: { namespace, name, labels, ownerReferences: [runtime.controllerRef(site)] },
        spec: { replicas, selector: { matchLabels: labels }, template },
      }, { fieldManager: "site-operator", force: true, signal });
      if (isRolledOut(deployment)) return report("Serving", `Runs ${image}`);
      return report("RollingOut", `Starts ${image}`);
    },
  });
}
