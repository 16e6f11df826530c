// No webhook here has a Service, so the server finds each one down without dialling anything.
import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { ApiError, WaitTimeoutError } from "../../../mod.ts";
import {
  ConfigMap,
  CustomResourceDefinition,
  ValidatingWebhookConfiguration,
} from "../../../src/kinds/mod.ts";
import { applyAll, deleteAll } from "../../../src/manifests/mod.ts";
import {
  deploymentOf,
  fieldManager,
  manifest,
  mapOf,
  states,
  withOperator,
} from "../../conformance/manifests/helpers.ts";
import { crdOf, eventually, HOLD, installCrd, podOf } from "../../support/context.ts";
import { AUTHORITY } from "../../support/pki.ts";

const ADMISSION = "admissionregistration.k8s.io/v1";
const distinct = (outcomes) => [...new Set(outcomes.map(({ state }) => state))].sort();
const rulesFor = (
  crd,
  operations,
) => [{ apiGroups: [crd.spec.group], apiVersions: ["*"], resources: ["*"], operations }];
const widgetOf = (crd, name, ns, metadata, version = "v1") =>
  manifest(`${crd.spec.group}/${version}`, "Widget", name, ns, {}, metadata);

function webhookOf(name, crd, operations) {
  return manifest(ADMISSION, "ValidatingWebhookConfiguration", name, undefined, {
    webhooks: [{
      name: `${name}.example.com`,
      rules: rulesFor(crd, operations),
      clientConfig: { service: { namespace: "default", name: "none" } },
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
    }],
  });
}

/** A policy that denies a delete for which `expression` is false, and its binding. */
function policyOf(name, crd, expression) {
  return [
    manifest(ADMISSION, "ValidatingAdmissionPolicy", name, undefined, {
      spec: {
        matchConstraints: { resourceRules: rulesFor(crd, ["DELETE"]) },
        validations: [{ expression }],
      },
    }),
    manifest(ADMISSION, "ValidatingAdmissionPolicyBinding", name, undefined, {
      spec: { policyName: name, validationActions: ["Deny"] },
    }),
  ];
}

/** Applies hooks, and returns once the server refuses the dry run that `write` makes. */
async function enforce(kube, hooks, write) {
  await applyAll(kube, hooks, { fieldManager });
  await eventually(() =>
    write({ dryRun: true }).then(() => false, (error) => error instanceof ApiError)
  );
}

function withConversion(crd, caBundle) {
  const [v1] = crd.spec.versions;
  const clientConfig = { service: { namespace: "default", name: "none" }, caBundle };
  const conversion = {
    strategy: "Webhook",
    webhook: { clientConfig, conversionReviewVersions: ["v1"] },
  };
  return {
    ...crd,
    spec: { ...crd.spec, conversion, versions: [v1, { ...v1, name: "v2", storage: false }] },
  };
}

async function withWidget({ kube, ns, api }, metadata) {
  const crd = crdOf();
  const widgets = api(await installCrd(kube, crd));
  const widget = widgetOf(crd, "a", ns, metadata);
  await widgets.create(widget);
  return { crd, widgets, widget, tryDelete: (options) => widgets.delete("a", options) };
}

export const WEBHOOK_CASES = {
  async "deleteAll gets past the set's own webhooks that are down"(context) {
    const { kube, ns } = context;
    const { crd, widgets, widget, tryDelete } = await withWidget(context);
    await widgets.create(widgetOf(crd, "stray", ns));
    const hooks = [webhookOf(ns, crd, ["DELETE"]), webhookOf(`${ns}-too`, crd, ["DELETE"])];
    await enforce(kube, [...hooks, deploymentOf("operator", ns)], tryDelete);
    const objects = [crd, deploymentOf("operator", ns), ...hooks, widget];
    assert(!distinct(await deleteAll(kube, objects, { dryRun: true })).includes("failed"));
    assert(await widgets.find("a"));
    const outcomes = await deleteAll(kube, objects, { wait: true });
    assertEquals([outcomes.length, distinct(outcomes)], [6, ["gone"]]);
  },

  async "deleteAll gets past the set's own policy, unless that is kept"(context) {
    const { kube, ns } = context;
    const { crd, widget, tryDelete } = await withWidget(context);
    const policy = policyOf(ns, crd, "false");
    await enforce(kube, policy, tryDelete);
    const keep = ({ kind }) => kind !== "Widget";
    assertEquals(distinct(await deleteAll(kube, [...policy, widget], { keep })), [
      "failed",
      "skipped",
    ]);
    assertEquals(distinct(await deleteAll(kube, [...policy, widget])), ["gone"]);
  },

  async "another's webhook stops an object of the set, and the CRD takes one outside it"(context) {
    const { kube, ns } = context;
    const { crd, widget, tryDelete } = await withWidget(context);
    await enforce(kube, [webhookOf(ns, crd, ["DELETE"])], tryDelete);
    assertEquals(states(await deleteAll(kube, [crd, widget])), [
      "CustomResourceDefinition skipped",
      "Widget failed",
    ]);
    assertEquals(states(await deleteAll(kube, [crd])), [
      "CustomResourceDefinition gone",
      "Widget gone",
    ]);
    await kube.api(ValidatingWebhookConfiguration).delete(ns);
  },

  async "the set's dead webhook does not keep an operator from taking its finalizer off"(context) {
    const { kube, ns } = context;
    const { crd, widgets, widget } = await withWidget(context, { finalizers: [HOLD] });
    const hook = webhookOf(ns, crd, ["UPDATE"]);
    await enforce(kube, [hook], (options) => widgets.patch("a", { size: 1 }, options));
    const outcomes = await withOperator(widgets, () => true, () => deleteAll(kube, [hook, widget]));
    assertEquals(distinct(outcomes), ["gone"]);
  },

  async "an object that cannot be converted goes with its CRD"(context) {
    const { kube, ns } = context;
    const plain = crdOf();
    const crd = withConversion(plain, btoa(AUTHORITY.cert));
    await applyAll(kube, [crd, widgetOf(crd, "a", ns)], { fieldManager });
    const outcomes = await deleteAll(kube, [crd, widgetOf(crd, "a", ns, {}, "v2")]);
    assertEquals(states(outcomes), ["CustomResourceDefinition gone", "Widget gone"]);
  },

  async "a pod and the ResourceClaim that it uses go without a wait for the claim"({ kube, ns }) {
    const requests = [{ name: "gpu", exactly: { deviceClassName: "gpu" } }];
    const finalizers = ["resource.kubernetes.io/delete-protection"];
    const resourceClaims = [{ name: "gpu", resourceClaimName: "gpu" }];
    const objects = [
      manifest("resource.k8s.io/v1", "ResourceClaim", "gpu", ns, {
        spec: { devices: { requests } },
      }, { finalizers }),
      { apiVersion: "v1", kind: "Pod", ...podOf("user", { resourceClaims }, { namespace: ns }) },
    ];
    await applyAll(kube, objects, { fieldManager });
    assertEquals(states(await deleteAll(kube, objects)), ["ResourceClaim terminating", "Pod gone"]);
  },

  async "an object that the set's own webhook refuses while it starts is tried again"(context) {
    const { kube, ns, api } = context;
    const { crd, widgets } = await withWidget(context);
    const hook = webhookOf(ns, crd, ["CREATE"]);
    const objects = [hook, widgetOf(crd, "new", ns), mapOf("backend", ns)];
    await enforce(kube, [hook], (options) => widgets.create(objects[1], options));
    await assertRejects(() => applyAll(kube, objects.slice(1), { fieldManager }), ApiError);
    assertEquals(await api(ConfigMap).find("backend"), undefined);
    const hasty = { fieldManager, timeoutMs: 300 };
    const { message } = await assertRejects(() => applyAll(kube, objects, hasty), WaitTimeoutError);
    assertStringIncludes(message, `Widget "${ns}/new"`);
    assertStringIncludes(message, "failed calling webhook");
    await api(ConfigMap).delete("backend");
    const applying = applyAll(kube, objects, { fieldManager });
    await api(ConfigMap).waitUntil("backend", () => true);
    await kube.api(ValidatingWebhookConfiguration).delete(ns);
    assertEquals((await applying).length, 3);
  },

  async "a CRD that waits for its certificate holds up its own objects and no others"(
    { kube, ns, api },
  ) {
    const crd = withConversion(crdOf(), "Cg==");
    const objects = [crd, widgetOf(crd, "a", ns), mapOf("injector", ns)];
    assertEquals((await applyAll(kube, [crd], { fieldManager })).length, 1);
    assertEquals(states(await deleteAll(kube, objects.slice(0, 2), { wait: true })), [
      "CustomResourceDefinition gone",
      "Widget absent",
    ]);
    const applying = applyAll(kube, objects, { fieldManager });
    await api(ConfigMap).waitUntil("injector", () => true);
    const { spec } = withConversion(crd, btoa(AUTHORITY.cert));
    await kube.api(CustomResourceDefinition).patch(crd.metadata.name, { spec });
    assertEquals((await applying).length, 3);
    await deleteAll(kube, objects, { wait: true });
  },
};
