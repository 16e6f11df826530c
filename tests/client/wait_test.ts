import { assert, assertEquals, assertFalse, assertRejects } from "@std/assert";
import { ApiError, createClient, isRolledOut, ResponseError, WaitTimeoutError } from "../../mod.ts";
import { createFakeCluster } from "../../src/fake/mod.ts";
import { ConfigMap, Deployment } from "../../src/kinds/mod.ts";
import { clockTest, virtualClock } from "../support/clock.ts";
import { HOLD, sleep } from "../support/context.ts";
import { configMap, failure, hang, json, line, listOf, mock, stream } from "../support/mock.ts";

const at = (version, name) => configMap(name, { resourceVersion: `${version}` });

clockTest("a wait lasts five minutes, whatever the client's timeout", async () => {
  const deletionTimestamp = new Date(Date.now()).toISOString();
  const stuck = configMap("a", { deletionTimestamp, finalizers: ["a/one", "a/two"] });
  const silent = Array(400).fill(() => stream([], "open"));
  const { api } = mock([json(stuck), listOf([stuck]), ...silent], { timeoutMs: 20_000 });
  const cause = "terminating for 300 s, held by the finalizers a/one, a/two";
  await assertRejects(() => api.delete("a", { wait: true }), WaitTimeoutError, cause);
});

clockTest("a wait after a mere acceptance looks for itself", async () => {
  const { api } = mock([
    new Response(""),
    listOf([at(1, "a")]),
    stream([line("DELETED", at(11, "a"))]),
  ]);
  assertEquals((await api.delete("a", { wait: true })).state, "gone");
});

clockTest(
  "a proxy's 404 is no deletion, and the error says that the delete was accepted",
  async () => {
    const page = () => new Response("404 page not found", { status: 404 });
    for (const apiVersion of ["v1", "example.com/v1"]) {
      const { kube } = mock([new Response(""), page, page]);
      const waiting = () => kube.api({ ...ConfigMap, apiVersion }).delete("a", { wait: true });
      await assertRejects(waiting, ApiError, "The delete was accepted");
    }
  },
);

clockTest("a sign-in page during the wait does not hide that the delete was accepted", async () => {
  const { api } = mock([new Response(""), new Response("<h1>Sign in</h1>")]);
  const waiting = () => api.delete("a", { wait: true });
  const error = await assertRejects(waiting, ResponseError, "The delete was accepted");
  assertEquals([error.accepted, error.body], [true, "<h1>Sign in</h1>"]);
});

clockTest("a wait times out even if its test never answers", async () => {
  const { api } = mock([listOf([at(1, "a")])]);
  await assertRejects(() => api.waitUntil("a", hang, { timeoutMs: 200 }), WaitTimeoutError);
});

clockTest("a wait rides out the refusals of a server that has just started", async () => {
  const refusals = [403, 403, 404, 401].map((code) => failure(code, "Starting"));
  await mock([...refusals, listOf([])]).api.waitUntilGone("a");
});

clockTest("a refusal that lasts is thrown, even if the time runs out first", async () => {
  for (const timeoutMs of [500, undefined]) {
    const { api, requests } = mock(Array(99).fill(() => failure(403, "Forbidden")));
    await assertRejects(() => api.waitUntilGone("a", { timeoutMs }), ApiError, "403");
    assert(requests.length <= 12);
  }
});

clockTest("a look that fails is never taken for a deletion", async () => {
  const failing = [() => failure(500, "Trouble"), () => failure(429, "TooManyRequests"), hang];
  for (const fail of failing) {
    const { api } = mock([failure(403, "Forbidden"), ...Array(999).fill(fail)], { timeoutMs: 900 });
    await assertRejects(
      () => api.waitUntilGone(configMap(), { timeoutMs: 9000 }),
      WaitTimeoutError,
    );
  }
});

clockTest(
  "a rollout that times out gives its counts, and the conditions that are false",
  async () => {
    const conditions = [
      {
        type: "Available",
        status: "False",
        reason: "MinimumReplicasUnavailable",
        message: "Too few",
      },
      { type: "Progressing", status: "True" },
    ];
    const status = {
      observedGeneration: 1,
      replicas: 3,
      updatedReplicas: 2,
      readyReplicas: 1,
      conditions,
    };
    const web = {
      metadata: { name: "web", namespace: "default", generation: 1 },
      spec: { replicas: 3 },
      status,
    };
    const list = json({ apiVersion: "apps/v1", kind: "DeploymentList", items: [web] });
    const apps = mock([list, hang]).kube.api(Deployment);
    const { message } = await assertRejects(
      () => apps.waitUntil("web", isRolledOut, { timeoutMs: 100 }),
      WaitTimeoutError,
      "of 3 replicas, 2 updated, 1 ready, 0 available; Available=False: MinimumReplicasUnavailable: Too few",
    );
    assertFalse(message.includes("Progressing"));
  },
);

/** Held ConfigMaps on the fake, and how many watches have been open at once. */
function heldMaps(count, refuses = () => false) {
  const names = Array.from({ length: count }, (_, index) => `n${index}`);
  const objects = names.map((name) => ({
    ...configMap(name, { finalizers: [HOLD] }),
    data: { name },
  }));
  const { server, fetch } = createFakeCluster({ objects });
  const watches = { open: 0, most: 0, urls: [], forms: [] };
  const wrapFetch = (next) => (url, init) => {
    if (refuses(url)) return Promise.resolve(failure(403, "Forbidden"));
    if (url.includes("watch=true")) {
      watches.urls.push(url);
      watches.forms.push(init.headers.accept.includes("Metadata") ? "metadata" : "whole");
      watches.most = Math.max(watches.most, ++watches.open);
      init.signal.addEventListener("abort", () => watches.open--);
    }
    return next(url, init);
  };
  const admin = createClient({ server, fetch }).api(ConfigMap);
  const release = (name) => admin.patch(name, { metadata: { finalizers: null } });
  return {
    names,
    watches,
    admin,
    release,
    maps: createClient({ server, fetch, wrapFetch }).api(ConfigMap),
  };
}

clockTest("many waits share a few watches, and each ends only with its own object", async () => {
  const { names, watches, release, maps } = heldMaps(200);
  const ended = new Set();
  const waits = [];
  for (const name of names) {
    waits.push(maps.delete(name, { wait: true }).then(() => ended.add(name)));
    await sleep(5);
  }
  await sleep(1000);
  assertEquals(ended.size, 0);
  for (const name of names.slice(1)) await release(name);
  await Promise.all(waits.slice(1));
  assertFalse(ended.has("n0"));
  await release("n0");
  await waits[0];
  assert(watches.most <= 8 && watches.urls.length <= 50, JSON.stringify(watches.most));
  assertEquals(watches.open, 0);
});

clockTest("waits that share a watch keep their own timeout, signal and test", async () => {
  const { names, watches, admin, maps } = heldMaps(9);
  const others = names.slice(4).map((name) => maps.waitUntil(name, () => true));
  const controller = new AbortController();
  const [slow, aborted, stuck, patient] = [
    assertRejects(() => maps.waitUntilGone("n0", { timeoutMs: 100 }), WaitTimeoutError, "n0"),
    assertRejects(() => maps.waitUntilGone("n1", { signal: controller.signal }), DOMException),
    assertRejects(() => maps.waitUntil("n2", hang, { timeoutMs: 9000 }), WaitTimeoutError, "n2"),
    maps.waitUntil("n3", (map) => map.data?.done),
  ];
  await slow;
  controller.abort();
  await aborted;
  await admin.patch("n3", { data: { done: "yes" } });
  assertEquals((await patient).data.done, "yes");
  await Promise.all([stuck, ...others]);
  assertEquals([watches.urls.length, watches.open], [1, 0]);
});

clockTest("1,000 waits at once share one watch, of metadata alone", async () => {
  const { names, watches, admin, release, maps } = heldMaps(1000);
  await admin.deleteCollection({ all: true });
  const waiting = Promise.all(names.map((name) => maps.waitUntilGone(name)));
  await sleep(1000);
  for (const name of names) await release(name);
  await waiting;
  assertEquals([watches.forms, watches.open], [["metadata"], 0]);
});

clockTest("a shared wait that runs out has the whole object, in its latest form", async () => {
  for (const [timeoutMs, forms] of [[60_000, ["metadata", "whole"]], [3000, ["whole"]]]) {
    const { names, watches, admin, maps } = heldMaps(20);
    const timeOut = (name) => assertRejects(() => maps.waitUntilGone(name, { timeoutMs }));
    const waiting = Promise.all(names.map(timeOut));
    await sleep(1000);
    await admin.patch("n7", { data: { name: "changed" } });
    const lasts = (await waiting).map(({ last }) => last.data.name);
    assertEquals([lasts, watches.forms], [names.with(7, "changed"), forms]);
  }
});

clockTest("a shared wait that runs out in an outage has the metadata that it saw", async () => {
  const names = Array.from({ length: 9 }, (_, index) => `n${index}`);
  const { api } = mock([listOf(names.map((name) => at(1, name))), ...Array(9).fill(hang)]);
  const timeOut = (name) => assertRejects(() => api.waitUntilGone(name, { timeoutMs: 20_000 }));
  const errors = await Promise.all(names.map(timeOut));
  assertEquals(errors.map(({ last }) => last.metadata.name), names);
});

Deno.test("a test never gets metadata alone, even if the clock is set back", async () => {
  using clock = virtualClock();
  const { names, admin, maps } = heldMaps(9);
  const waits = names.slice(1).map((name) => maps.waitUntil(name, (map) => !map.data?.name));
  await clock.advance(100);
  clock.offset = -5000;
  waits.push(assertRejects(() => maps.waitUntilGone("n0")));
  await clock.advance(1000);
  for (const name of names) await admin.patch(name, { data: { name: null, done: "yes" } });
  assertEquals((await clock.finish(Promise.all(waits)))[0].data, { done: "yes" });
});

clockTest("an object is not gone for being on a later page, or on one that fails", async () => {
  const names = Array.from({ length: 9 }, (_, index) => `n${index}`);
  const { api } = mock([
    listOf([at(1, "n0")], { continue: "next" }),
    failure(410, "Expired"),
    listOf([at(1, "n1")], { continue: "next" }),
    failure(503, "Unavailable"),
    listOf(names.slice(2).map((name) => at(1, name))),
    hang,
  ]);
  const waits = names.map((name) => api.waitUntilGone(name, { timeoutMs: 3000 }));
  const outcomes = (await Promise.allSettled(waits)).map(({ reason }) => reason?.name);
  assertEquals(outcomes, [undefined, ...Array(8).fill("WaitTimeoutError")]);
});

clockTest("a few waits at once read only their own objects", async () => {
  const { names, watches, maps } = heldMaps(3);
  const timeOut = (name) => assertRejects(() => maps.waitUntilGone(name, { timeoutMs: 100 }));
  await Promise.all(names.map(timeOut));
  assertEquals(watches.urls.map((url) => url.match(/metadata.name%3D(\w+)/)?.[1]), names);
});

clockTest("one wait watches one name, and so do many where only names are allowed", async () => {
  for (const count of [1, 12]) {
    const byNameOnly = (url) => !url.includes("fieldSelector=metadata.name");
    const { names, watches, admin, release, maps } = heldMaps(count, byNameOnly);
    await admin.deleteCollection({ all: true });
    const waiting = Promise.all(names.map((name) => maps.waitUntilGone(name)));
    await sleep(100);
    assertEquals(watches.open, count);
    for (const name of names) await release(name);
    await waiting;
  }
});

clockTest("a refusal that has passed is not blamed when the time runs out", async () => {
  const open = () => stream([], "open");
  const rotated = [listOf([at(1, "a")]), failure(401, "Unauthorized"), open, listOf([]), open];
  const waiting = () => mock(rotated).api.waitUntilGone("a", { timeoutMs: 30_000 });
  assertEquals((await assertRejects(waiting, WaitTimeoutError)).cause, undefined);
});

clockTest("an object is not missing because its kind is said to have no namespace", async () => {
  for (const namespace of ["default", "", null]) {
    const { kube } = mock([listOf([configMap("a", { namespace })]), hang]);
    const maps = kube.api({ ...ConfigMap, namespaced: false });
    await assertRejects(() => maps.waitUntilGone("a", { timeoutMs: 900 }), WaitTimeoutError);
  }
});
