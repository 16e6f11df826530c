import { assert, assertEquals, assertInstanceOf, assertRejects } from "@std/assert";
import * as fc from "fast-check";
import { ApiError, KubeError, UsageError } from "../../mod.ts";
import { listResources, resolveResource, UnknownResourceError } from "../../src/discovery/mod.ts";
import { groupsOf, kindEntry, served } from "../support/api_mock.ts";
import { eventually } from "../support/context.ts";
import { failure, hang, json, lost } from "../support/mock.ts";

const widgets = { resources: [kindEntry("widgets", "Widget")] };
const plurals = (resources) => resources.map(({ plural }) => plural);

Deno.test("one broken group does not break the rest, however it fails", async () => {
  const page = () => new Response("<html>");
  const refusals = [503, 403].map((code) => () => failure(code, "No"));
  for (const answer of [...refusals, lost, hang, page, { resources: 1 }]) {
    const { kube } = served({
      "/apis": groupsOf("bad.io/v1", "good.io/v1"),
      "/apis/bad.io/v1": answer,
      "/apis/good.io/v1": widgets,
    }, answer === hang ? { timeoutMs: 1000 } : {});
    const broken = [];
    const found = await listResources(kube, { onBroken: (apiVersion) => broken.push(apiVersion) });
    assertEquals([plurals(found), broken], [["configmaps", "widgets"], ["bad.io/v1"]]);
    if (answer === hang) continue;
    for (const wanted of ["things", { apiVersion: "bad.io/v1", kind: "Thing" }]) {
      const error = await assertRejects(
        () => resolveResource(kube, wanted),
        KubeError,
        "bad.io/v1",
      );
      assert(!(error instanceof UnknownResourceError));
    }
  }
});

Deno.test("a stale version of an aggregated answer is asked for itself", async () => {
  const resources = [
    { resource: "olds", responseKind: { kind: "Old" }, scope: "Cluster" },
    { resource: "parents", responseKind: {}, subresources: [{ subresource: "child" }] },
  ];
  const versions = [{ version: "v2", freshness: "Stale", resources }, { version: "v1", resources }];
  const { kube, requests } = served({
    "/apis": { kind: "APIGroupDiscoveryList", items: [{ metadata: { name: "a.io" }, versions }] },
    "/apis/a.io/v2": widgets,
  });
  const found = (await listResources(kube)).map((r) => `${r.apiVersion} ${r.plural}`);
  assertEquals(found, ["v1 configmaps", "a.io/v2 widgets", "a.io/v1 olds"]);
  assert(!requests.some(({ path }) => path === "/apis/a.io/v1"));
});

Deno.test("the preferred version wins, and a plural beats an earlier short name", async () => {
  const versions = [{ groupVersion: "a.io/v1" }, { groupVersion: "a.io/v2" }];
  const { kube } = served({
    "/apis": { groups: [{ versions, preferredVersion: versions[1] }] },
    "/apis/a.io/v1": widgets,
    "/apis/a.io/v2": { resources: [...widgets.resources, kindEntry("cm", "Centimetre")] },
  });
  assertEquals((await resolveResource(kube, "widget")).apiVersion, "a.io/v2");
  assertEquals((await resolveResource(kube, "cm")).kind, "Centimetre");
});

Deno.test("refresh forgets a kind that is gone, and a failure is not cached", async () => {
  const { kube, routes } = served({ "/apis": () => failure(401, "Unauthorized") });
  await assertRejects(() => resolveResource(kube, "cm"), ApiError, "401");
  Object.assign(routes, { "/apis": groupsOf("a.io/v1"), "/apis/a.io/v1": widgets });
  await resolveResource(kube, "widgets");
  delete routes["/apis/a.io/v1"];
  await resolveResource(kube, "widgets");
  const refreshed = () => resolveResource(kube, "widgets", { refresh: true });
  await assertRejects(refreshed, UnknownResourceError);
});

Deno.test("a shared read outlives one caller's abort, and ends with the last", async () => {
  const answers = [];
  const { kube, requests } = served({ "/apis": () => new Promise((send) => answers.push(send)) });
  const [first, last] = [new AbortController(), new AbortController()];
  const leaving = resolveResource(kube, "cm", { signal: first.signal });
  const staying = resolveResource(kube, "cm");
  await eventually(() => answers.length);
  first.abort("left");
  assertEquals(await leaving.catch((reason) => reason), "left");
  answers.pop()(json(groupsOf()));
  assertEquals((await staying).kind, "ConfigMap");

  const alone = listResources(kube, { signal: last.signal });
  await eventually(() => answers.length);
  last.abort("left");
  assertEquals(await alone.catch((reason) => reason), "left");
  assert(requests.findLast(({ path }) => path === "/apis").signal.aborted);
});

Deno.test("a wrong argument is refused before anything is sent", async () => {
  const { kube, requests } = served();
  const traversal = { apiVersion: "../v1", kind: "Pod" };
  for (const args of [[""], [undefined], [{ kind: "Pod" }], [traversal], ["cm", { fresh: true }]]) {
    await assertRejects(() => resolveResource(kube, ...args), UsageError);
  }
  await assertRejects(() => listResources({}), UsageError);
  assertEquals(requests, []);
});

Deno.test("any discovery documents give sound resources, or one of our errors", async () => {
  const or = (sound) => fc.oneof({ arbitrary: sound, weight: 20 }, fc.jsonValue({ maxDepth: 1 }));
  const word = or(
    fc.constantFrom("v1", "a.io/v1", "a.io", "things", "Thing", "..", "a/b", "a?b", ""),
  );
  const list = (shape) => or(fc.array(or(fc.record(shape)), { minLength: 1, maxLength: 2 }));
  const aggregated = list({ resource: word, responseKind: or(fc.record({ kind: word })) });
  const root = fc.oneof(
    fc.record({ groups: list({ versions: list({ groupVersion: word }) }) }),
    fc.record({
      kind: fc.constant("APIGroupDiscoveryList"),
      items: list({
        metadata: or(fc.record({ name: word })),
        versions: list({ version: word, resources: aggregated }),
      }),
    }),
  );
  const version = fc.record({ resources: list({ name: word, kind: word }) });
  let found = 0;
  const property = fc.asyncProperty(or(root), or(version), async (apis, resources) => {
    const { kube, requests } = served({ "/apis": apis, "/api/v1": resources });
    const listed = await listResources(kube).catch((error) => assertInstanceOf(error, KubeError));
    for (const resource of listed ?? []) found += !!kube.api(resource);
    for (const { url } of requests) {
      assert(/^https:\/\/kube.test\/apis?(\/\w[\w.-]*){0,2}$/.test(url));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
  assert(found > 20, `${found} resources were found`);
});
