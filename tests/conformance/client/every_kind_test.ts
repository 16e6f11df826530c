import { assert, assertEquals, assertRejects } from "@std/assert";
import { defineResource, deleteResponseSchema, isStatus, WaitTimeoutError } from "../../../mod.ts";
import * as kinds from "../../../src/kinds/mod.ts";
import { connect } from "../../../src/kubeconfig/mod.ts";
import RECORDED from "../../data/delete-answers.json" with { type: "json" };
import { clusterSuite } from "../../support/cluster.ts";
import { HOLD } from "../../support/context.ts";
import { held, named, release } from "./helpers.ts";

const { ConfigMap } = kinds;

/** The kind's descriptor, under a beta version where the server has no stable one. */
async function served(kube, { apiVersion, kind }) {
  const stable = Object.values(kinds).find((k) => k.apiVersion === apiVersion && k.kind === kind);
  assert(stable, `./kinds lacks ${kind}`);
  if (apiVersion === "v1") return stable;
  const { versions } = await (await kube.request(`/apis/${apiVersion.split("/")[0]}`)).json();
  const candidates = versions.map(({ groupVersion }) => groupVersion);
  for (const candidate of [apiVersion, ...candidates].filter((v) => candidates.includes(v))) {
    const { resources } = await (await kube.request(`/apis/${candidate}`)).json();
    if (resources.some(({ name }) => name === stable.plural)) {
      return defineResource({ ...stable, apiVersion: candidate });
    }
  }
  throw new Error(`The server does not serve ${kind}`);
}

clusterSuite("every built-in kind", { controllers: false }, {
  async "state agrees with a following GET"({ kube, api, ns, version }) {
    const recorded = RECORDED.filter(({ versions }) => versions[version]);
    assert(recorded.length >= 46, `only ${recorded.length} kinds are recorded for ${version}`);
    for (const { object, versions } of recorded) {
      const objects = api(await served(kube, object));
      const draft = JSON.parse(JSON.stringify(object).replaceAll("{ns}", ns));
      const created = await objects.create({ ...draft, apiVersion: objects.resource.apiVersion });
      const dry = await objects.delete(created, { dryRun: true });
      const { state, data } = await objects.delete(created.metadata.name);
      const { answer, stillThere } = versions[version];
      assertEquals(isStatus(data), answer === "Status", object.kind);
      assertEquals(
        [state, dry.state],
        Array(2).fill(stillThere ? "terminating" : "gone"),
        object.kind,
      );
      // The server itself removes an unused CRD a moment later.
      if (object.kind === "CustomResourceDefinition") await objects.waitUntilGone(created);
      else assertEquals(!!await objects.find(created), state === "terminating", object.kind);
    }
  },

  async "with a finalizer it is terminating, and a wait goes on"({ kube, api, ns, version }) {
    for (const { object, versions } of RECORDED.filter(({ versions }) => versions[version])) {
      const objects = api(await served(kube, object));
      const draft = JSON.parse(JSON.stringify(object).replaceAll("{ns}", ns));
      // The case above leaves these terminating, since no controller runs.
      if (versions[version].stillThere && object.kind !== "CustomResourceDefinition") {
        draft.metadata.name += "-held";
      }
      draft.metadata.finalizers = [HOLD];
      const created = await objects.create({ ...draft, apiVersion: objects.resource.apiVersion });
      const dry = await objects.delete(created, { dryRun: true });
      const { state } = await objects.delete(created.metadata.name);
      const { metadata } = await objects.get(created);
      assertEquals([dry.state, state, !!metadata.deletionTimestamp], [
        "terminating",
        "terminating",
        true,
      ], object.kind);
      if (object.kind === "Service") {
        await assertRejects(
          () => objects.delete(created, { wait: { timeoutMs: 300 } }),
          WaitTimeoutError,
        );
      }
      await release(objects, created);
    }
  },

  async "the README's delete runs through connect(), and the exported schema picks its branch"(
    context,
  ) {
    const { api, plane, options: { server, fetch } } = context;
    const clusters = [{ name: "fake", cluster: { server } }];
    const contexts = [{ name: "fake", context: { cluster: "fake" } }];
    const kubeconfigText = JSON.stringify({ clusters, contexts, "current-context": "fake" });
    const answers = [];
    const wrapFetch = (next) => async (url, init) => {
      const response = await next(url, init);
      if (init.method === "DELETE") answers.push(await response.clone().json());
      return response;
    };
    const where = plane ? { kubeconfig: plane.kubeconfig } : { kubeconfigText, fetch };
    const maps = (await connect({ ...where, wrapFetch })).api(ConfigMap, api(ConfigMap).namespace);
    const results = [];
    for (const draft of [named("plain"), held("held")]) {
      results.push(await maps.delete(await maps.create(draft)));
    }
    assertEquals(results.map(({ state, data }) => `${state} ${data.kind}`), [
      "gone Status",
      "terminating ConfigMap",
    ]);
    assertEquals(
      answers.map((answer) => deleteResponseSchema(ConfigMap).parse(answer)),
      results.map(({ data }) => data),
    );
  },
});
