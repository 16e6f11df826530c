import { assert, assertEquals, assertRejects, assertStrictEquals } from "@std/assert";
import { createServer } from "node:net";
import { ApiError, createClient, isNotFound, NetworkError } from "../../mod.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { clockTest } from "../support/clock.ts";
import {
  configMap,
  failure,
  hang,
  json,
  lost,
  mock,
  notFound,
  unreachable,
} from "../support/mock.ts";

const tooMany = (seconds) =>
  failure(429, "TooManyRequests", {}, seconds && { "retry-after": seconds });

const SAFE = [
  (api) => api.get("a"),
  (api) => api.delete(configMap()),
  (api) => api.delete("a", { preconditions: { uid: "uid-a" } }),
  (api) => api.delete("a", { dryRun: true }),
];
const UNSAFE = [
  (api) => api.create(configMap()),
  (api) => api.delete("a"),
  (api) => api.delete("a", { preconditions: { resourceVersion: "1" } }),
  (api) => api.replace(configMap()),
  (api) => api.patch("a", {}),
  (api) => api.apply(configMap(), { fieldManager: "test" }),
];

clockTest(
  "after an answer that leaves the outcome open, only safe requests are repeated",
  async () => {
    const open = [500, 502, 503, 504].map((code) => () => failure(code, "Trouble"));
    for (
      const first of [
        lost,
        hang,
        ...open,
        () => failure(503, "No", {}, { "retry-after": "-1" }),
        ...[500, 502, 504].map((code) => () => failure(code, "No", {}, { "retry-after": "1" })),
      ]
    ) {
      for (const call of SAFE) await call(mock([first, json(configMap())]).api);
      for (const call of [...UNSAFE, (api) => api.deleteCollection({ all: true })]) {
        const { api, requests } = mock([first]);
        await assertRejects(() => call(api));
        assertEquals(requests.length, 1, String(call));
      }
    }
  },
);

clockTest("any request is repeated after a 429, no sooner than Retry-After", async () => {
  for (const call of [...SAFE, ...UNSAFE]) {
    const start = Date.now();
    await call(mock([tooMany("1"), json(configMap())]).api);
    assert(Date.now() - start >= 1000 && Date.now() - start <= 1200);
  }
  const start = Date.now();
  await mock([tooMany(new Date(start + 9000).toUTCString()), json(configMap())]).api.get("a");
  assert(Date.now() - start >= 8000);
});

clockTest("pauses grow and have jitter, and the retries run out", async () => {
  const times = [];
  const { api } = mock(Array(9).fill(() => (times.push(Date.now()), lost())), { retries: 5 });
  await assertRejects(() => api.get("a"), NetworkError, "connection reset");
  const pauses = times.slice(1).map((time, index) => time - times[index]);
  assertEquals(pauses.length, 5);
  assert(pauses.every((pause, index) => pause >= 100 * 2 ** index && pause <= 200 * 2 ** index));
  assert(new Set(pauses.map((pause, index) => pause / 2 ** index)).size > 1);
});

clockTest("a refusal that a retry would not change is thrown at once", async () => {
  const budget = failure(429, "TooManyRequests", {
    details: { causes: [{ reason: "DisruptionBudget" }] },
  });
  for (const answer of [failure(403, "Forbidden"), failure(501, "No"), tooMany("3600"), budget]) {
    const { api, requests } = mock([answer]);
    await assertRejects(() => api.get("a"), ApiError);
    assertEquals(requests.length, 1);
  }
});

clockTest("a 404 means gone only after an attempt that may have deleted", async () => {
  assertEquals((await mock([lost, notFound()]).api.delete(configMap())).state, "gone");
  assert(
    isNotFound(await assertRejects(() => mock([tooMany(), notFound()]).api.delete(configMap()))),
  );
  const dry = mock([lost, notFound()]).api.delete(configMap(), {
    dryRun: true,
    ignoreNotFound: true,
  });
  assertEquals((await dry).state, "absent");
  const proxied = mock([lost, new Response("404 page not found", { status: 404 })]);
  await assertRejects(() => proxied.api.delete(configMap()), ApiError);
});

clockTest("the token function is asked before each attempt", async () => {
  let count = 0;
  const token = () => Promise.resolve(`token-${++count}\n`);
  const { api, requests } = mock([tooMany(), json(configMap())], { token });
  await api.get("a");
  assertEquals(requests.map(({ headers }) => headers.authorization), [
    "Bearer token-1",
    "Bearer token-2",
  ]);
});

clockTest("an abort rejects with its reason: before, during and between attempts", async () => {
  const reason = new Error("enough");
  for (
    const [delayMs, answer, sent] of [[undefined, hang, 0], [50, hang, 1], [50, tooMany("5"), 1]]
  ) {
    const controller = new AbortController();
    if (delayMs) setTimeout(() => controller.abort(reason), delayMs);
    else controller.abort(reason);
    const { api, requests } = mock([answer]);
    assertStrictEquals(
      await assertRejects(() => api.get("a", { signal: controller.signal })),
      reason,
    );
    assertEquals(requests.length, sent);
  }
});

clockTest("a timeout of Infinity does not fire at once", async () => {
  const slow = () => new Promise((resolve) => setTimeout(() => resolve(json(configMap())), 1e8));
  assertEquals(await mock([slow], { timeoutMs: Infinity }).api.get("a"), configMap());
});

clockTest("a request that was never sent says so, and any such is repeated", async () => {
  for (const code of ["ECONNREFUSED", "EMFILE", "ENOTFOUND", "DEPTH_ZERO_SELF_SIGNED_CERT"]) {
    for (const call of UNSAFE) await call(mock([unreachable(code), json(configMap())]).api);
    const { api } = mock(Array(4).fill(unreachable(code)));
    const error = await assertRejects(() => api.delete("a"), NetworkError, "Nothing was sent");
    assert(error.unsent && !error.message.includes("may have"));
  }
  const reset = mock([unreachable("ECONNRESET")]).api.delete("a");
  assertEquals((await assertRejects(() => reset, NetworkError, "may have taken")).unsent, false);
});

clockTest(
  "a last attempt that did nothing does not hide an earlier one that may have",
  async () => {
    for (const last of [unreachable(), () => tooMany("1"), () => tooMany()]) {
      const { api } = mock([lost, last], { retries: 1 });
      const error = await assertRejects(
        () => api.delete(configMap()),
        NetworkError,
        "may have taken",
      );
      assertEquals(error.unsent, false);
    }
  },
);

clockTest("a 404 after attempts that did nothing is a NotFound", async () => {
  for (const first of [unreachable(), failure(503, "Busy", {}, { "retry-after": "1" })]) {
    assert(
      isNotFound(await assertRejects(() => mock([first, notFound()]).api.delete(configMap()))),
    );
  }
});

Deno.test("this runtime's own fetch is understood when it cannot connect", async () => {
  const listener = createServer();
  await new Promise((resolve) => listener.listen(0, "127.0.0.1", resolve));
  const server = `http://127.0.0.1:${listener.address().port}`;
  await new Promise((resolve) => listener.close(resolve));
  const maps = createClient({ server, retries: 0 }).api(ConfigMap);
  await assertRejects(() => maps.delete("a"), NetworkError, "Nothing was sent");
});
