import { assert, assertEquals, assertRejects } from "@std/assert";
import { ApiError } from "../../../mod.ts";
import { ConfigMap, CustomResourceDefinition, Role, RoleBinding } from "../../../src/kinds/mod.ts";
import { held, release, through } from "../../conformance/client/helpers.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { crdOf, eventually, installCrd } from "../../support/context.ts";

/** ConfigMaps as a user with only these verbs sees them, and that user's requests. */
async function allowedTo(context, verbs) {
  const { api, plane } = context;
  const [metadata, apiGroup] = [{ name: "limited" }, "rbac.authorization.k8s.io"];
  await api(Role).create({
    metadata,
    rules: [{ apiGroups: [""], resources: ["configmaps"], verbs }],
  });
  await api(RoleBinding).create({
    metadata,
    roleRef: { apiGroup, kind: "Role", name: "limited" },
    subjects: [{ apiGroup, kind: "User", name: "limited" }],
  });
  const requests = [];
  const record = (url, init, send) => (requests.push(`${init.method} ${url}`), send(url, init));
  const maps = through(context, record, { token: plane.limitedToken }).api(ConfigMap);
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

clusterSuite("a wait on a real server", { real: true }, {
  "polls where RBAC allows get alone": pollsWith(["get", "delete"]),
  "polls where RBAC allows list but not watch": pollsWith(["get", "list", "delete"]),

  async "does not take a version that is no longer served for a deletion"({ api, kube }) {
    const crd = crdOf();
    const [v1] = crd.spec.versions;
    const objects = api(await installCrd(kube, crd));
    const object = await objects.create(held("a"));
    const versions = [{ ...v1, served: false }, { ...v1, name: "v2", storage: false }];
    await api(CustomResourceDefinition).patch(crd.metadata.name, { spec: { versions } });
    await eventually(() => assertRejects(() => objects.list()));
    await assertRejects(() => objects.waitUntilGone(object), ApiError, "does not serve");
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
  },
});
