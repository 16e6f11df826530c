// What wakes a controller, and what it shares with others.
import { assertEquals, assertRejects, assertThrows, fail } from "@std/assert";
import { ApiError, UsageError } from "../../mod.ts";
import { sleep } from "../../src/base/time.ts";
import { ConfigMap, Namespace, Secret } from "../../src/kinds/mod.ts";
import { controllerRef, createInformer, withFinalizer } from "../../src/runtime/mod.ts";
import { timedTest } from "../support/timed_cluster.ts";
import { Counter, counter, observed, refusal, seed } from "./helpers.ts";

const HOLD = "example.com/hold";
const secretFor = (target) => ({ metadata: { name: "s", labels: { target } } });
const toTarget = ({ metadata }) => [{ name: metadata.labels.target }];

timedTest("a watch wakes what the old form maps to, and the new", async ({ kube, clock }) => {
  const secrets = kube.api(Secret);
  await seed(kube, "abc");
  await using controller = observed(kube.api(ConfigMap, { allNamespaces: true }), {
    watches: [{ api: secrets, map: toTarget }],
  });
  const steps = [
    [() => controller.synced, "abc"],
    [() => secrets.create(secretFor("a")), "a"],
    [() => secrets.replace(secretFor("b")), "ab"],
    [() => secrets.patch("s", { data: { k: "" } }), "b"],
    [() => secrets.delete("s"), "b"],
    [() => secrets.create(secretFor("missing")), ""],
  ];
  for (const [step, woken] of steps) {
    await step();
    await clock.advance();
    assertEquals(controller.take(), woken);
  }
  assertEquals(controller.errors, []);
});

timedTest("a map that throws or gives no keys is reported, and stops nothing", async (world) => {
  const { kube, clock } = world;
  const wrong = [
    () => null.x,
    () => "a",
    () => ["a"],
    (s) => [s],
    () => Promise.reject(new Error()),
  ];
  await using controller = observed(await seed(kube, "a"), {
    watches: [...wrong, () => {}, toTarget].map((map) => ({ api: kube.api(Secret), map })),
  });
  await clock.advance();
  controller.take();
  await kube.api(Secret).create(secretFor("a"));
  await clock.advance();
  assertEquals(controller.take(), "a");
  assertEquals(controller.errors.map(({ name }) => name).sort(), [
    "TypeError",
    ...Array(4).fill("UsageError"),
  ]);
});

timedTest("controllers share an informer, and none of them stops it", async (world) => {
  const { kube, clock, fake } = world;
  const [maps, secrets] = [await seed(kube, "a"), kube.api(Secret)];
  const informer = createInformer(secrets);
  const first = observed(maps, { watches: [{ informer, map: toTarget }] });
  await using second = observed(maps, { owns: [{ informer }] });
  const refused = observed(world.through(() => refusal(403)).api(ConfigMap), {
    owns: [{ informer }],
  });
  await assertRejects(() => clock.finish(refused.stopped), ApiError);
  await clock.advance();
  const ownerReferences = [controllerRef(await maps.get("a"))];
  await secrets.create({ metadata: { ...secretFor("a").metadata, ownerReferences } });
  await clock.advance();
  assertEquals([first.take(), second.take()], ["aa", "aa"]);

  await first.stop();
  await secrets.delete("s");
  await clock.advance();
  assertEquals([first.take(), second.take(), informer.list()], ["", "a", []]);
  assertEquals(fake.requests.filter(({ watch, path }) => watch && /secrets/.test(path)).length, 1);
  await informer.stop();
});

timedTest(
  "a controller waits for a shared informer's list, but its stop does not",
  async (world) => {
    const informer = createInformer(world.through((send) => sleep(1000).then(send)).api(Secret));
    const maps = await seed(world.kube, "a");
    const options = { watches: [{ informer, map: toTarget }] };
    await using patient = observed(maps, options);
    const hasty = observed(maps, options);
    await world.clock.advance(10);
    await hasty.stop();
    await hasty.stopped;
    await assertRejects(() => hasty.synced, DOMException);
    assertEquals([patient.stats().state, hasty.stats().state], ["starting", "stopped"]);
    await world.clock.advance(2000);
    assertEquals([patient.runs, hasty.runs], [[{ at: 1000, name: "a" }], []]);
    await informer.stop();
  },
);

timedTest("enqueue reconciles an object that exists, once for many calls", async (world) => {
  const { kube, clock } = world;
  await using controller = observed(await seed(kube, "ab"));
  controller.enqueue({ name: "a" });
  await clock.advance();
  assertEquals(controller.take(), "ab");
  for (const name of "aaaz") controller.enqueue({ name });
  controller.enqueue({ namespace: "other", name: "b" });
  await clock.advance();
  assertEquals(controller.take(), "a");

  await using spaces = observed(kube.api(Namespace), { fieldSelector: "metadata.name=default" });
  await using everywhere = observed(kube.api(ConfigMap, { allNamespaces: true }));
  await clock.advance();
  spaces.enqueue({ namespace: "ignored", name: "default" });
  await clock.advance();
  assertEquals(spaces.runs.length, 2);
  assertThrows(() => everywhere.enqueue({ name: "a" }), UsageError, "namespace");
  assertThrows(() => controller.enqueue("a"), UsageError, "{ namespace, name }");
});

timedTest("`when` hides changes, but never the start of a deletion", async ({ kube, clock }) => {
  const maps = kube.api(ConfigMap);
  for (const name of "ab") await maps.create(counter(name, 0, { finalizers: [HOLD] }));
  await maps.delete("b");
  const seen = [];
  await using controller = observed(maps, {
    when: () => false,
    reconcile: ({ metadata, data }) => seen.push(metadata.name + data.n),
  });
  const steps = [
    () => controller.synced,
    () => maps.patch("a", { data: { n: "1" } }),
    () => controller.enqueue({ name: "a" }),
    () => maps.patch("a", { data: { n: "2" } }),
    () => maps.delete("a"),
  ];
  for (const step of steps) {
    await step();
    await clock.advance();
  }
  assertEquals(seen, ["b0", "a1", "a2"]);
});

timedTest("a `when` that throws is reported, and hides nothing", async ({ kube, clock }) => {
  await using controller = observed(await seed(kube, "a"), {
    when: (_, previous) => previous.data,
  });
  await clock.advance();
  assertEquals([controller.take(), controller.errors.length], ["a", 1]);
});

timedTest("finalizeInvalid is retried until its object has gone, and no longer", async (world) => {
  const { kube, clock } = world;
  const maps = kube.api(ConfigMap);
  await maps.create(counter("a", "x", { finalizers: [HOLD] }));
  let tries = 0;
  await using controller = observed(kube.api(Counter), {
    finalizeInvalid: () => fail(`try ${++tries}`),
  });
  await clock.advance(5000);
  assertEquals(tries, 0);
  await maps.delete("a");
  await clock.advance(1400);
  const before = tries;
  assertEquals(before >= 4, true);
  await maps.patch("a", { metadata: { finalizers: [] } });
  await clock.advance(100_000);
  assertEquals([tries, controller.take(), controller.stats().objects], [before, "", 0]);
});

timedTest("finalizeInvalid is still retried after the watch has started anew", async (world) => {
  const { kube, clock } = world;
  const maps = kube.api(ConfigMap);
  await maps.create(counter("a", 0, { finalizers: [HOLD] }));
  const api = kube.api(Counter);
  const cut = new AbortController();
  const watch = (options) =>
    api.watch({
      ...options,
      signal: cut.signal.aborted ? options.signal : AbortSignal.any([options.signal, cut.signal]),
    });
  let isUp = false;
  await using _ = observed({ ...api, watch }, {
    finalizeInvalid: (object) =>
      withFinalizer(api, object, HOLD, { apply: fail, cleanup: () => isUp || fail("down") }),
  });
  await clock.advance();
  await maps.patch("a", { data: { n: "x" } });
  await maps.delete("a");
  await clock.advance(1000);
  cut.abort();
  await clock.advance(10_000);
  isUp = true;
  await clock.advance(600_000);
  assertEquals(await maps.find("a"), undefined);
});

timedTest("an enqueue before the first list is kept, whatever `when` says", async (world) => {
  await using controller = observed(await seed(world.kube, "ab"), { when: () => false });
  for (const name of "az") controller.enqueue({ name });
  await world.clock.advance();
  assertEquals(controller.take(), "a");
});

timedTest("a cleanup whose result asks for no requeue has finished", async ({ kube }) => {
  const maps = kube.api(ConfigMap);
  for (const result of [{ requeued: 3 }, { requeue: false }, { requeueAfterMs: undefined, n: 1 }]) {
    await maps.create(counter("a", 0, { finalizers: [HOLD] }));
    const { data } = await maps.delete("a");
    await withFinalizer(maps, data, HOLD, { apply: fail, cleanup: () => result });
    assertEquals(await maps.find("a"), undefined);
  }
});

timedTest("a cleanup that misspells its requeue keeps the finalizer", async ({ kube }) => {
  const maps = kube.api(ConfigMap);
  await maps.create(counter("a", 0, { finalizers: [HOLD] }));
  const { data } = await maps.delete("a");
  for (const result of [{ requeueAfter: 1000 }, { requeue: true }, { RequeueAfterMs: 1 }]) {
    const steps = { apply: fail, cleanup: () => result };
    await assertRejects(() => withFinalizer(maps, data, HOLD, steps), UsageError, "cleanup");
  }
  assertEquals((await maps.get("a")).metadata.finalizers, [HOLD]);
});

timedTest("a transform that fails is reported, and the cache keeps what it had", async (world) => {
  const { kube, clock } = world;
  const [maps, errors, events] = [await seed(kube, "a"), [], []];
  const results = { 0: () => "kept", 1: () => null.x, 2() {}, 3: () => Promise.resolve({}) };
  const informer = createInformer(maps, {
    transform: ({ data }) => results[data.n](),
    onError: (error, object) => errors.push(`${error.name} ${object.metadata.name}`),
  });
  informer.subscribe(({ type, object }) => events.push(`${type} ${object}`));
  await informer.synced;
  for (const n of [1, 2, 3]) await maps.replace(counter("a", n));
  await maps.delete("a");
  await clock.advance();
  assertEquals(errors, ["TypeError a", "UsageError a", "UsageError a"]);
  assertEquals(events, ["ADDED kept", "DELETED kept"]);
  await informer.stop();
});

timedTest("createController refuses what it cannot use, and sends nothing", (world) => {
  const maps = world.through(() => fail("sent")).api(ConfigMap);
  const wrong = [
    [{ watches: [{ api: maps }] }, "map"],
    [{ watches: [maps] }, "kube.api()"],
    [{ watches: [null] }, "kube.api()"],
    [{ watches: [{ informer: maps, map: toTarget }] }, "an informer"],
    [{ watches: [{ api: maps, map: toTarget, labelSelector: "" }] }, "labelSelector"],
    [{ owns: [maps], labelSelector: "" }, "labelSelector"],
    [{ reconcileTimeoutMs: 0 }, "reconcileTimeoutMs"],
    [{ when: true }, "when"],
  ];
  for (const [options, text] of wrong) {
    assertThrows(() => observed(maps, options), UsageError, text);
  }
  assertEquals(world.clock.pending(), 0);
});

timedTest("owns reads metadata alone, unless a schema or the caller needs more", async (world) => {
  const owners = world.kube.api(Namespace);
  const cases = [
    [(kube) => kube.api(Secret), true],
    [(kube) => ({ api: kube.api(Secret), metadataOnly: false }), false],
    [(kube) => kube.api(Counter), false],
    [(kube) => ({ api: kube.api(Counter), metadataOnly: true }), true],
  ];
  for (const [itemOf, isMetadata] of cases) {
    const asked = [];
    const kube = world.through((send, _, { headers }) => {
      asked.push(headers.accept.includes("Metadata"));
      return send();
    });
    await using _controller = observed(owners, { owns: [itemOf(kube)] });
    await world.clock.advance();
    assertEquals(asked, [isMetadata, isMetadata]);
  }
});

timedTest(
  "a reconcile cannot erase an object by writing its metadata back whole",
  async (world) => {
    const maps = await seed(world.kube, "a");
    for (const transform of [undefined, (map) => ({ ...map })]) {
      const reconcile = async (map) => void await maps.replace(map);
      await using controller = observed(maps, { metadataOnly: true, transform, reconcile });
      await world.clock.advance();
      assertEquals(controller.errors.map(({ name }) => name), ["UsageError"]);
    }
    assertEquals((await maps.get("a")).data, { n: "0" });
  },
);
