import { assert, assertEquals, assertRejects, assertStrictEquals } from "@std/assert";
import { defineResource } from "../../mod.ts";
import { Event, EventsV1Event, HorizontalPodAutoscaler } from "../../src/kinds/mod.ts";
import { APPLY, JSON_PATCH, MERGE, STRATEGIC } from "../support/raw.ts";
import { configMap, MAPS, pod, start } from "./helpers.ts";

const headers = { "content-type": "application/json" };

Deno.test("fetch takes a string, a URL or a Request, and any kind of body", async () => {
  const { fake: { fetch, server }, maps } = start();
  const url = server + MAPS;
  const post = (name, wrap = String) => (
    { method: "POST", headers, body: wrap(JSON.stringify(configMap(name))), duplex: "half" }
  );
  await fetch(url, post("a"));
  await fetch(new URL(url), post("b", (text) => new TextEncoder().encode(text)));
  await fetch(new Request(url, post("c")));
  await fetch(url, new Request(url, post("e")));
  await fetch(new Request(url), post("d", (text) => new Blob([text]).stream()));
  assertEquals((await maps.list()).items.map((it) => it.metadata.name), [..."abcde"]);
  await assertRejects(() => fetch(MAPS), TypeError);
});

Deno.test("an aborted request rejects with the reason, and has no effect", async () => {
  const { fake } = start({ objects: [configMap("a")] });
  const url = `${fake.server}${MAPS}/a`;
  const reason = new Error("stop");
  const before = { method: "DELETE", signal: AbortSignal.abort(reason) };
  assertStrictEquals(await assertRejects(() => fake.fetch(url, before)), reason);
  assertStrictEquals(await assertRejects(() => fake.fetch(new Request(url, before))), reason);
  const controller = new AbortController();
  const endless = { method: "DELETE", body: new ReadableStream(), duplex: "half" };
  const pending = fake.fetch(url, { ...endless, signal: controller.signal });
  controller.abort(reason);
  assertStrictEquals(await assertRejects(() => pending), reason);
  assertEquals((await fake.fetch(url)).status, 200);
});

Deno.test("integers beyond 2^53 keep their digits through every kind of write", async () => {
  const Widget = defineResource({
    apiVersion: "a.io/v1",
    kind: "Widget",
    plural: "widgets",
    namespaced: true,
  });
  const big = 9007199254740993n;
  const seeded = {
    apiVersion: "a.io/v1",
    kind: "Widget",
    metadata: { name: "w" },
    spec: { a: big },
  };
  const widgets = start({ resources: [Widget], objects: [seeded] }).kube.api(Widget);
  await widgets.patch("w", { spec: { b: big } });
  await widgets.patch("w", [{ op: "copy", from: "/spec/a", path: "/spec/c" }], { type: "json" });
  await widgets.apply({ metadata: { name: "w" }, spec: { d: big } }, { fieldManager: "m" });
  const { spec } = await widgets.replace(await widgets.get("w"));
  assertEquals(spec, { a: big, b: big, c: big, d: big });
});

Deno.test("requests are listed with their answers, and print no token", async () => {
  const { fake, send } = start();
  await send("POST", `${MAPS}?dryRun=All`, configMap("a"), undefined, {
    authorization: "Bearer hush",
  });
  await send("PUT", `${MAPS}/a`, "not JSON");
  const [first, second] = fake.requests;
  const { method, path, query, body, watch, status } = first;
  assertEquals([method, path, query, body, watch, status], [
    "POST",
    MAPS,
    { dryRun: "All" },
    configMap("a"),
    false,
    201,
  ]);
  assertEquals([second.body, second.status], ["not JSON", 400]);
  assertEquals(first.headers.authorization, "Bearer hush");
  assert(!(Deno.inspect(first) + JSON.stringify(first)).includes("hush"));
});

Deno.test("a malformed request gets a 400, and changes nothing", async () => {
  const { send, maps } = start({ objects: [configMap("a")] });
  const before = await maps.list();
  const deep = "[".repeat(50_000) + "]".repeat(50_000);
  const requests = [
    ...["{", "[]", '{"gracePeriodSeconds":"1"}', '{"kind":"Pod"}', '{"preconditions":1}']
      .map((body) => ["DELETE", `${MAPS}/a`, body]),
    ...[MERGE, JSON_PATCH, STRATEGIC, APPLY].flatMap((type) =>
      ["", "{", "7", deep].map((body) => ["PATCH", `${MAPS}/a?fieldManager=m`, body, type])
    ),
    ["POST", MAPS, '{"metadata":{"name":"b"},"x":1e999}'],
    ["GET", `${MAPS}/%zz`],
    ["GET", `${MAPS}?resourceVersion=x`],
    ["DELETE", `${MAPS}?labelSelector=a%3D%3D%3D`],
  ];
  for (const request of requests) {
    const { status, body } = await send(...request);
    assertEquals([status, body.reason], [400, "BadRequest"], request.join(" ").slice(0, 200));
  }
  assertEquals(await maps.list(), before);
});

Deno.test("what is not modelled answers 501, and says so", async () => {
  const { send, kube } = start({ objects: [pod("p")] });
  const target = { kind: "Deployment", name: "d" };
  await kube.api(HorizontalPodAutoscaler).create({
    metadata: { name: "h" },
    spec: { maxReplicas: 1, scaleTargetRef: target },
  });
  const requests = [
    ...["log", "exec", "portforward", "proxy/x"].map((
      it,
    ) => ["GET", `/api/v1/namespaces/default/pods/p/${it}`]),
    ["POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {}],
    ["GET", "/apis/autoscaling/v1/namespaces/default/horizontalpodautoscalers/h"],
    ["GET", "/api/v1/watch/pods"],
    ["GET", "/metrics"],
    ["POST", MAPS, "k8s", "application/cbor"],
    ["GET", MAPS, undefined, undefined, { accept: "application/yaml" }],
  ];
  for (const request of requests) {
    const { status, body } = await send(...request);
    assertEquals(status, 501, request[1]);
    assert(body.message.startsWith("The fake cluster does not model "));
  }
});

Deno.test("an Event is one object in both of its groups", async () => {
  const { kube } = start();
  await kube.api(Event).create({
    metadata: { name: "e" },
    involvedObject: { name: "p" },
    message: "hi",
  });
  const { items } = await kube.api(EventsV1Event).list({ fieldSelector: "regarding.name=p" });
  assertEquals(items.map(({ note, message }) => [note, message]), [["hi", undefined]]);
  await kube.api(EventsV1Event).delete("e");
  assertEquals(await kube.api(Event).find("e"), undefined);
});
