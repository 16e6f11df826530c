// The pods entry on clients that createClient did not make.
import { assertEquals, assertRejects } from "@std/assert";
import { ApiError, createClient, UsageError } from "../../mod.ts";
import { drain, evict, exec, logs, logsBySelector, portForward } from "../../src/pods/mod.ts";
import { livePods, runPod } from "../conformance/pods/eviction_helpers.ts";
import { clockTest } from "../support/clock.ts";
import { failure } from "../support/mock.ts";
import { scene } from "./scene.ts";

const NOW = { gracePeriodSeconds: 0 };

/** A client with the required members alone. `around(call)` runs each of its calls. */
function handWritten(inner, around = (call) => call()) {
  const wrapped = (api) =>
    Object.fromEntries(
      Object.entries(api).map(([name, member]) => [
        name,
        typeof member === "function" ? (...args) => around(() => member(...args)) : member,
      ]),
    );
  return {
    server: inner.server,
    namespace: inner.namespace,
    api: (...args) => wrapped(inner.api(...args)),
    request: (path, options) => around(() => inner.request(path, { ...options })),
  };
}

clockTest("a hand-written client can read logs, evict and drain", async () => {
  const context = await scene();
  for (const name of ["a", "b"]) await runPod(context, name);
  context.always("GET a/log", () => new Response("hello\n"));
  const kube = handWritten(context.kube);
  assertEquals(await Array.fromAsync(logs(kube, "a")), ["hello"]);
  assertEquals((await logsBySelector(kube, "name=a").next()).value.line, "hello");
  assertEquals((await evict(kube, "a", { ...NOW, wait: true })).state, "gone");
  assertEquals((await drain(kube, context.ns, NOW)).evicted.length, 1);
  assertEquals(await livePods(context), []);
});

clockTest("no request goes past a wrapper, whichever call it starts to refuse at", async () => {
  for (
    const use of [
      (kube) => Array.fromAsync(logsBySelector(kube, "name")),
      (kube) => evict(kube, "a", { ...NOW, wait: true }),
      (kube, node) => drain(kube, node, NOW),
      (kube, node) => drain(kube, node, { ...NOW, disableEviction: true }),
    ]
  ) {
    for (let allowed = 0, isDone = false; !isDone; allowed++) {
      const context = await scene();
      await runPod(context, "a");
      context.always("GET a/log", () => new Response("hello\n"));
      let [calls, seen] = [0, 0];
      const kube = handWritten(context.kube, async (call) => {
        if (calls++ >= allowed) throw new RangeError("refused");
        const before = context.requests.length;
        return await call().finally(() => seen += context.requests.length - before);
      });
      isDone = await use(kube, context.ns).then(() => true, (error) => {
        assertEquals(error.message, "refused");
        return false;
      });
      assertEquals([seen, isDone], [context.requests.length, calls <= allowed]);
    }
  }
});

Deno.test("exec and portForward go through a wrapper's request, which never sees the command", async () => {
  const [paths, opened] = [[], []];
  const inner = createClient({
    server: "https://127.0.0.1:1",
    webSocket: (url) => (opened.push(url), failure(403, "Forbidden")),
  });
  const kube = {
    ...handWritten(inner),
    request: (path, options) => (paths.push(path), inner.request(path, { ...options })),
  };
  await assertRejects(() => exec(kube, "a", ["hunter2"]), ApiError, 'Pod "default/a" (exec)');
  await assertRejects(() => portForward(kube, "a", 80), ApiError, 'Pod "default/a" (portforward)');
  assertEquals(paths.map((path) => path.includes("hunter2")), [false, false]);
  assertEquals(opened.map((url) => url.includes("hunter2")), [true, false]);
});

Deno.test("a client that drops the upgrade gets an error that says so", async () => {
  const message = "Upgrade request required";
  for (const answer of [() => failure(400, "BadRequest", { message }), () => new Response("hi")]) {
    const inner = createClient({
      server: "https://127.0.0.1:1",
      fetch: async () => await answer(),
    });
    const kube = { ...handWritten(inner), request: (path) => inner.request(path) };
    await assertRejects(() => exec(kube, "a", ["ls"]), UsageError, "(exec) needs a WebSocket");
    await assertRejects(() => portForward(kube, "a", 80), UsageError, "needs a WebSocket");
  }
});

Deno.test("what is no client is refused", async () => {
  for (const call of [evict, drain, (...args) => logs(...args).next()]) {
    await assertRejects(() => call({}, "a"), UsageError, "client");
  }
});
