import { assert, assertEquals, assertFalse, assertMatch, assertRejects } from "@std/assert";
import { ApiError, isAlreadyExists, isConflict, isNotFound, NetworkError } from "../../../mod.ts";
import {
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  NetworkPolicy,
} from "../../../src/kinds/mod.ts";
import { crdOf, eventually, installCrd } from "../../support/context.ts";
import { losingFirstAnswer, named, names, remaining, succeeded, TEMPLATE } from "./helpers.ts";

const WEB = {
  ...named("web"),
  spec: { replicas: 1, selector: { matchLabels: TEMPLATE.metadata.labels }, template: TEMPLATE },
};

export const VERB_CASES = {
  async "create fills in the kind, takes generateName and dryRun, and refuses a taken name"(
    { api },
  ) {
    const maps = api(ConfigMap);
    const { kind, metadata } = await maps.create({ metadata: { generateName: "made-" } });
    assertEquals(kind, "ConfigMap");
    assertMatch(metadata.name, /^made-\w+$/);
    await maps.create(named("dry"), { dryRun: true });
    assertEquals(await remaining(maps), [metadata.name]);
    const error = await assertRejects(() => maps.create(named(metadata.name)), ApiError);
    assertEquals([isAlreadyExists(error), isConflict(error), error.method], [true, false, "POST"]);
  },

  async "a create whose answer was lost is not repeated"(context) {
    const maps = losingFirstAnswer(context).api(ConfigMap);
    await assertRejects(() => maps.create({ metadata: { generateName: "a" } }), NetworkError);
    assertEquals((await remaining(maps)).length, 1);
  },

  async "a write into a missing namespace is no missing object"({ kube }) {
    const maps = kube.api(ConfigMap, "missing");
    const object = named("missing");
    for (
      const write of [() => maps.create(object), () => maps.apply(object, { fieldManager: "t" })]
    ) {
      assertFalse(isNotFound(await assertRejects(write, ApiError, "404")));
    }
  },

  async "an object's own namespace is used where the handle named none"({ api, kube }) {
    const object = await api(ConfigMap).create(named("a"));
    assertEquals(await kube.api(ConfigMap).get(object), object);
    assertEquals((await kube.api(ConfigMap, { allNamespaces: true }).delete(object)).state, "gone");
  },

  async "list and iterate select, page, and give each item its kind"({ api }) {
    const maps = api(ConfigMap);
    for (const name of "abcde") {
      await maps.create(named(name, { labels: { vowel: `${/[ae]/.test(name)}` } }));
    }
    assertEquals(names((await maps.list({ labelSelector: { vowel: "true" } })).items), ["a", "e"]);
    assertEquals(names((await maps.list({ labelSelector: "vowel notin (false)" })).items), [
      "a",
      "e",
    ]);
    assertEquals(names((await maps.list({ fieldSelector: { "metadata.name": "c" } })).items), [
      "c",
    ]);
    const first = await maps.list({ limit: 2 });
    const second = await maps.list({ limit: 2, continue: first.metadata.continue });
    const rest = await maps.list({ continue: second.metadata.continue });
    assertEquals([first, second, rest].map(({ items }) => names(items).join("")), [
      "ab",
      "cd",
      "e",
    ]);
    const seen = [];
    for await (const item of maps.iterate({ pageSize: 2 })) seen.push(item);
    assertEquals(seen, await Promise.all([..."abcde"].map((name) => maps.get(name))));
  },

  async "get then replace changes no field"({ api, kube }) {
    const ingress = [{ from: [{ podSelector: { matchLabels: { app: "web" } } }] }];
    await api(NetworkPolicy).create({ ...named("a"), spec: { podSelector: {}, ingress } });
    const policy = await api(NetworkPolicy).replace(await api(NetworkPolicy).get("a"));
    assertEquals(policy.spec.ingress, ingress);

    const crd = crdOf();
    await installCrd(kube, crd);
    const crds = api(CustomResourceDefinition);
    // The server may still be writing the CRD's status.
    const { spec } = await eventually(async () => crds.replace(await crds.get(crd.metadata.name)));
    assertEquals(spec.versions[0].schema, crd.spec.versions[0].schema);
  },

  async "a stale replace is a conflict"({ api }) {
    const object = await api(ConfigMap).create(named("a"));
    await api(ConfigMap).replace({ ...object, data: { first: "1" } });
    assert(isConflict(await assertRejects(() => api(ConfigMap).replace(object))));
  },

  async "each type of patch does its own job"({ api }) {
    const apps = api(Deployment);
    const web = await apps.create(WEB);
    const changes = {
      spec: { template: { spec: { containers: [{ name: "side", image: "x" }] } } },
    };
    const containers = ({ spec }) => spec.template.spec.containers.map(({ name }) => name).sort();
    assertEquals(containers(await apps.patch(web, changes, { dryRun: true })), ["side"]);
    assertEquals(containers(await apps.patch(web, changes, { type: "strategic" })), [
      "main",
      "side",
    ]);
    const ops = [{ op: "replace", path: "/spec/replicas", value: 4 }];
    assertEquals((await apps.patch(web, ops, { type: "json" })).spec.replicas, 4);
  },

  async "a patch of an object never changes its successor"({ api }) {
    const [old, successor] = await succeeded(api(ConfigMap), named("a"));
    const data = { changed: "yes" };
    const patches = {
      merge: { data },
      strategic: { data },
      json: [{ op: "add", path: "/data", value: data }],
    };
    for (const [type, changes] of Object.entries(patches)) {
      assert(isConflict(await assertRejects(() => api(ConfigMap).patch(old, changes, { type }))));
    }
    assertEquals(await api(ConfigMap).get("a"), successor);
  },

  async "apply creates, conflicts with another manager, and can force"({ api }) {
    const apply = (value, options) =>
      api(ConfigMap).apply({ ...named("a"), data: { value } }, options);
    assertEquals((await apply("1", { fieldManager: "one" })).data, { value: "1" });
    assert(isConflict(await assertRejects(() => apply("2", { fieldManager: "two" }))));
    assertEquals((await apply("2", { fieldManager: "two", force: true })).data, { value: "2" });
  },

  async "apply keeps the characters that YAML would fold or refuse"({ api }) {
    const data = { text: "a \x7f \x85 \x9f \u2028 \u2029 \ufeff \uffff 😀\t\n/ z" };
    const applied = await api(ConfigMap).apply({ ...named("a"), data }, { fieldManager: "one" });
    assertEquals(applied.data, data);
  },

  async "the status subresource gives the object, and scale a Scale"({ api }) {
    const apps = api(Deployment);
    const web = await apps.create(WEB);
    const updated = await apps.replace({ ...web, status: { replicas: 1 } }, {
      subresource: "status",
    });
    assertEquals([updated.kind, updated.status.replicas], ["Deployment", 1]);
    const scale = await apps.get("web", { subresource: "scale" });
    const scaled = await apps.replace({ ...scale, spec: { replicas: 2 } }, {
      subresource: "scale",
    });
    assertEquals([scaled.kind, scaled.spec.replicas], ["Scale", 2]);
    await apps.patch(web, { spec: { replicas: 3 } }, { subresource: "scale" });
    assertEquals((await apps.get("web")).spec.replicas, 3);
  },

  async "request reaches any path, with the same errors"({ kube, ns, minor }) {
    assertEquals(parseInt((await (await kube.request("/version")).json()).minor), minor);
    const path = `/api/v1/namespaces/${ns}/configmaps`;
    assert(isNotFound(await assertRejects(() => kube.request(`${path}/a`), ApiError)));
    const response = await kube.request(path, { method: "POST", body: JSON.stringify(named("a")) });
    assertEquals([response.status, (await response.json()).kind], [201, "ConfigMap"]);
  },
};
