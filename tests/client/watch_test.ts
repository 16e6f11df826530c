import { assert, assertEquals, assertRejects, assertStrictEquals } from "@std/assert";
import { ApiError, ResponseError, WaitTimeoutError } from "../../mod.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { clockTest } from "../support/clock.ts";
import {
  configMap,
  failure,
  failureStatus,
  hang,
  json,
  listOf,
  lost,
  mock,
} from "../support/mock.ts";

const at = (version, name, more) => configMap(name, { resourceVersion: `${version}`, ...more });
const line = (type, object) => `${JSON.stringify({ type, object })}\n`;
const bytes = (text) => new TextEncoder().encode(text);
const EXPIRED = line("ERROR", failureStatus(410, "Expired"));

/** An answer of these chunks, which then closes, breaks or stays open. */
function stream(chunks, end = "close", seen = {}) {
  const rest = [...chunks].reverse();
  seen.pulls = 0;
  const source = {
    pull(controller) {
      seen.pulls++;
      const chunk = rest.pop();
      if (chunk) controller.enqueue(typeof chunk === "string" ? bytes(chunk) : chunk);
      else if (end === "close") controller.close();
      else if (end === "break") controller.error(new TypeError("terminated"));
    },
    cancel: () => void (seen.cancelled = true),
  };
  return new Response(new ReadableStream(source, { highWaterMark: 0 }));
}

async function take(events, count) {
  const taken = [];
  for await (const { type, object } of events) {
    if (taken.push(`${type} ${object.metadata.uid}`) === count) break;
  }
  return taken;
}

clockTest("a closed, broken or silent connection resumes from the last whole event", async () => {
  for (const end of ["close", "break", "open"]) {
    const second = line("ADDED", at(13, "b"));
    const bookmark = line("BOOKMARK", { metadata: { resourceVersion: "12" } });
    const { api, requests } = mock([
      listOf([]),
      stream([line("ADDED", at(11, "a")), bookmark, second.slice(0, 40)], end),
      stream([second]),
    ]);
    assertEquals(await take(api.watch(), 2), ["ADDED uid-a", "ADDED uid-b"]);
    assertEquals(requests.map(({ query }) => query.resourceVersion), [undefined, "10", "12"]);
    assertEquals(requests[1].query.allowWatchBookmarks, "true");
  }
});

clockTest("after a 410 it yields what changed meanwhile, deletions included", async () => {
  const causes = [{ reason: "ResourceVersionTooLarge" }];
  const behind = line("ERROR", failureStatus(504, "Timeout", { details: { causes } }));
  for (const gap of [stream([EXPIRED]), failure(410, "Gone"), stream([behind])]) {
    const { api } = mock([
      listOf([at(1, "same"), at(1, "gone"), at(1, "changed"), at(1, "reborn")]),
      gap,
      listOf([at(1, "same"), at(20, "changed"), at(21, "reborn", { uid: "new" }), at(22, "born")]),
    ]);
    assertEquals((await take(api.watch(), 9)).slice(4), [
      "DELETED uid-gone",
      "DELETED uid-reborn",
      "MODIFIED uid-changed",
      "ADDED new",
      "ADDED uid-born",
    ]);
  }
});

clockTest("a deletion is found even if the caller has changed the object", async () => {
  const events = mock([listOf([at(1, "a")]), stream([EXPIRED]), listOf([])]).api.watch();
  (await events.next()).value.object.metadata.namespace = "copy";
  assertEquals(await take(events, 1), ["DELETED uid-a"]);
});

clockTest("what a callback throws ends the watch, even if it looks like an outage", async () => {
  const error = await assertRejects(() => mock([failure(500, "No")]).api.delete("a"));
  const events = mock([listOf([])]).api.watch({ onSync: () => Promise.reject(error) });
  assertStrictEquals(await assertRejects(() => events.next()), error);
});

clockTest("a list that is cut short, or a token that is out of reach, is retried", async () => {
  let asked = 0;
  const token = () => ++asked === 3 ? Promise.reject(new Error("down")) : "token";
  const answers = [new Response('{"kind":'), listOf([]), stream([line("ADDED", at(11, "a"))])];
  assertEquals(await take(mock(answers, { token }).api.watch(), 1), ["ADDED uid-a"]);
  assertEquals(asked, 4);
});

clockTest("attempts are counted up through slow failures of both lists and watches", async () => {
  const answers = [lost, hang, listOf([]), hang, hang, stream([line("ADDED", at(11, "a"))])];
  const attempts = [];
  await take(mock(answers).api.watch({ onRetry: (_, { attempt }) => attempts.push(attempt) }), 1);
  assertEquals(attempts, [1, 2, 3, 4]);
});

clockTest("a 410 is thrown where the caller gave the version", async () => {
  const events = mock([stream([EXPIRED])]).api.watch({ resourceVersion: "5" });
  assertEquals((await assertRejects(() => events.next(), ApiError)).code, 410);
});

clockTest("an event that is cut inside a four-byte character is intact", async () => {
  const object = { ...at(11, "a"), data: { text: "a😀é" } };
  const chunks = [...bytes(line("ADDED", object))].map((byte) => Uint8Array.of(byte));
  const events = mock([listOf([]), stream(chunks)]).api.watch();
  assertEquals((await events.next()).value.object, object);
  await events.return();
});

clockTest(
  "a server that ends every watch at once meets backoff, which onRetry observes",
  async () => {
    const bookmark = line("BOOKMARK", { metadata: { resourceVersion: "12" } });
    for (const chunks of [[], [bookmark]]) {
      const ended = Array.from({ length: 8 }, () => stream(chunks));
      const { api } = mock([listOf([]), ...ended, stream([line("ADDED", at(13, "a"))])]);
      const [start, retries] = [Date.now(), []];
      await take(api.watch({ onRetry: (_, { attempt }) => retries.push(attempt) }), 1);
      assertEquals(retries, [1, 2, 3, 4, 5, 6, 7, 8]);
      assert(Date.now() - start > 15_000);
    }
  },
);

clockTest("a watch rides out a restart and a rotated token", async () => {
  const trouble = [
    failure(401, "Unauthorized"),
    lost,
    hang,
    failure(503, "No"),
    failure(403, "Forbidden"),
  ];
  const { api } = mock([listOf([]), ...trouble, stream([line("ADDED", at(11, "a"))])]);
  const codes = [];
  await take(api.watch({ onRetry: (error) => codes.push(error.code ?? error.name) }), 1);
  assertEquals(codes, [401, "NetworkError", "NetworkError", 503, 403]);
});

clockTest("a refusal is thrown, and never retried for ever", async () => {
  for (const code of [400, 401, 403, 404]) {
    for (const before of [[], [listOf([])], [listOf([]), lost]]) {
      const { api, requests } = mock([...before, ...Array(20).fill(() => failure(code, "No"))]);
      assertEquals((await assertRejects(() => api.watch().next(), ApiError)).code, code);
      assert(requests.length <= before.length + 5);
    }
  }
});

clockTest("a line that is no event, or is past 16 MiB, is thrown", async () => {
  for (
    const [chunks, cause] of [
      [["<html>\n"], "not a watch event"],
      [["null\n"], "not a watch event"],
      [[line("ADDED", { ...at(1, "a"), kind: "Secret" })], "Secret"],
      [Array(17).fill(new Uint8Array(2 ** 20).fill(32)), "16 MiB"],
    ]
  ) {
    const { api } = mock([listOf([]), stream(chunks, "open")]);
    await assertRejects(() => api.watch().next(), ResponseError, cause);
  }
});

clockTest("a slow consumer slows the reading, and break closes the connection", async () => {
  const seen = {};
  const lines = Array.from(
    { length: 100 },
    (_, index) => line("ADDED", at(11 + index, `n${index}`)),
  );
  const { api, requests } = mock([listOf([]), stream(lines, "open", seen)]);
  let count = 0;
  for await (const _ of api.watch()) {
    await new Promise((resolve) => setTimeout(resolve, 3_600_000));
    assertEquals(seen.pulls, ++count);
    if (count === 3) break;
  }
  assertEquals([seen.cancelled, requests.length], [true, 2]);
});

clockTest(
  "an abort ends a watch before the first byte, between events and in a pause",
  async () => {
    const reason = new Error("enough");
    const two = line("ADDED", at(11, "a")) + line("ADDED", at(12, "b"));
    for (
      const answers of [[hang], [listOf([]), hang], [listOf([]), stream([], "open")], [
        listOf([]),
        lost,
      ]]
    ) {
      const controller = new AbortController();
      setTimeout(() => controller.abort(reason), 50);
      const events = mock(answers).api.watch({ signal: controller.signal });
      assertStrictEquals(await assertRejects(() => events.next()), reason);
    }
    const [controller, seen] = [new AbortController(), {}];
    const events = mock([listOf([]), stream([two], "open", seen)]).api.watch({
      signal: controller.signal,
    });
    await events.next();
    controller.abort(reason);
    assert(seen.cancelled);
    assertStrictEquals(await assertRejects(() => events.next()), reason);
  },
);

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

clockTest("a wait times out even if its test never answers", async () => {
  const { api } = mock([listOf([at(1, "a")])]);
  await assertRejects(() => api.waitUntil("a", hang, { timeoutMs: 200 }), WaitTimeoutError);
});
