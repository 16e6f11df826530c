// Many calls at once, to a server that answers 429.
import { assert, assertEquals } from "@std/assert";
import { createClient } from "../../mod.ts";
import { sleep } from "../../src/base/time.ts";
import { ConfigMap, Lease } from "../../src/kinds/mod.ts";
import { clockTest, virtualClock } from "../support/clock.ts";
import { configMap, failure, json, removed } from "../support/mock.ts";

const busy = (headers = { "retry-after": "1" }) =>
  new Response("Too many requests, please try again later.", { status: 429, headers });

/** A client of a server that takes `serviceMs` for each request that `refusal` lets in. */
function served(refusal, { serviceMs = 20, ...options } = {}) {
  const seen = { requests: 0, refused: 0, open: 0, most: 0 };
  async function fetch(url) {
    seen.requests++;
    const name = url.split("/").pop();
    const answer = refusal(seen, name);
    if (answer) seen.refused++;
    else seen.most = Math.max(seen.most, ++seen.open);
    await sleep(answer ? 1 : serviceMs);
    if (!answer) seen.open--;
    const { apiVersion, kind } = Lease;
    return answer || json(name === "lease" ? { ...configMap(), apiVersion, kind } : removed(name));
  }
  const kube = createClient({ server: "https://kube.test", fetch, ...options });
  /** Deletes at once, and gives the errors. */
  async function crowd(count, { prefix = "n", signal } = {}) {
    const remove = (_, index) => kube.api(ConfigMap).delete(prefix + index, { signal });
    const outcomes = await Promise.allSettled(Array.from({ length: count }, remove));
    return outcomes.flatMap(({ reason }) => reason ?? []);
  }
  return { kube, seen, crowd };
}

const seats = (count, headers) => ({ open }) => open >= count && busy(headers);

for (
  const [count, limit, options, headers] of [
    [3000, 50, { serviceMs: 50 }],
    [3000, 50, { serviceMs: 50 }, {}],
    [1000, 50, { serviceMs: 2000 }],
    [1000, 50, { maxConcurrency: Infinity }],
    [300, 1, {}],
    [100, 2, { serviceMs: 1000 }],
    [20, 2, { serviceMs: 1000 }],
    [500, 5, { retries: 1 }],
  ]
) {
  const setting = Object.entries(options).join(" ") + (headers ? ", with no Retry-After" : "");
  clockTest(
    `${count} calls to ${limit} seats all get through, at its pace (${setting})`,
    async () => {
      const { seen, crowd } = served(seats(limit, headers), options);
      assertEquals(await crowd(count), []);
      const seconds = performance.now() / 1000;
      const firstWave = Math.min(count, options.maxConcurrency ?? 64) - limit;
      const probes = count / 25 + seconds;
      assert(seen.refused <= firstWave + probes, `${seen.refused} refusals in ${seconds} s`);
      const ideal = count / limit * (options.serviceMs ?? 20) / 1000;
      assert(seconds < ideal * 1.5 + 3, `${seconds} s, not ${ideal}`);
    },
  );
}

clockTest("calls get through a limit on their rate, and through a spell of refusals", async () => {
  const perSecond = [];
  function overRate() {
    const second = Math.floor(performance.now() / 1000);
    perSecond[second] = (perSecond[second] ?? 0) + 1;
    return perSecond[second] > 30 && busy();
  }
  assertEquals(await served(overRate, { serviceMs: 1 }).crowd(500), []);

  const end = performance.now() + 10_000;
  const { seen, crowd } = served(() => performance.now() < end && busy());
  assertEquals(await crowd(500), []);
  assert(seen.refused <= 64 + 100, `${seen.refused} refusals`);
});

clockTest("where nothing gets through, each call fails after its retries", async () => {
  const { seen, crowd } = served(() => busy());
  assertEquals((await crowd(100)).map(({ code }) => code), Array(100).fill(429));
  assertEquals(seen.requests, 400);
});

clockTest("a call that alone is always refused ends, though the others get through", async () => {
  let tries = 0;
  const { crowd } = served((_, name) => name === "n0" && ++tries && busy());
  const first = crowd(64);
  let isOver = false;
  first.then(() => isOver = true);
  while (!isOver) assertEquals(await crowd(64, { prefix: "other" }), []);
  assertEquals([(await first).length, tries], [1, 14]);
});

clockTest("a few calls that are always refused do not starve the others", async () => {
  const { seen, crowd } = served((_, name) => name.startsWith("n") && busy());
  async function repeat(prefix) {
    while (performance.now() < 10_000) await crowd(1, { prefix });
  }
  await Promise.all([..."nnn", ..."abcdefghij"].map(repeat));
  // Ten at a time, of 20 ms each, would be 5,000.
  assert(seen.requests > 4500, `${seen.requests} requests`);
});

Deno.test("calls that wait in line need no timer, where a test has stubbed fetch", async () => {
  using _frozen = virtualClock();
  const real = globalThis.fetch;
  globalThis.fetch = (url) => Promise.resolve(json(removed(url.split("/").pop())));
  try {
    const maps = createClient({ server: "https://kube.test" }).api(ConfigMap);
    const results = await Promise.all(Array.from({ length: 100 }, () => maps.delete("a")));
    assertEquals(results.at(-1).state, "gone");
  } finally {
    globalThis.fetch = real;
  }
});

clockTest("with retries: 0, no call is sent twice", async () => {
  const { seen, crowd } = served(seats(10), { retries: 0 });
  assertEquals([(await crowd(500)).length, seen.requests], [seen.refused, 500]);
});

clockTest("the client is back at full width within ten seconds", async () => {
  let limit = 1;
  const { seen, crowd } = served((now) => seats(limit)(now));
  await crowd(100);
  limit = Infinity;
  await sleep(10_000);
  await crowd(100);
  assertEquals(seen.most, 64);
});

clockTest("a 429 that is not about the client's load slows no other call", async () => {
  const budget = { details: { causes: [{ reason: "DisruptionBudget" }] } };
  const refusals = [
    [8, () => busy()],
    [100, () => failure(429, "TooManyRequests", budget)],
    [100, () => failure(429, "TooManyRequests", { message: "limit reached on type Server" })],
    [100, () => failure(429, "TooManyRequests", { message: "storage is (re)initializing" })],
  ];
  for (const [count, refusal] of refusals) {
    const { seen, crowd } = served((_, name) => name.startsWith("n") && refusal());
    assertEquals((await crowd(count)).length, count);
    await crowd(64, { prefix: "other" });
    assertEquals(seen.most, 64);
  }
});

clockTest("a client that has slowed down still renews a Lease, and heeds an abort", async () => {
  const { kube, crowd } = served((_, name) => name !== "lease" && busy());
  const controller = new AbortController();
  const waiting = crowd(1000, controller);
  await sleep(500);
  await kube.api(Lease).get("lease");
  controller.abort();
  assertEquals(new Set((await waiting).map(({ name }) => name)), new Set(["AbortError"]));
  assertEquals(performance.now(), 520);
});

clockTest(
  "other calls stand back when a Lease is refused, so that its retry gets a seat",
  async () => {
    let refusals = 0;
    const { kube, crowd } = served((seen, name) => {
      if (seen.open >= 5 && name === "lease") refusals++;
      return seats(5)(seen);
    });
    const waiting = crowd(3000);
    for (let round = 1; round <= 3; round++) {
      await sleep(2005);
      await kube.api(Lease).get("lease");
      assert(refusals <= round, `${refusals} refusals in ${round} renewals`);
    }
    assert(refusals > 0);
    assertEquals(await waiting, []);
    // 12 s at the server's pace, and a second or so for each renewal.
    assert(performance.now() < 20_000, `${performance.now()} ms`);
  },
);

clockTest("calls for many Leases have a limit too", async () => {
  const { kube, seen } = served(() => false);
  const leases = kube.api(Lease);
  await Promise.all(Array.from({ length: 200 }, () => leases.get("lease")));
  await Promise.all(Array.from({ length: 200 }, () => leases.delete("old")));
  assertEquals(seen.most, 64);
});
