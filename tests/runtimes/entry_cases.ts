// One use of each entry beyond the main one. Their own suites go deep, on Deno.
import { assertEquals } from "@std/assert";
import { explainDeletion, planDeletion } from "../../src/deletion/mod.ts";
import { resolveResource } from "../../src/discovery/mod.ts";
import { ConfigMap, Pod } from "../../src/kinds/mod.ts";
import { applyAll, deleteAll, parseManifests } from "../../src/manifests/mod.ts";
import { evict } from "../../src/pods/mod.ts";
import { runController, withFinalizer } from "../../src/runtime/mod.ts";
import * as schemas from "../../src/schemas/mod.ts";
import { held, named, remaining } from "../conformance/client/helpers.ts";
import { HOLD, podOf } from "../support/context.ts";

export const ENTRY_CASES = {
  async "discovery resolves a short name"({ kube }) {
    assertEquals((await resolveResource(kube, "deploy")).kind, "Deployment");
  },

  async "deletion plans a delete, and explains what holds it"({ kube, api }) {
    const object = await api(ConfigMap).create(held("a"));
    assertEquals((await planDeletion(kube, object)).deleted.map(({ name }) => name), ["a"]);
    await api(ConfigMap).delete(object);
    const { state, blockers } = await explainDeletion(kube, object);
    assertEquals([state, blockers[0].message.includes(HOLD)], ["terminating", true]);
  },

  async "manifests are parsed, applied and deleted"({ kube, api, ns }) {
    const objects = parseManifests(
      `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a, namespace: ${ns} }\n`,
    );
    await applyAll(kube, objects, { fieldManager: "test" });
    assertEquals(await remaining(api(ConfigMap)), ["a"]);
    await deleteAll(kube, objects, { wait: true });
    assertEquals(await remaining(api(ConfigMap)), []);
  },

  async "a built-in schema checks an answer, and goes into a CRD"({ api }) {
    assertEquals((await api(schemas.Pod).create(podOf("a"))).spec.containers.length, 1);
    const crd = schemas.crdOf({ ...schemas.ConfigMap, apiVersion: "example.com/v1" });
    assertEquals(crd.spec.versions[0].schema.openAPIV3Schema.properties.data.type, "object");
  },

  async "a pod is evicted"({ kube, api }) {
    await evict(kube, await api(Pod).create(podOf("a")));
    assertEquals(await remaining(api(Pod)), []);
  },

  async "a controller adds its finalizer, and cleans up"({ api }) {
    const maps = api(ConfigMap);
    const cleaned = new Set();
    const steps = { apply() {}, cleanup: (object) => cleaned.add(object.metadata.name) };
    const stop = new AbortController();
    const running = runController(maps, {
      reconcile: (object) => withFinalizer(maps, object, HOLD, steps),
      signal: stop.signal,
    });
    try {
      const object = await maps.create(named("a"));
      await maps.waitUntil(object, ({ metadata }) => metadata.finalizers?.length);
      await maps.delete(object, { wait: true });
      assertEquals([...cleaned], ["a"]);
    } finally {
      stop.abort();
      await running.catch((error) => assertEquals(error, stop.signal.reason));
    }
  },
};
