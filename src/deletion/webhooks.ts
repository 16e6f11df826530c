// The webhooks that a write must pass, and whether anything is there to answer them.
import {
  CustomResourceDefinition,
  Endpoints,
  EndpointSlice,
  MutatingWebhookConfiguration,
  Namespace,
  Service,
  type ValidatingWebhook,
  ValidatingWebhookConfiguration,
} from "../kinds/mod.ts";
import type { Resource } from "../wire/resource.ts";
import { type Entry, fullName } from "./entry.ts";
import type { Survey } from "./survey.ts";
import type { ObjectRef, Unchecked } from "./types.ts";
import { isCalled, type Write } from "./webhook_rules.ts";

/** Names the Service behind a webhook or an APIService. */
export interface ServiceRef {
  namespace: string;
  name: string;
}

/** One webhook of a validating or mutating configuration. */
export interface Webhook {
  configuration: ObjectRef;
  name: string;
  /** Whether a write is refused when the webhook does not answer. */
  failsClosed: boolean;
  /** Unset for a webhook that is reached by its URL. */
  service?: ServiceRef;
  spec: ValidatingWebhook;
}

/** A webhook that a write reaches, surely or perhaps. */
export interface WebhookMatch extends Webhook {
  sure: boolean;
}

/** With neither field, the backend is up as far as the API shows. */
export interface Backend {
  /** Why nothing can answer, such as `its Service a/b does not exist`. */
  dead?: string;
  gap?: Unchecked;
}

/** Every admission webhook, in the order in which the server calls them. */
export function admissionWebhooks(
  survey: Survey,
): Promise<{ webhooks: Webhook[]; gaps: Unchecked[] }> {
  return survey.once("webhooks", async () => {
    const kinds: Resource<ValidatingWebhookConfiguration | MutatingWebhookConfiguration>[] = [
      MutatingWebhookConfiguration,
      ValidatingWebhookConfiguration,
    ];
    const webhooks: Webhook[] = [];
    const gaps: Unchecked[] = [];
    for (const kind of kinds) {
      if (!await mayBeServed(survey, kind)) continue;
      const found = await survey.listWhole(kind);
      gaps.push(...found.gaps);
      for (const { metadata: { name, uid }, webhooks: specs } of found.items.values()) {
        const configuration = { apiVersion: kind.apiVersion, kind: kind.kind, name, uid };
        for (const spec of specs ?? []) {
          const service = spec.clientConfig?.service ?? undefined;
          const failsClosed = spec.failurePolicy !== "Ignore";
          webhooks.push({ configuration, name: spec.name, failsClosed, service, spec });
        }
      }
    }
    return { webhooks, gaps };
  });
}

/** False where discovery shows that the server lacks a built-in kind, as an old one may. */
export async function mayBeServed(survey: Survey, wanted: Resource): Promise<boolean> {
  const { resources, broken } = await survey.catalog();
  return broken.some(({ apiVersion }) => apiVersion === wanted.apiVersion) ||
    resources.some(({ apiVersion, kind }) =>
      apiVersion === wanted.apiVersion && kind === wanted.kind
    );
}

/** The versions in which the server serves a kind. */
export function servedVersions(survey: Survey, resource: Write["resource"]): Promise<string[]> {
  const name = fullName(resource);
  return survey.once(`versions ${name}`, async () => {
    const { resources } = await survey.catalog();
    return resources.filter((other) => fullName(other) === name).map((other) => other.apiVersion);
  });
}

/** The admission webhooks that this write of an object reaches, dead or alive, open or closed. */
export async function matchingWebhooks(
  survey: Survey,
  { resource, namespace, labels }: Pick<Entry, "namespace" | "labels"> & Pick<Write, "resource">,
  operation: Write["operation"],
  subresource?: string,
): Promise<{ matches: WebhookMatch[]; gaps: Unchecked[] }> {
  const { webhooks, gaps } = await admissionWebhooks(survey);
  if (!webhooks.length) return { matches: [], gaps };
  const equivalents = await servedVersions(survey, resource);
  const write: Write = { operation, resource, subresource, equivalents, labels };
  const candidates = webhooks.filter(({ spec }) => isCalled(spec, write) !== "no");
  if (namespace && candidates.some(({ spec }) => isCalled(spec, write) === "may")) {
    const { object, gap } = await survey.get(Namespace, namespace);
    // One that is missing takes no write until it is made, and then has this label alone.
    const fresh = { "kubernetes.io/metadata.name": namespace };
    if (!gap) write.namespaceLabels = object ? object.metadata.labels ?? {} : fresh;
  }
  const matches = candidates.flatMap((webhook) => {
    const called = isCalled(webhook.spec, write);
    return called === "no" ? [] : [{ ...webhook, sure: called === "yes" }];
  });
  return { matches, gaps };
}

/** Which of the two kinds the proxy and the API server go by depends on their versions. */
async function readyEndpoints(
  survey: Survey,
  { namespace, name }: ServiceRef,
): Promise<{ ready: boolean; gap?: Unchecked }> {
  const { object, gap } = await survey.get(Endpoints, name, namespace);
  if (object?.subsets?.some(({ addresses }) => addresses?.length)) return { ready: true };
  if (!await mayBeServed(survey, EndpointSlice)) return { ready: false, gap };
  const { items, gaps } = await survey.listWhole(EndpointSlice, namespace);
  const slices = [...items.values()]
    .filter(({ metadata }) => metadata.labels?.["kubernetes.io/service-name"] === name);
  // Where none is ready, the proxy still uses one that serves while it terminates.
  const ready = slices.some(({ endpoints }) =>
    endpoints?.some(({ conditions }) => conditions?.ready !== false || conditions.serving)
  );
  const seen = !!object || slices.length > 0;
  return { ready, gap: seen ? undefined : gap ?? gaps[0] };
}

/** Whether a Service can answer. Nothing is dialled, so a URL or an ExternalName is never dead. */
export function backendOf(survey: Survey, service: ServiceRef | undefined): Promise<Backend> {
  if (!service) return Promise.resolve({});
  const label = `${service.namespace}/${service.name}`;
  return survey.once(`backend ${label}`, async () => {
    const { object, gap } = await survey.get(Service, service.name, service.namespace);
    if (gap) return { gap };
    if (!object) return { dead: `its Service ${label} does not exist` };
    // The API server reaches itself with no endpoint.
    if (object.spec?.type === "ExternalName" || label === "default/kubernetes") return {};
    const endpoints = await readyEndpoints(survey, service);
    if (endpoints.gap) return { gap: endpoints.gap };
    return endpoints.ready ? {} : { dead: `its Service ${label} has no ready endpoint` };
  });
}

/** The webhook that converts a custom kind's objects between its versions. */
export interface ConversionWebhook {
  crd: ObjectRef;
  /** Unset for a webhook that is reached by its URL. */
  service?: ServiceRef;
  /** The apiVersion in which objects are written to etcd. Any other needs the webhook. */
  storage: string;
}

/** The conversion webhook of the CRD with this name, such as `widgets.example.com`, if it has one. */
export async function conversionWebhook(
  survey: Survey,
  name: string,
): Promise<{ webhook?: ConversionWebhook; gap?: Unchecked }> {
  // A CRD's group has a dot.
  if (name.split(".").length < 3) return {};
  const { object, gap } = await survey.get(CustomResourceDefinition, name);
  if (object?.spec?.conversion?.strategy !== "Webhook") return { gap };
  const { group, versions, conversion } = object.spec;
  const { apiVersion, kind } = CustomResourceDefinition;
  return {
    webhook: {
      crd: { apiVersion, kind, name, uid: object.metadata.uid },
      service: conversion.webhook?.clientConfig?.service ?? undefined,
      storage: `${group}/${versions?.find(({ storage }) => storage)?.name}`,
    },
  };
}
