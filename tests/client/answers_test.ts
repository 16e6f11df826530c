import { assert, assertEquals, assertFalse, assertRejects } from "@std/assert";
import { ApiError, isNotFound, NetworkError, ResponseError } from "../../mod.ts";
import {
  configMap,
  failure,
  failureStatus,
  hang,
  json,
  listOf,
  mock,
  success,
  TOKEN,
} from "../support/mock.ts";

const MARKED = { deletionTimestamp: "2026-01-01T00:00:00Z" };

Deno.test("each form of answer to a DELETE gives its state", async () => {
  for (
    const [answer, kind, state] of [
      [json(success()), "Status", "gone"],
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
