// evict, with answers that no server gives on demand.
import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import {
  ApiError,
  isConflict,
  isNotFound,
  NetworkError,
  ResponseError,
  WaitTimeoutError,
} from "../../mod.ts";
import { Pod } from "../../src/kinds/mod.ts";
import { evict } from "../../src/pods/mod.ts";
import { livePods, protect, runPod } from "../conformance/pods/eviction_helpers.ts";
import { clockTest } from "../support/clock.ts";
import { failure, json, lost, success } from "../support/mock.ts";
import { scene } from "./scene.ts";

const EVICT = "POST a/eviction";
const NOW = { gracePeriodSeconds: 0 };
const busy = () => failure(503, "ServiceUnavailable", {}, { "retry-after": "1" });
const forbidden = () => failure(403, "Forbidden");
const doneButLost = (forward) => forward().then(lost);

async function withPod(options) {
  const context = await scene(options);
  return { ...context, pod: await runPod(context, "a") };
}

clockTest("a misspelt pod is not found, also after a 503 that asked for a retry", async () => {
  const { kube, once, count } = await scene();
  once(EVICT, busy);
  const error = await assertRejects(() => evict(kube, "a"), ApiError, 'Pod "');
  assertEquals([isNotFound(error), error.response.status, count(EVICT)], [true, 404, 2]);
  once(EVICT, busy);
  assertEquals((await evict(kube, "a", { ignoreNotFound: true })).state, "absent");
});

clockTest(
  "an eviction whose answer is lost is repeated only by uid, and then is gone",
  async () => {
    const { kube, pod, once, count } = await withPod();
    once(EVICT, lost);
    const { message } = await assertRejects(() => evict(kube, "a"), NetworkError);
    assertMatch(message, /^POST Pod ".*\/a" \(eviction\).*may have taken effect/);
    assertEquals(count(EVICT), 1);
    once(EVICT, doneButLost);
    const { state, uid } = await evict(kube, pod, NOW);
    assertEquals([state, uid], ["gone", pod.metadata.uid]);
  },
);

clockTest(
  "after a lost answer, a successor means gone and any other refusal is thrown",
  async () => {
    const context = await withPod();
    const { kube, pod, once } = context;
    once(EVICT, lost, () => failure(409, "Conflict"));
    await assertRejects(() => evict(kube, pod, { ignoreNotFound: true }), ApiError, "409");
    once(EVICT, (forward) => forward().then(() => runPod(context, "a")).then(lost));
    assertEquals([(await evict(kube, pod, NOW)).state, await livePods(context)], ["gone", ["a"]]);
  },
);

clockTest("a dry run is repeated after a lost answer, and never says gone", async () => {
  const { kube, once } = await scene();
  once(EVICT, lost);
  assert(isNotFound(await assertRejects(() => evict(kube, "a", { dryRun: true }))));
});

clockTest("each option is in the request, a dry run in both the query and the body", async () => {
  const { kube, pod, always } = await withPod();
  const sent = [];
  always(EVICT, (_, { url, body }) => {
    sent.push([new URL(url).search, JSON.parse(body).deleteOptions]);
    return json(success(), 201);
  });
  await evict(kube, pod, { dryRun: true, gracePeriodSeconds: 0 });
  await evict(kube, "a");
  const preconditions = { uid: pod.metadata.uid };
  assertEquals(sent, [["?dryRun=All", { ...NOW, dryRun: ["All"], preconditions }], ["", {}]]);
});

clockTest("a 404 that is not about the pod is never absent or gone", async () => {
  const { kube, pod, ns, always } = await withPod();
  const about = (kind, name) => () => failure(404, "NotFound", { details: { kind, name } });
  for (
    const answer of [
      () => new Response("<h1>Not Found</h1>", { status: 404 }),
      about("poddisruptionbudgets", "a"),
      about("pods", "b"),
      about("pods", ns),
      about("namespaces", "a"),
      () => failure(403, "Forbidden", { details: { kind: "pods", name: "a" } }),
    ]
  ) {
    always(EVICT, answer);
    for (const options of [{ ignoreNotFound: true }, { ignoreNotFound: true, wait: true }]) {
      assert(!isNotFound(await assertRejects(() => evict(kube, pod, options), ApiError)));
    }
  }
});

clockTest("a look that fails proves nothing", async () => {
  const { kube, pod, always, count } = await withPod();
  for (const answer of [forbidden, () => new Response("no such page", { status: 404 })]) {
    always("GET a", answer);
    const options = { ignoreNotFound: true, wait: true };
    await assertRejects(() => evict(kube, pod, options), ApiError);
    assertEquals((await evict(kube, pod, { ignoreNotFound: true })).state, "accepted");
  }
  assertEquals(count(EVICT), 2);
});

clockTest(
  "a pod that is missing or replaced is not asked for, which spares the budget",
  async () => {
    const context = await withPod();
    const { kube, pod, api, count } = context;
    await api(Pod).delete("a", NOW);
    for (const isExpected of [isNotFound, isConflict]) {
      for (const wait of [false, true]) {
        assert(isExpected(await assertRejects(() => evict(kube, pod, { wait }))));
        const { state, uid } = await evict(kube, pod, { wait, ignoreNotFound: true });
        assertEquals([state, uid], ["absent", pod.metadata.uid]);
      }
      if (isExpected === isNotFound) await runPod(context, "a");
    }
    assertEquals(count(EVICT), 0);
  },
);

clockTest("an eviction by name is one request, whose answer and warnings are kept", async () => {
  const { kube, once, requests } = await withPod({ onWarning() {} });
  const status = success({ code: 201, extra: 1 });
  once(EVICT, () => json(status, 201, { warning: '299 - "careful"', "audit-id": "7" }));
  const { data, warnings, response, dryRun } = await evict(kube, "a");
  assertEquals([data, warnings, response.headers.get("audit-id")], [status, ["careful"], "7"]);
  assertEquals([requests, dryRun], [[EVICT], false]);
});

clockTest("an answer that is no valid Status, or is a failure, is an error", async () => {
  const { kube, once } = await withPod();
  once(EVICT, () => json(success({ details: "none" }), 201));
  const invalid = await assertRejects(() => evict(kube, "a"), ResponseError, "details");
  assertMatch(invalid.message, /Pod ".*\/a" \(eviction\)/);
  once(EVICT, () => json(success({ details: "none" }), 201));
  const dry = await assertRejects(() => evict(kube, "a", { dryRun: true }), ResponseError);
  assertEquals([invalid.accepted, dry.accepted], [true, false]);
  once(EVICT, () => new Response("<h1>Sign in</h1>"));
  await assertRejects(() => evict(kube, "a"), ResponseError, "not JSON");
  once(EVICT, () => json(success({ status: "Failure", code: 403, message: "no" }), 201));
  await assertRejects(() => evict(kube, "a"), ApiError, "403");
  once(EVICT, () => new Response(null, { status: 204 }));
  assertEquals((await evict(kube, "a")).state, "accepted");
});

clockTest("an old server is asked for policy/v1 once, and no other 400 is repeated", async () => {
  const { kube, always, once } = await withPod();
  const versions = [];
  const message = 'Eviction in version "v1" cannot be handled as a Eviction';
  const tooNew = () => failure(400, "BadRequest", { message });
  once(EVICT, () => failure(400, "BadRequest"), () => failure(422, "Invalid", { message }));
  for (const code of ["400", "422"]) await assertRejects(() => evict(kube, "a"), ApiError, code);
  always(EVICT, (_, { body }) => {
    versions.push(JSON.parse(body).apiVersion);
    return versions.at(-1) === "policy/v1" ? tooNew() : json(success(), 201);
  });
  await evict(kube, "a");
  await evict(kube, "a");
  assertEquals(versions, ["policy/v1", "policy/v1beta1", "policy/v1beta1"]);
  once(EVICT, tooNew);
  await assertRejects(() => evict(kube, "a"), ApiError, "cannot be handled");
});

clockTest("a wait lasts five minutes or as long as it is told, over all its steps", async () => {
  const context = await withPod();
  const allow = await protect(context, "a", "quorum");
  async function timed(wait, message) {
    const start = performance.now();
    const error = await assertRejects(() => evict(context.kube, "a", { wait }), WaitTimeoutError);
    assertMatch(error.message, message);
    assertEquals(error.last.metadata.name, "a");
    return Math.round(performance.now() - start);
  }
  assertEquals(await timed(true, /^Waited 300000 ms for Pod .*quorum/), 300_000);
  assert(context.count(EVICT) > 60 && context.count(EVICT) < 130, "every 2.5 to 5 seconds");
  setTimeout(allow, 10_000);
  assertEquals(await timed({ timeoutMs: 20_000 }, /^Waited 20000 ms .*grace period/), 20_000);
});

clockTest("a wait gives the eviction's answer, if the pod did not go by itself", async () => {
  const context = await withPod();
  const { kube, api, once } = context;
  const accepted = await evict(kube, "a", { ...NOW, wait: true });
  await runPod(context, "a");
  once(EVICT, (forward) => api(Pod).delete("a", NOW).then(forward));
  const overtaken = await evict(kube, "a", { wait: true });
  const seen = [accepted, overtaken].map(({ state, response }) => `${state} ${response.status}`);
  assertEquals(seen, ["gone 201", "gone 200"]);
});
