// A Site runs an image with a Secret as its environment, and restarts when that Secret changes.
// It also has a line in the ConfigMap "site-routes". The garbage collector cannot remove a line,
// so a finalizer does. operator.ts is the program that runs this.
import * as z from "zod/mini";
import {
  type Client,
  defineResource,
  isRolledOut,
  type KubeObject,
  type ObjectOf,
} from "@kubefetch/client";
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
type Site = ObjectOf<typeof Site>;

export function startSites(kube: Client, signal?: AbortSignal): runtime.Controller<Site> {
  const all = { allNamespaces: true } as const;
  const [sites, secrets] = [kube.api(Site, all), kube.api(Secret, all)];
  const deployments = kube.api(Deployment, all);
  const fieldManager = "site-operator";
  const events = runtime.createRecorder(kube, { component: fieldManager, signal });

  async function deploy(site: Site, signal: AbortSignal): Promise<[reason: string, text: string]> {
    const { metadata: { namespace, name }, spec: { image, replicas, secretName } } = site;
    const wanted = { metadata: { namespace, name: secretName } };
    const secret = await secrets.find(wanted, { metadataOnly: true, signal });
    if (!secret) return ["SecretMissing", `There is no Secret ${secretName}`];
    const labels = { "example.com/site": site.metadata.uid };
    const annotations = { "example.com/secret-version": secret.metadata.resourceVersion };
    const containers = [{ name: "site", image, envFrom: [{ secretRef: { name: secretName } }] }];
    const template = { metadata: { labels, annotations }, spec: { containers } };
    const deployment = await deployments.apply({
      metadata: { namespace, name, labels, ownerReferences: [runtime.controllerRef(site)] },
      spec: { replicas, selector: { matchLabels: labels }, template },
    }, { fieldManager, force: true, signal });
    return isRolledOut(deployment)
      ? ["Serving", `Runs ${image}`]
      : ["RollingOut", `Starts ${image}`];
  }

  // Each Site is the manager of its own line, so applying no data removes that line alone.
  const route = ({ metadata }: KubeObject, data: ConfigMap["data"], signal: AbortSignal) =>
    kube.api(ConfigMap).apply({ metadata: { name: "site-routes" }, data }, {
      fieldManager: metadata.uid,
      force: true,
      signal,
    });

  async function publish(site: Site, signal: AbortSignal): Promise<void> {
    const { namespace, name } = site.metadata;
    await route(site, { [`${namespace}.${name}`]: site.spec.image }, signal);
    const [reason, message] = await deploy(site, signal);
    events[reason === "SecretMissing" ? "warning" : "normal"](site, reason, message);
    const ready = { type: "Ready", status: reason === "Serving", reason, message };
    const status = { conditions: runtime.setCondition(site, ready) };
    await sites.patch(site, { status }, { subresource: "status", signal });
  }

  const reconcile = (site: KubeObject, { signal }: { signal: AbortSignal }) =>
    runtime.withFinalizer(sites, site, "example.com/route", {
      signal,
      apply: (live) => publish(live as Site, signal),
      cleanup: (deleted) => route(deleted, undefined, signal),
    });

  return runtime.createController(sites, {
    signal,
    reconcile,
    finalizeInvalid: reconcile, // The cleanup reads metadata alone, so it suits any Site.
    reconcileTimeoutMs: 60_000,
    when: runtime.generationChanged,
    owns: [{ api: deployments, labelSelector: "example.com/site", metadataOnly: true }],
    indexes: { secret: ({ metadata, spec }) => `${metadata.namespace}/${spec.secretName}` },
    watches: [{
      api: secrets,
      metadataOnly: true,
      map: ({ metadata: { namespace, name } }, cache) =>
        cache.byIndex("secret", `${namespace}/${name}`).map((site) => site.metadata),
    }],
  });
}
