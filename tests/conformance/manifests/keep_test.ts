import { assert, assertEquals } from "@std/assert";
import {
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Namespace,
  Pod,
} from "../../../src/kinds/mod.ts";
import { applyAll, deleteAll } from "../../../src/manifests/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { crdOf, eventually, HOLD, installCrd, podOf, randomName } from "../../support/context.ts";
import { failure } from "../../support/mock.ts";
import {
  deploymentOf,
  fieldManager,
  forbidding,
  htmlNotFound,
  intercepting,
  manifest,
  mapOf,
  namesIn,
  operatorBundle,
  states,
  withOperator,
} from "./helpers.ts";

const KEEP = { annotations: { "helm.sh/resource-policy": "keep" } };
const keep = ({ metadata }) => metadata.annotations?.["helm.sh/resource-policy"] === "keep";
const distinct = (outcomes) => [...new Set(outcomes.map(({ state }) => state))].sort();

async function install({ kube }) {
  const bundle = operatorBundle();
  await applyAll(kube, bundle.objects, { fieldManager });
  const isAlive = () => kube.api(Deployment, bundle.home).find("operator");
  const operate = (work) => withOperator(kube.api(bundle.Widget, bundle.home), isAlive, work);
  return { ...bundle, isAlive, operate };
}

clusterSuite("what deleteAll leaves, and what it finishes", { controllers: true }, {
  async "a kept object keeps its namespace, its CRD and its owner"({ kube, ns }) {
    const [home, crd] = [randomName("home"), crdOf()];
    const widget = (name, metadata) =>
      manifest(`${crd.spec.group}/v1`, "Widget", name, home, {}, metadata);
    const objects = [
      manifest("v1", "Namespace", home),
      crd,
      widget("a"),
      mapOf("owner", home),
      mapOf("a", ns),
    ];
    const { uid } = (await applyAll(kube, objects, { fieldManager }))[3].metadata;
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid }];
    objects.push(widget("kept", { ...KEEP, ownerReferences }));
    await applyAll(kube, objects, { fieldManager });
    const outcomes = await deleteAll(kube, objects, { keep, wait: true });
    assertEquals(outcomes.map(({ state }) => state), [
      "skipped",
      "skipped",
      "gone",
      "skipped",
      "gone",
      "skipped",
    ]);
    assert(outcomes[0].message.includes('/kept" stays'), outcomes[0].message);
    assertEquals(await namesIn(kube.api(ConfigMap, home)), ["owner"]);
  },

  async "keep sees the manifest, the stored object, and what is not in the set"({ kube, ns }) {
    const homes = ["manifest", "stored", "stray", "absent"].map(randomName);
    const crd = crdOf();
    const Widget = await installCrd(kube, crd);
    await kube.api(Widget, ns).create({ metadata: { name: "a", ...KEEP } });
    const namespaces = homes.map((name) => manifest("v1", "Namespace", name));
    const stored = [
      mapOf("a", homes[0]),
      mapOf("a", homes[1], {}, KEEP),
      mapOf("a", homes[2], {}, KEEP),
    ];
    await applyAll(kube, [...namespaces, ...stored], { fieldManager });
    const maps = [
      mapOf("a", homes[0], {}, KEEP),
      mapOf("a", homes[1]),
      mapOf("a", homes[3], {}, KEEP),
    ];
    const outcomes = await deleteAll(kube, [crd, ...namespaces, ...maps], { keep });
    assertEquals(outcomes.map(({ state }) => state), [
      ...["skipped", "skipped", "skipped", "skipped", "terminating"],
      ...["skipped", "skipped", "absent"],
    ]);
    assertEquals(await namesIn(kube.api(Widget, ns)), ["a"]);
  },

  async "a kept object outside the set keeps its owner, also in a namespace that stays"({ kube }) {
    const home = randomName("home");
    const objects = [
      manifest("v1", "Namespace", home),
      mapOf("a", home, {}, KEEP),
      mapOf("owner", home),
    ];
    const { uid } = (await applyAll(kube, objects, { fieldManager }))[2].metadata;
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid }];
    await kube.api(ConfigMap, home).create(mapOf("data", home, {}, { ...KEEP, ownerReferences }));
    assertEquals(distinct(await deleteAll(kube, objects, { keep })), ["skipped"]);
  },

  async "an object that is listed twice stays if either copy is kept"({ kube, ns, api }) {
    const objects = [mapOf("a", ns, {}, KEEP), mapOf("a", ns)];
    await applyAll(kube, objects, { fieldManager });
    assertEquals(distinct(await deleteAll(kube, objects, { keep })), ["skipped"]);
    assert(await api(ConfigMap).find("a"));
  },

  async "ifStuck goes on to an object that a finalizer waits for and nothing names"(context) {
    const { kube, ns, api } = context;
    const Widget = await installCrd(kube);
    const widget = manifest(Widget.apiVersion, "Widget", "a", ns, {}, { finalizers: [HOLD] });
    const objects = [widget, mapOf("user", ns)];
    await applyAll(kube, objects, { fieldManager });
    const isUnused = async () => !await api(ConfigMap).find("user");
    const options = { ifStuck: "continue", timeoutMs: 50, wait: { timeoutMs: 120_000 } };
    const outcomes = await withOperator(
      api(Widget),
      isUnused,
      () => deleteAll(kube, objects, options),
    );
    assertEquals(states(outcomes), ["Widget gone", "ConfigMap gone"]);
  },

  async "a namespace takes what the user may not delete, unless the set may have its operator"(
    context,
  ) {
    const { objects, isAlive } = await install(context);
    const [namespace, , , role, binding, , deployment] = objects;
    const kube = forbidding(context, (request) => /^DELETE .*\/widgets\//.test(request));
    for (const access of [role, binding]) {
      const outcomes = await deleteAll(kube, [namespace, access, deployment]);
      assertEquals(distinct(outcomes), ["failed", "skipped"]);
    }
    assert(await isAlive());
    assertEquals(states(await deleteAll(kube, [namespace, deployment])), [
      "Namespace terminating",
      "Deployment gone",
    ]);
  },

  async "what keep cannot be asked about is not deleted"(context) {
    const [home, crd] = [randomName("home"), crdOf()];
    const objects = [manifest("v1", "Namespace", home), crd, mapOf("a", context.ns)];
    await applyAll(context.kube, objects, { fieldManager });
    const kube = intercepting(context, (request) => {
      if (/^GET .*\/widgets$/.test(request)) return failure(403, "Forbidden");
      if (/^GET .*\/configmaps/.test(request)) return failure(500, "InternalError");
    });
    assertEquals(distinct(await deleteAll(kube, objects, { keep })), ["failed"]);
  },

  async "a proxy's 404 is a failure, and the operator stays"(context) {
    const { objects, isAlive } = await install(context);
    for (const pattern of [/^DELETE .*\/widgets\//, /\/widgets(\/|$)/, /example\.com\/v1/]) {
      const kube = intercepting(
        context,
        (request) => pattern.test(request) ? htmlNotFound() : undefined,
      );
      const outcomes = await deleteAll(kube, objects);
      assertEquals(states(outcomes).slice(-3), [
        "Deployment skipped",
        "Widget failed",
        "Widget failed",
      ]);
      assert(await isAlive());
    }
  },

  async "a proxy's 404 about objects outside the set leaves their CRD alone"(context) {
    const { objects, crd } = await install(context);
    for (const pattern of [/^GET .*\/widgets$/, /^DELETE .*\/widgets\//]) {
      const kube = intercepting(
        context,
        (request) => pattern.test(request) ? htmlNotFound() : undefined,
      );
      const outcomes = await deleteAll(kube, objects.slice(1, -2), { timeoutMs: 50 });
      assertEquals(distinct(outcomes), ["failed", "skipped"]);
      const { metadata } = await context.kube.api(CustomResourceDefinition).get(crd.metadata.name);
      assertEquals(metadata.deletionTimestamp, undefined);
    }
  },

  async "a namespace's custom objects that need no operator are left to the namespace"(context) {
    const { objects, Widget, home } = await install(context);
    const widgets = context.kube.api(Widget, home);
    await widgets.create({ metadata: { name: "free" } });
    await deleteAll(context.kube, [objects[0], objects[6]], { timeoutMs: 50 });
    assert(await widgets.find("free"));
  },

  async "a kind that is no longer served is not absent, and the operator stays"(context) {
    const { kube } = context;
    const { objects, crd, Widget, home, isAlive } = await install(context);
    const versions = [{ ...crd.spec.versions[0], served: false }];
    await kube.api(CustomResourceDefinition).patch(crd.metadata.name, { spec: { versions } });
    await eventually(() => kube.api(Widget, home).list().then(() => false, () => true));
    assertEquals(distinct(await deleteAll(kube, objects)), ["failed", "skipped"]);
    assert(await isAlive());
  },

  async "timeoutMs limits a wait that was not asked for"(context) {
    const { objects } = await install(context);
    const outcomes = await deleteAll(context.kube, objects, { timeoutMs: 50 });
    assert(outcomes.at(-1).message.startsWith("Waited 50 ms"), outcomes.at(-1).message);
  },

  async "objects that the user may not list or delete go with their CRD, before the operator"(
    context,
  ) {
    for (const pattern of [/^GET .*\/widgets$/, /^DELETE .*\/widgets\//]) {
      const { objects, crd, operate } = await install(context);
      const kube = forbidding(context, (request) => pattern.test(request));
      const outcomes = await operate(() => deleteAll(kube, objects.slice(1, -2), { wait: true }));
      assertEquals(distinct(outcomes), ["gone"]);
      assertEquals(
        await context.kube.api(CustomResourceDefinition).find(crd.metadata.name),
        undefined,
      );
    }
  },

  async "an object of the set that may not be deleted is not taken by its CRD"(context) {
    const { objects, Widget, home } = await install(context);
    const kube = forbidding(
      context,
      (request) => /^(DELETE .*\/widgets\/.*|GET .*\/widgets)$/.test(request),
    );
    assertEquals(distinct(await deleteAll(kube, objects)), ["failed", "skipped"]);
    assertEquals(
      (await context.kube.api(Widget, home).get("a")).metadata.deletionTimestamp,
      undefined,
    );
  },

  async "an object that is held while a pod of the set uses it goes after that pod"(context) {
    const { kube, ns, api } = context;
    const volumes = [{ name: "v", configMap: { name: "held" } }];
    const pod = { apiVersion: "v1", kind: "Pod", ...podOf("user", { volumes }, { namespace: ns }) };
    const objects = [mapOf("held", ns, {}, { finalizers: [HOLD] }), pod];
    await applyAll(kube, objects, { fieldManager });
    const isUnused = async () => !await api(Pod).find("user");
    const outcomes = await withOperator(api(ConfigMap), isUnused, () => deleteAll(kube, objects));
    assertEquals(states(outcomes), ["ConfigMap gone", "Pod gone"]);
  },

  async "an operator that uses an object which it holds is not taken for its user"({ kube, ns }) {
    const rbac = "rbac.authorization.k8s.io";
    const volumes = [{ name: "v", configMap: { name: "held" } }];
    const objects = [
      mapOf("held", ns, {}, { finalizers: [HOLD] }),
      deploymentOf("operator", ns, { volumes, serviceAccountName: "operator" }),
      manifest(`${rbac}/v1`, "RoleBinding", "operator", ns, {
        roleRef: { apiGroup: rbac, kind: "ClusterRole", name: "edit" },
        subjects: [{ kind: "ServiceAccount", name: "operator", namespace: ns }],
      }),
    ];
    await applyAll(kube, objects, { fieldManager });
    const outcomes = await deleteAll(kube, objects, { timeoutMs: 50 });
    assertEquals(states(outcomes), [
      "ConfigMap failed",
      "Deployment skipped",
      "RoleBinding skipped",
    ]);
  },

  async "a workload that only shares a name with a held object is not taken for its user"(
    { kube, ns },
  ) {
    const { apiVersion } = await installCrd(kube);
    const volumes = [{ name: "shop", configMap: { name: "shop" } }];
    const objects = [
      manifest(apiVersion, "Widget", "shop", ns, {}, { finalizers: [HOLD] }),
      deploymentOf("shop", ns, { volumes, serviceAccountName: "shop" }),
    ];
    await applyAll(kube, objects, { fieldManager });
    assertEquals(states(await deleteAll(kube, objects, { timeoutMs: 50 })), [
      "Widget failed",
      "Deployment skipped",
    ]);
  },

  async "a workload in another namespace is not taken for a held object's user"({ kube, ns }) {
    const volumes = [{ name: "v", configMap: { name: ns } }];
    const objects = [
      mapOf(ns, "default", {}, { finalizers: [HOLD] }),
      deploymentOf("operator", ns, { volumes }),
    ];
    await applyAll(kube, objects, { fieldManager });
    assertEquals(states(await deleteAll(kube, objects, { timeoutMs: 50 })), [
      "ConfigMap failed",
      "Deployment skipped",
    ]);
  },

  async "a delete that a webhook denies until another is done is tried again"(context) {
    const objects = [mapOf("user", context.ns), mapOf("used", context.ns)];
    await applyAll(context.kube, objects, { fieldManager });
    const message = 'admission webhook "a.example.com" denied the request: it is in use';
    let isUsed = true;
    const kube = intercepting(context, async (request, send) => {
      if (/^DELETE .*\/used$/.test(request) && isUsed) {
        return failure(403, "Forbidden", { message });
      }
      if (/^DELETE .*\/user$/.test(request)) return await send().finally(() => isUsed = false);
    });
    assertEquals(distinct(await deleteAll(kube, objects)), ["gone"]);
  },

  async "the set's own webhook is recognised where the refusal is about a Secret"(context) {
    const { ns } = context;
    const hook = manifest(
      "admissionregistration.k8s.io/v1",
      "ValidatingWebhookConfiguration",
      ns,
      undefined,
      {
        webhooks: [{
          name: "a.example.com",
          clientConfig: { service: { namespace: "default", name: "none" } },
          admissionReviewVersions: ["v1"],
          sideEffects: "None",
        }],
      },
    );
    const objects = [hook, manifest("v1", "Secret", "a", ns)];
    const message = 'Internal error occurred: failed calling webhook "a.example.com": no endpoints';
    let refusals = 2;
    const kube = intercepting(context, (request) => {
      if (/^PATCH .*\/secrets\//.test(request) && refusals-- > 0) {
        return failure(500, "InternalError", { message });
      }
    });
    assertEquals((await applyAll(kube, objects, { fieldManager })).length, 2);
  },

  async "a built-in kind that the server lacks does not hold its namespace"({ kube }) {
    const namespace = manifest("v1", "Namespace", randomName("home"));
    await kube.api(Namespace).create(namespace);
    const old = manifest("extensions/v1beta1", "Deployment", "a", namespace.metadata.name);
    assertEquals(states(await deleteAll(kube, [namespace, old])), [
      "Namespace terminating",
      "Deployment failed",
    ]);
  },
});
