import { assert, assertEquals, assertRejects, fail } from "@std/assert";
import * as fc from "fast-check";
import { UsageError } from "../../mod.ts";
import { sleep } from "../../src/base/time.ts";
import { ConfigMap, Secret } from "../../src/kinds/mod.ts";
import { runController } from "../../src/runtime/mod.ts";
import { inVirtualTime, timedTest } from "../support/timed_cluster.ts";
import { Counter, counter, launch, seed, untilAborted } from "./helpers.ts";

/** Runs a controller that notes in `runs` when each reconcile began, and with what. */
function control(api, reconcile, options) {
  const [runs, errors] = [[], []];
  const task = launch((signal) =>
    runController(api, {
      signal,
      onError: (error) => errors.push(error),
      reconcile(object, context) {
        runs.push({ at: performance.now(), name: object.metadata.name, n: +object.data.n });
        return reconcile(object, context);
      },
      ...options,
    })
  );
  const times = (name) => runs.filter((run) => run.name === name).map(({ at }) => at);
  return Object.assign(task, { runs, errors, times });
}

timedTest("a burst during a reconcile is merged into one more", async ({ kube, clock }) => {
  const maps = await seed(kube, "a");
  await using controller = control(maps, (_, { signal }) => sleep(1000, signal));
  await clock.advance();
  for (let n = 1; n <= 20; n++) await maps.replace(counter("a", n));
  await clock.advance(5000);
  assertEquals(controller.runs, [{ at: 0, name: "a", n: 0 }, { at: 1000, name: "a", n: 20 }]);
});

timedTest("objects take turns, `concurrency` at a time", async ({ kube, clock }) => {
  const maps = await seed(kube, "abcde");
  const reconcile = (_, { signal }) => sleep(1000, signal).then(() => ({ requeueAfterMs: 0 }));
  await using controller = control(maps, reconcile, { concurrency: 2 });
  await clock.advance(2500);
  assertEquals(
    controller.runs.map(({ at, name }) => `${name}${at / 1000}`).join(" "),
    "a0 b0 c1 d1 e2 a2",
  );
});

timedTest("a failing object backs off alone, until a change or a success", async (world) => {
  const { kube, clock } = world;
  const maps = await seed(kube, "ab");
  const reconcile = ({ metadata, data }) =>
    metadata.name === "b" ? { requeueAfterMs: 10_000 } : data.n === "1" || fail("no");
  await using controller = control(maps, reconcile, { maxBackoffMs: 5000 });
  await clock.advance(30_000);
  const times = controller.times("a");
  assert(times.length >= 10);
  times.slice(1).forEach((at, index) => {
    const [pause, most] = [at - times[index], Math.min(200 * 2 ** index, 5000)];
    assert(pause > most / 2 - 1 && pause < most + 1, `pause ${index} was ${pause}`);
  });
  assertEquals(controller.errors.length, times.length);
  assertEquals(controller.times("b"), [0, 10_000, 20_000, 30_000]);

  await maps.replace(counter("a", 1));
  await clock.advance(10_000);
  assertEquals(controller.times("a").slice(times.length), [30_000]);
  await maps.replace(counter("a", 2));
  await clock.advance(200);
  assert(controller.times("a").length >= times.length + 3);
});

timedTest("a successor does not inherit a backoff", async ({ kube, clock }) => {
  const maps = await seed(kube, "a");
  await using controller = control(maps, () => fail("no"));
  await clock.advance(100_000);
  await maps.delete("a");
  await maps.create(counter("a", 1));
  await clock.advance(200);
  assert(controller.runs.filter(({ n }) => n === 1).length >= 2);
});

timedTest("the latest reconcile decides on the requeue, and a deletion ends it", async (world) => {
  const { kube, clock } = world;
  const maps = await seed(kube, "a");
  await using controller = control(maps, ({ data }) => ({ requeueAfterMs: +data.n || undefined }));
  await clock.advance(100);
  const idle = clock.pending();
  for (const [n, wait] of [[1000, 2500], [0, 5000], [2 ** 40, 5000]]) {
    await maps.replace(counter("a", n));
    await clock.advance(wait);
  }
  assertEquals(controller.times("a"), [0, 100, 1100, 2100, 2600, 7600]);
  await maps.delete("a");
  await clock.advance();
  assertEquals(clock.pending(), idle);
});

timedTest("a requeue that is misspelt or no delay is a failure", async ({ kube, clock }) => {
  const maps = await seed(kube, "a");
  for (const result of [{ requeueAfter: 5 }, { requeueAfterMs: NaN }, { requeueAfterMs: "5" }]) {
    await using controller = control(maps, () => result);
    await clock.advance();
    assertEquals(controller.errors.map((error) => error instanceof UsageError), [true]);
  }
});

timedTest("a reconcile may change its object, and the next gets it whole", async (world) => {
  const reconcile = (map) => (map.data.n = "9", { requeueAfterMs: 10 });
  await using controller = control(await seed(world.kube, "a"), reconcile);
  await world.clock.advance(10);
  assertEquals(controller.runs.map(({ n }) => n), [0, 0]);
});

timedTest("an object that turns invalid is not reconciled in its old form", async (world) => {
  const maps = await seed(world.kube, "a");
  await using controller = control(world.kube.api(Counter), () => ({ requeueAfterMs: 100 }));
  await world.clock.advance(50);
  await maps.replace(counter("a", "x"));
  await world.clock.advance(950);
  await maps.replace(counter("a", 1));
  await world.clock.advance();
  assertEquals(controller.times("a"), [0, 1000]);
});

timedTest("nothing is reconciled before the owned kinds are listed", async (world) => {
  const slow = world.through((send) => sleep(1000).then(send)).api(Secret);
  await using controller = control(await seed(world.kube, "a"), () => {}, { owns: [slow] });
  await world.clock.advance(3000);
  assertEquals(controller.times("a"), [1000]);
});

timedTest("a stop aborts what runs, waits for it, and starts nothing", async ({ kube, clock }) => {
  const controller = control(await seed(kube, "abcd"), async ({ metadata }, { signal }) => {
    if (metadata.name === "a") return { requeueAfterMs: 100 };
    await untilAborted(signal);
    if (metadata.name === "b") throw signal.reason;
    await sleep(1000);
    return { requeueAfterMs: 1 };
  }, { concurrency: 2 });
  await clock.advance(10);
  controller.stop();
  await clock.advance(999);
  assertEquals(controller.outcome, undefined);
  await clock.advance(1);
  assertEquals(controller.outcome, { value: undefined });
  assertEquals(controller.runs.map(({ name }) => name), ["a", "b", "c"]);
  assertEquals([controller.errors, clock.pending()], [[], 0]);
});

timedTest("a stop before the first list is clean too", async ({ through, clock }) => {
  const maps = through(() => new Promise(() => {})).api(ConfigMap);
  await runController(maps, { reconcile: fail, signal: AbortSignal.abort() });
  const controller = control(maps, fail);
  await clock.advance(10);
  await controller.stop();
  assertEquals([controller.errors, clock.pending()], [[], 0]);
});

Deno.test("under any writes, no name overlaps itself, and the last state is reconciled", () => {
  const step = fc.tuple(fc.constantFrom(..."abcde"), fc.boolean(), fc.nat(60));
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 10, maxLength: 40 }),
    (steps) =>
      inVirtualTime(async ({ kube, clock }) => {
        const [maps, running, settled] = [kube.api(ConfigMap), [], new Map()];
        let [calls, broken] = [0, false];
        await using _ = control(maps, async (object) => {
          const { name } = object.metadata;
          broken ||= running.includes(name) || running.length >= 3;
          running.push(name);
          await sleep(100);
          running.splice(running.indexOf(name), 1);
          if (++calls % 4 === 0) fail("no");
          settled.set(name, object);
        }, { concurrency: 3 });
        for (const [index, [name, recreate, pause]] of steps.entries()) {
          if (recreate) await maps.delete(name, { ignoreNotFound: true });
          await maps.apply(counter(name, index), { fieldManager: "test" });
          await clock.advance(pause);
        }
        await clock.advance(60_000);
        assert(!broken);
        for (const item of (await maps.list()).items) {
          assertEquals(settled.get(item.metadata.name), item);
        }
      }),
  );
  return fc.assert(property, { seed: 7, numRuns: 25 });
});

timedTest("a controller refuses what it cannot use, and sends nothing", async (world) => {
  const maps = world.through(() => fail("sent")).api(ConfigMap);
  const wrong = [
    [{ reconcile: undefined }, "reconcile"],
    [{ concurrency: 0 }, "concurrency"],
    [{ workers: 2 }, "unknown option"],
    [{ owns: [Secret] }, "kube.api()"],
    [{ owns: [{ api: maps, labelSelector: "" }] }, "labelSelector"],
    [{ finalizer: "example.com/a" }, "finalizer must be"],
    [{ finalizer: { cleanup() {} } }, "finalizer: name"],
    [{ finalizer: { name: "example.com/a" } }, "finalizer: cleanup"],
    [
      { finalizer: { name: "example.com/a", cleanup() {} }, finalizeInvalid() {} },
      "cleanupInvalid",
    ],
  ];
  for (const [options, text] of wrong) {
    await assertRejects(
      () => runController(maps, { reconcile() {}, ...options }),
      UsageError,
      text,
    );
  }
  assertEquals(world.clock.pending(), 0);
});
