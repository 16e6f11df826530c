import { assert, assertEquals, assertFalse, assertRejects } from "@std/assert";
import * as z from "zod/mini";
import { ApiError, defineResource, isNotFound, NetworkError, ResponseError } from "../../mod.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import {
  configMap,
  failure,
  failureStatus,
  hang,
  json,
  listOf,
  mock,
  removed,
  success,
  TOKEN,
} from "../support/mock.ts";

const MARKED = { deletionTimestamp: "2026-01-01T00:00:00Z" };

Deno.test("each form of answer to a DELETE gives its state", async () => {
  for (
    const [answer, kind, state] of [
      [json(removed()), "Status", "gone"],
      [json(success(), 202), "Status", "accepted"],
      [new Response(null, { status: 204 }), "Status", "accepted"],
      [new Response(" \n"), "Status", "accepted"],
      [json(configMap(), 202), "Status", "accepted"],
      [json(configMap("a", { deletionTimestamp: null, finalizers: null })), "ConfigMap", "gone"],
      [json(configMap("a", { ...MARKED, deletionGracePeriodSeconds: 0 })), "ConfigMap", "gone"],
      [
        json(configMap("a", { ...MARKED, deletionGracePeriodSeconds: 5 })),
        "ConfigMap",
        "terminating",
      ],
      [json(configMap("a", { ...MARKED, finalizers: ["a/b"] }), 202), "ConfigMap", "terminating"],
    ]
  ) {
    const result = await mock([answer]).api.delete("a");
    assertEquals([result.data.kind, result.state, result.response.status], [
      kind,
      state,
      answer.status,
    ]);
  }
});

Deno.test("a 2xx that is not what was promised says that the delete was accepted", async () => {
  for (
    const [answer, cause] of [
      [new Response("<html>Please sign in</html>"), "is not JSON: <html>Please sign in"],
      [new Response('{"kind":"ConfigM'), "cut short"],
      [json({ ...configMap(), kind: "Secret" }), 'kind: expected "ConfigMap", got "Secret"'],
      [json({ ...configMap(), apiVersion: "a.io/v1" }), 'apiVersion: expected "v1"'],
      [json(configMap("b")), "another object"],
      [json(configMap("a", { uid: 5 })), "metadata.uid: expected string, got number"],
      [json(configMap("a", { finalizers: "a" })), "metadata.finalizers: expected a list"],
      [json(success({ status: "Maybe" })), "status: expected Success or Failure"],
      [json(null), "expected object, got null"],
      [json([]), "expected object"],
      [listOf([]), "ConfigMapList"],
    ]
  ) {
    const error = await assertRejects(() => mock([answer]).api.delete("a"), ResponseError, cause);
    assert(error.message.startsWith('DELETE ConfigMap "default/a": the delete was accepted'));
    assert(error.accepted);
  }
});

Deno.test("a wrong answer to a read or a dry run does not claim that anything took effect", async () => {
  for (
    const [call, answer, cause] of [
      [(api) => api.get("a"), new Response(""), "is empty"],
      [(api) => api.get("a"), json(success()), '"Status"'],
      [(api) => api.list(), json(configMap()), "ConfigMapList"],
      [(api) => api.list(), listOf([{ metadata: {} }]), "items.0.metadata.name"],
      [(api) => api.list(), listOf([null]), "items"],
      [
        (api) => api.list(),
        json({ apiVersion: "v1", kind: "SecretList", items: [{ metadata: { name: "a" } }] }),
        "Secret",
      ],
      [(api) => api.list(), listOf([{ ...configMap(), kind: "Secret" }]), "Secret"],
      [(api) => api.delete("a", { dryRun: true }), new Response("OK"), "not JSON"],
    ]
  ) {
    assertFalse(
      (await assertRejects(() => call(mock([answer]).api), ResponseError, cause)).accepted,
    );
  }
});

Deno.test("every form of refusal is an ApiError with the code and the cause", async () => {
  const location = `https://user:pw@login.test/start?token=${TOKEN}`;
  for (
    const [answer, code, cause] of [
      [
        new Response(`<html>\n<h1>Bad Gateway${"!".repeat(9000)}`, { status: 502 }),
        502,
        "<h1>Bad Gateway",
      ],
      [new Response("Unauthorized\n", { status: 401 }), 401, "Unauthorized"],
      [new Response(null, { status: 403 }), 403, "Forbidden"],
      [json({ error: "blocked" }, 400), 400, "blocked"],
      [json(failureStatus(403, "Forbidden")), 403, "Forbidden"],
      [json(success({ status: "Failure", message: "broken" })), 500, "broken"],
      [json(success({ status: undefined, code: 504 })), 504, "may have taken effect"],
      [
        new Response(null, { status: 307, headers: { location } }),
        307,
        "followed: https://login.test/start",
      ],
    ]
  ) {
    const { api, requests } = mock([answer]);
    const error = await assertRejects(
      () => api.delete("a"),
      ApiError,
      cause,
    );
    assertEquals([error.code, error.status.kind, error.method], [code, "Status", "DELETE"]);
    assertEquals([error.url, requests[0].redirect, requests.length], [
      requests[0].url,
      "manual",
      1,
    ]);
    assert(error.message.startsWith('DELETE ConfigMap "default/a"') && error.message.length < 400);
  }
});

Deno.test("only a 404 that names the addressed object is a NotFound", async () => {
  for (
    const [details, expected] of [
      [{ name: "a", kind: "configmaps" }, true],
      [{ name: "a" }, true],
      [{ name: "a", kind: "namespaces" }, false],
      [{ name: "default/a", kind: "pods" }, true],
      [{ name: "a", kind: "backers" }, true],
      [{ name: "other/a", kind: "configmaps" }, false],
      [{ name: "b", kind: "configmaps" }, false],
      [{}, false],
    ]
  ) {
    const { api } = mock([failure(404, "NotFound", { details })]);
    assertEquals(isNotFound(await assertRejects(() => api.get("a"))), expected);
  }
});

Deno.test("a 409 from a webhook is not taken for a missing object", async () => {
  const { api } = mock([failure(409, "Conflict", { message: "denied" }), json(configMap())]);
  await assertRejects(() => api.delete(configMap(), { ignoreNotFound: true }), ApiError, "denied");
});

Deno.test("null lists and unknown fields and values are accepted", async () => {
  assertEquals((await mock([listOf(null)]).api.list()).items, []);
  const object = { ...configMap("a", { creationTimestamp: null }), phase: "New", data: null };
  assertEquals(await mock([json(object)]).api.get("a"), object);
});

Deno.test("a character that is cut between two chunks of an answer is intact", async () => {
  const object = { ...configMap(), data: { text: "a😀é" } };
  const chunks = [...new TextEncoder().encode(JSON.stringify(object))].map((b) => Uint8Array.of(b));
  assertEquals(await mock([new Response(ReadableStream.from(chunks))]).api.get("a"), object);
});

Deno.test("a list whose snapshot expires between pages is read again, whole", async () => {
  const { api, requests } = mock([
    listOf([configMap("old")], { continue: "next" }),
    failure(410, "Expired"),
    listOf([configMap("a"), configMap("b")]),
  ]);
  assertEquals((await api.list()).items, [configMap("a"), configMap("b")]);
  assertEquals(requests[2].query, {});
});

Deno.test("a body past maxResponseBytes is refused, and no more of it is read", async () => {
  let cancelled = false;
  const endless = new ReadableStream({
    pull: (controller) => controller.enqueue(new Uint8Array(400)),
    cancel: () => void (cancelled = true),
  });
  const declared = json(configMap("a".repeat(2000)), 200, { "content-length": "4000" });
  for (const answer of [new Response(endless), declared]) {
    const { api } = mock([answer], { maxResponseBytes: 1000 });
    await assertRejects(() => api.get("a"), ResponseError, "maxResponseBytes");
  }
  assert(cancelled);
});

Deno.test("a hang before the headers or in the body times out, and closes the request", async () => {
  for (const answer of [hang, new Response(new ReadableStream())]) {
    const { api, requests } = mock([answer], { timeoutMs: 20 });
    const cause = "timed out after 20 ms. It may have taken effect";
    await assertRejects(() => api.delete("a"), NetworkError, cause);
    assert(requests[0].signal.aborted);
  }
});

Deno.test("no error or logged client shows the token, or a Secret's data", async () => {
  const secret = { ...configMap(), kind: "Secret", data: { password: TOKEN } };
  for (
    const answer of [
      new Response(`You sent Authorization: Bearer ${TOKEN}`, { status: 400 }),
      new Response(`You sent Authorization: Bearer ${TOKEN}`),
      failure(401, "Unauthorized", { message: `bad token ${TOKEN}` }),
      json(failureStatus(401, "Unauthorized", { message: `bad token ${TOKEN}` })),
      json(secret),
    ]
  ) {
    const { api, kube } = mock([answer]);
    const error = await assertRejects(() => api.get("a"));
    const logged = Deno.inspect([error, api, kube], { depth: 9 }) +
      JSON.stringify([error, api, kube]);
    assertFalse(logged.includes(TOKEN), logged);
  }
});

Deno.test("a missing object that a Namespace backs is a NotFound", async () => {
  const project = { apiVersion: "project.openshift.io/v1", kind: "Project", plural: "projects" };
  const { kube } = mock([failure(404, "NotFound", { details: { name: "a", kind: "namespaces" } })]);
  assertEquals(await kube.api({ ...project, namespaced: false }).find("a"), undefined);
});

Deno.test("an object that is nested very deeply is read, or goes to onInvalid", async () => {
  const deep = `${'{"a":'.repeat(20_000)}12345678901234567890${"}".repeat(20_000)}`;
  const answer = async () =>
    new Response(
      (await listOf([{ ...configMap(), spec: "deep" }, configMap("b")]).text()).replace(
        '"deep"',
        deep,
      ),
    );
  let { spec } = (await mock([answer]).api.list()).items[0];
  while (spec.a) spec = spec.a;
  assertEquals(spec, 12345678901234567890n);

  const invalid = [];
  const checked = mock([answer]).kube.api(defineResource({ ...ConfigMap, schema: z.object({}) }));
  const { items } = await checked.list({
    onInvalid: (_, object) => invalid.push(object.metadata.name),
  });
  assertEquals([invalid, items], [["a"], [configMap("b")]]);
});

Deno.test("a list that repeats a continue token is an error, however it is read", async () => {
  for (
    const read of [
      (api) => api.list(),
      (api) => Array.fromAsync(api.iterate()),
      (api) => api.watch().next(),
    ]
  ) {
    const { api } = mock(["x", "y", "x"].map((token) => listOf([], { continue: token })));
    await assertRejects(() => read(api), ResponseError, "repeats its continue token");
  }
});

Deno.test("a page that is too large is asked for again, smaller", async () => {
  const page = ({ query }) => listOf(Array(Number(query.limit)).fill(configMap()));
  const { api, requests } = mock(Array(9).fill(page), { maxResponseBytes: 2000 });
  assertEquals((await api.list({ pageSize: 128 })).items.length, 8);
  assertEquals(requests.map(({ query }) => query.limit), ["128", "32", "8"]);
});

Deno.test("iterate goes on after an expiry only if it is told to", async () => {
  const answers = () => [
    listOf([configMap("a")], { continue: "old" }),
    failure(410, "Expired", { metadata: { continue: "new" } }),
    listOf([configMap("b")]),
  ];
  await assertRejects(() => Array.fromAsync(mock(answers()).api.iterate()), ApiError, "410");
  const { api, requests } = mock(answers());
  assertEquals(await Array.fromAsync(api.iterate({ resumeExpired: true })), [
    configMap("a"),
    configMap("b"),
  ]);
  assertEquals(requests[2].query.continue, "new");
});

Deno.test("metadataOnly gives the same from a server that sends whole objects", async () => {
  const whole = { ...configMap(), data: { a: "b" } };
  const { api } = mock([json(whole), listOf([whole])]);
  assertEquals(await api.get("a", { metadataOnly: true }), configMap());
  assertEquals((await api.list({ metadataOnly: true })).items, [configMap()]);
});

Deno.test("the body of a refusal is cut early", async () => {
  for (const [type, most] of [["text/html", 2 ** 17], ["application/json", 2 ** 23]]) {
    let read = 0;
    const chunk = new Uint8Array(2 ** 14).fill(65);
    const endless = new ReadableStream({ pull: (c) => (read += chunk.length, c.enqueue(chunk)) });
    const page = new Response(endless, { status: 502, headers: { "content-type": type } });
    await assertRejects(() => mock([page], { retries: 0 }).api.get("a"), ApiError, "502: AAAA");
    assert(read <= most, `${read} bytes`);
  }
});
