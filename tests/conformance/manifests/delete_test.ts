import { assert, assertEquals, assertInstanceOf, assertRejects } from "@std/assert";
import { WaitTimeoutError } from "../../../mod.ts";
import {
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Job,
  Namespace,
  Pod,
} from "../../../src/kinds/mod.ts";
import { applyAll, deleteAll } from "../../../src/manifests/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { eventually, HOLD, installCrd, podOf, randomName } from "../../support/context.ts";
import {
  fieldManager,
  forbidding,
  manifest,
  operatorBundle,
  states,
  withOperator,
} from "./helpers.ts";

const wait = { timeoutMs: 120_000 };
const distinct = (outcomes) => [...new Set(outcomes.map(({ state }) => state))];

/** Installs an operator. It works for as long as its Deployment, and its RBAC, exist. */
async function install({ kube, plane, clientWith }) {
  const bundle = operatorBundle();
  await applyAll(kube, bundle.objects, { fieldManager });
  const own = plane ? clientWith({ token: plane.limitedToken }) : kube;
  const isAlive = () => kube.api(Deployment, bundle.home).find("operator");
  const operate = (work, api = own.api(bundle.Widget, { allNamespaces: true })) =>
    withOperator(api, isAlive, work);
  return { ...bundle, operate, isAlive };
}

clusterSuite("deleteAll", { controllers: true }, {
  async "an operator goes with its CRD and all its objects, and nothing is stuck"(context) {
    const { kube, ns } = context;
    const { objects, widget, Widget, home, crd, operate } = await install(context);
    await kube.api(Widget).create(widget("not-in-the-set", ns));
    const seen = [];
    const onProgress = (progress) => seen.push(progress);
    const outcomes = await operate(() => deleteAll(kube, objects, { wait, onProgress }));
    assertEquals(states(outcomes), [...objects.map(({ kind }) => `${kind} gone`), "Widget gone"]);
    assertEquals(states(seen).slice(0, 7), [
      ...Array(3).fill("Widget terminating"),
      ...Array(3).fill("Widget gone"),
      "Deployment gone",
    ]);
    assertEquals([...new Set(seen.map(({ kind }) => kind))].slice(-2), [crd.kind, "Namespace"]);
    assertEquals(await kube.api(Namespace).find(home), undefined);
    assertEquals(await kube.api(CustomResourceDefinition).find(crd.metadata.name), undefined);
    assertEquals(distinct(await deleteAll(kube, objects, { wait })), ["absent"]);
  },

  async "a stuck object keeps its operator, and a second run finishes"(context) {
    const { kube } = context;
    const { objects, widget, Widget, operate, isAlive } = await install(context);
    await kube.api(Widget).patch(widget("b"), { metadata: { finalizers: null } });
    const outcomes = await deleteAll(kube, objects, { wait: { timeoutMs: 300 } });
    const [stuck, free] = outcomes.splice(-2);
    assertEquals([stuck.state, free.state, distinct(outcomes)], ["failed", "gone", ["skipped"]]);
    assertInstanceOf(stuck.error, WaitTimeoutError);
    assert(stuck.message.includes(HOLD) && outcomes[0].message.includes('/a"'));
    assert(await isAlive());
    const second = await operate(() => deleteAll(kube, objects));
    assertEquals([second[0].state, await isAlive()], ["terminating", undefined]);
    const third = distinct(await deleteAll(kube, objects, { wait }));
    assertEquals(third.filter((state) => state !== "gone"), ["absent"]);
  },

  async "a namespace's custom objects go first, though their CRD is not in the set"(context) {
    const { objects, operate } = await install(context);
    const set = objects.filter(({ kind }) => !/^(Widget|CustomResourceDefinition)$/.test(kind));
    const outcomes = await operate(() => deleteAll(context.kube, set, { wait }));
    assertEquals([outcomes.length, distinct(outcomes)], [set.length + 2, ["gone"]]);
  },

  async "an object that the operator keeps creating again is reported, not left to wedge"(context) {
    const { objects, widget, Widget, operate, isAlive } = await install(context);
    const kube = context.clientWith({
      async fetch(url, init) {
        if (/\/v1\/widgets\?/.test(url)) {
          await context.kube.api(Widget).create(widget(randomName("w")));
        }
        return await context.options.fetch(url, init);
      },
    });
    const [namespace, crd] = await operate(() => deleteAll(kube, objects));
    assertEquals([namespace.state, crd.state], ["failed", "failed"]);
    assert(crd.message.includes("keeps being created again") && await isAlive(), crd.message);
  },

  async "a built-in object with an operator's finalizer goes before that operator"(context) {
    const { kube, ns, api } = context;
    const { objects, home, operate, isAlive } = await install(context);
    const maps = [
      manifest("v1", "ConfigMap", "held", ns, {}, { finalizers: [HOLD] }),
      manifest("v1", "ConfigMap", "free", ns),
    ];
    await applyAll(kube, maps, { fieldManager });
    const set = [...objects.slice(5, 7), ...maps];
    const outcomes = await deleteAll(kube, set, { wait: { timeoutMs: 300 } });
    assertEquals(outcomes.map(({ state }) => state), ["skipped", "skipped", "failed", "gone"]);
    assert(await kube.api(ConfigMap, home).find("settings"));
    await operate(() => deleteAll(kube, set), api(ConfigMap));
    assertEquals([await api(ConfigMap).find("held"), await isAlive()], [undefined, undefined]);
  },

  async "it carries on past a refusal, but spares that object's namespace"(context) {
    const home = randomName("home");
    const maps = ["a", "b", "c"].map((name) => manifest("v1", "ConfigMap", name, home));
    const objects = [manifest("v1", "Namespace", home), ...maps];
    await applyAll(context.kube, objects, { fieldManager });
    const kube = forbidding(context, (request) => request.endsWith("/configmaps/b"));
    const outcomes = await deleteAll(kube, objects, { wait });
    assertEquals(outcomes.map(({ state }) => state), ["skipped", "gone", "failed", "gone"]);
    assertEquals(outcomes[2].error.code, 403);
  },

  async "objects outside the set stay if their CRD may not be deleted"(context) {
    const { objects, Widget, home, isAlive } = await install(context);
    const kube = forbidding(context, (request) => /^DELETE .*definitions/.test(request));
    const outcomes = await deleteAll(kube, objects.slice(1, -2));
    assertEquals(distinct(outcomes), ["failed", "skipped"]);
    const { items } = await kube.api(Widget, home).list();
    assertEquals(items.map(({ metadata }) => metadata.deletionTimestamp), [undefined, undefined]);
    assert(await isAlive());
  },

  async "a dry run deletes nothing, and does not wait"(context) {
    const { objects, Widget, home, isAlive } = await install(context);
    const outcomes = await deleteAll(context.kube, objects.slice(0, -1), { dryRun: true, wait });
    assertEquals(states(outcomes).slice(-3), [
      "Deployment gone",
      "Widget terminating",
      "Widget terminating",
    ]);
    const { items } = await context.kube.api(Widget, home).list();
    assertEquals(items.map(({ metadata }) => metadata.deletionTimestamp), [undefined, undefined]);
    assert(await isAlive());
  },

  async "a version that is not served leads to the object, and a misspelt kind fails"(context) {
    const { kube, ns, api } = context;
    const Widget = await installCrd(kube);
    await api(Widget).create({ metadata: { name: "a" } });
    const old = manifest(Widget.apiVersion.replace("/v1", "/v1alpha1"), "Widget", "a", ns);
    const outcomes = await deleteAll(kube, [old, manifest("apps/v1", "Deploymint", "a", ns)]);
    assertEquals(states(outcomes), ["Widget gone", "Deploymint failed"]);
    assertEquals(await api(Widget).find("a"), undefined);
  },

  async "an object with a uid never takes its successor"({ kube, ns, api }) {
    const stored = await applyAll(kube, [manifest("v1", "ConfigMap", "a", ns)], { fieldManager });
    await api(ConfigMap).delete("a");
    await api(ConfigMap).create({ metadata: { name: "a" } });
    assertEquals(states(await deleteAll(kube, stored)), ["ConfigMap absent"]);
    assert(await api(ConfigMap).find("a"));
  },

  async "a Job takes its pods along, as with kubectl"({ kube, api }) {
    const template = { spec: podOf("", { restartPolicy: "Never" }).spec };
    const job = await api(Job).create({ metadata: { name: "a" }, spec: { template } });
    const owner = { apiVersion: "batch/v1", kind: "Job", name: "a", uid: job.metadata.uid };
    await api(Pod).create(podOf("own", {}, { ownerReferences: [owner] }));
    assertEquals(states(await deleteAll(kube, [job])), ["Job gone"]);
    await eventually(async () => !await api(Pod).find("own"));
  },

  async "a webhook goes before its backend, which stays if the webhook does"(context) {
    const { ns } = context;
    const hook = manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", ns);
    const objects = [hook, manifest("v1", "ConfigMap", "backend", ns)];
    await applyAll(context.kube, objects, { fieldManager });
    const kube = forbidding(context, (request) => /^DELETE .*webhook/.test(request));
    assertEquals(distinct(await deleteAll(kube, objects)), ["failed", "skipped"]);
    const seen = [];
    await deleteAll(context.kube, objects, { onProgress: ({ kind }) => seen.push(kind) });
    assertEquals(seen, [hook.kind, "ConfigMap"]);
  },

  async "an abort during a wait rejects with its reason, and deletes no more"(context) {
    const { objects, isAlive } = await install(context);
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort("enough") };
    assertEquals(await assertRejects(() => deleteAll(context.kube, objects, options)), "enough");
    assert(await isAlive());
  },
});
