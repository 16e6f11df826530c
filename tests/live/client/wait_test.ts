import { assert, assertEquals, assertRejects } from "@std/assert";
import { ApiError, isNotFound } from "../../../mod.ts";
import {
  ConfigMap,
  CustomResourceDefinition,
  Pod,
  Role,
  RoleBinding,
  ServiceAccount,
} from "../../../src/kinds/mod.ts";
import { held, release, through } from "../../conformance/client/helpers.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { crdOf, eventually, installCrd, podOf } from "../../support/context.ts";

/** ConfigMaps as a user with only these verbs sees them, and that user's requests. */
async function allowedTo(context, verbs, resource = ConfigMap) {
  const { api, plane } = context;
  const [metadata, apiGroup] = [{ name: "limited" }, "rbac.authorization.k8s.io"];
  await api(Role).create({
    metadata,
    rules: [{ apiGroups: ["*"], resources: [resource.plural], verbs }],
  });
  await api(RoleBinding).create({
    metadata,
    roleRef: { apiGroup, kind: "Role", name: "limited" },
    subjects: [{ apiGroup, kind: "User", name: "limited" }],
  });
  const requests = [];
  const record = (url, init, send) => (requests.push(`${init.method} ${url}`), send(url, init));
  const maps = through(context, record, { token: plane.limitedToken }).api(resource);
  await eventually(async () => !await maps.find("none"));
  return [maps, requests];
}

const pollsWith = (verbs) => async (context) => {
  const [maps, requests] = await allowedTo(context, verbs);
  await context.api(ConfigMap).create(held("a"));
  const waiting = maps.delete("a", { wait: true });
  await eventually(() => requests.filter((request) => /^GET .*\/a$/.test(request)).length > 1);
  await release(context.api(ConfigMap), "a");
  assertEquals((await waiting).state, "gone");
  const error = await assertRejects(async () => {
    for await (const _ of maps.watch());
  }, ApiError);
  assertEquals(error.code, 403);
};

clusterSuite("waits and subresources on a real server", { real: true }, {
  "polls where RBAC allows get alone": pollsWith(["get", "delete"]),
  "polls where RBAC allows list but not watch": pollsWith(["get", "list", "delete"]),

  async "does not take a version that is no longer served for a deletion"(context) {
    const { api, kube } = context;
    const crd = crdOf();
    const [v1] = crd.spec.versions;
    const objects = api(await installCrd(kube, crd));
    const object = await objects.create(held("a"));
    const [limited] = await allowedTo(context, ["get", "list", "watch"], objects.resource);
    const waiting = assertRejects(() => limited.waitUntilGone(object), ApiError, "does not serve");
    const versions = [{ ...v1, served: false }, { ...v1, name: "v2", storage: false }];
    await api(CustomResourceDefinition).patch(crd.metadata.name, { spec: { versions } });
    await eventually(() => assertRejects(() => objects.list()));
    await assertRejects(() => objects.waitUntilGone(object), ApiError, "does not serve");
    await assertRejects(() => objects.delete(object, { ignoreNotFound: true }), ApiError);
    await waiting;
  },

  async "does not take a misspelt custom plural for a removed CRD"({ api, kube }) {
    const resource = await installCrd(kube);
    const object = await api(resource).create(held("a"));
    const wrong = api({ ...resource, plural: "wdigets" });
    await assertRejects(() => wrong.delete(object, { ignoreNotFound: true }), ApiError);
    await assertRejects(
      () => wrong.waitUntilGone(object, { timeoutMs: 3000 }),
      Error,
      "does not serve",
    );
  },

  async "rides out a restart, whenever in it it begins"(context) {
    const [maps] = await allowedTo(context, ["get", "list", "watch"]);
    await context.api(ConfigMap).create(held("a"));
    await context.api(ConfigMap).delete("a");
    const waits = [];
    const timer = setInterval(
      () => waits.push(maps.waitUntilGone("a").catch((error) => error)),
      50,
    );
    await context.plane.restart().finally(() => clearInterval(timer));
    await release(context.api(ConfigMap), "a");
    assertEquals((await Promise.all(waits)).filter(Boolean), []);
  },

  async "create makes a token and a binding"({ api }) {
    await api(ServiceAccount).create({ metadata: { name: "bot" } });
    const request = (name) => ({ metadata: { name }, spec: { expirationSeconds: 600 } });
    const { status } = await api(ServiceAccount).create(request("bot"), { subresource: "token" });
    assertEquals(status.token.split(".").length, 3);
    const missing = api(ServiceAccount).create(request("none"), { subresource: "token" });
    assert(isNotFound(await assertRejects(() => missing)));

    const binding = (name) => ({ metadata: { name }, target: { name: "node-1" } });
    for (const name of "ab") await api(Pod).create(podOf(name));
    assertEquals(
      (await api(Pod).create(binding("a"), { subresource: "binding" })).status,
      "Success",
    );
    const Binding = { apiVersion: "v1", kind: "Binding", plural: "bindings", namespaced: true };
    assertEquals((await api(Binding).create(binding("b"))).kind, "Binding");
    assertEquals((await api(Pod).list()).items.map(({ spec }) => spec.nodeName), [
      "node-1",
      "node-1",
    ]);
  },

  async "ends when the object's CRD is removed"(context) {
    const crd = crdOf();
    const resource = await installCrd(context.kube, crd);
    const crds = context.api(CustomResourceDefinition);
    const object = await context.api(resource).create(held("a"));
    let watching = false;
    const kube = through(context, async (url, init, send) => {
      const response = await send(url, init);
      watching ||= url.includes("watch=true");
      return response;
    });
    const waiting = kube.api(resource).delete(object, { wait: { timeoutMs: 60_000 } });
    await eventually(() => watching);
    assert((await crds.delete(crd.metadata.name)).state === "terminating");
    await release(crds, crd.metadata.name);
    assertEquals((await waiting).state, "gone");
    await context.api(resource).waitUntilGone(object);
    await eventually(() => assertRejects(() => context.api(resource).list()));
    assertEquals(
      (await context.api(resource).delete(object, { ignoreNotFound: true })).state,
      "absent",
    );
  },
});
