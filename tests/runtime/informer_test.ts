import { assert, assertEquals, assertRejects, assertThrows } from "@std/assert";
import * as fc from "fast-check";
import { UsageError } from "../../mod.ts";
import { sleep } from "../../src/base/time.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { createInformer } from "../../src/runtime/mod.ts";
import { clockTest } from "../support/clock.ts";
import { configMap, failure, hang, line, listOf, mock, stream } from "../support/mock.ts";
import { inVirtualTime, timedTest } from "../support/timed_cluster.ts";
import { Counter, counter, namesOf, refusal } from "./helpers.ts";

/** A client whose watches can be ended, and whose requests can be refused with a code. */
function flaky(through) {
  const link = { code: undefined, cut() {} };
  link.kube = through(async (send) => {
    if (link.code) return refusal(link.code);
    const { body, status } = await send();
    const start = (stream) => link.cut = () => stream.terminate();
    return new Response(body.pipeThrough(new TransformStream({ start })), { status });
  });
  return link;
}

timedTest("a handler or an index that throws stops nothing", async ({ kube, clock }) => {
  const maps = kube.api(ConfigMap);
  const [errors, seen] = [[], []];
  const informer = createInformer(maps, {
    indexes: { broken: (map) => map.missing.field, number: () => 1, both: () => ["x", "y", "x"] },
    onError: (error, object) => errors.push(`${object.metadata.name} ${error.name}`),
  });
  informer.subscribe(() => JSON.parse("{"));
  informer.subscribe(() => Promise.reject(new RangeError()));
  informer.subscribe(() => new Promise(() => {}));
  informer.subscribe(({ object }) => seen.push(object));
  await informer.synced;
  await maps.create(counter("a"));
  await maps.create(counter("b"));
  await clock.advance();
  assertEquals(namesOf(seen), ["a", "b"]);
  assertEquals(namesOf(informer.byIndex("both", "x")), ["a", "b"]);
  const kinds = ["RangeError", "SyntaxError", "TypeError", "UsageError"];
  assertEquals(errors.sort(), ["a", "b"].flatMap((name) => kinds.map((k) => `${name} ${k}`)));
  await informer.stop();
});

timedTest("failures go to the console without an onError, or if it throws", async (world) => {
  const maps = world.kube.api(ConfigMap);
  await maps.create(counter("bad", "x"));
  await maps.create(counter("good"));
  const [real, logged] = [console.error, []];
  console.error = (...args) => logged.push(args.at(-1).name);
  try {
    for (const options of [{}, { onError: () => JSON.parse("{") }, { onInvalid: () => null.x }]) {
      const informer = createInformer(world.kube.api(Counter), options);
      await informer.synced;
      assertEquals(namesOf(informer.list()), ["good"]);
      await informer.stop();
    }
  } finally {
    console.error = real;
  }
  assertEquals(logged, ["ResponseError", "SyntaxError", "TypeError"]);
});

timedTest("a refusal after the first sync is outlived, and hides nothing", async (world) => {
  const { kube, clock, through } = world;
  const [maps, link, events, errors] = [kube.api(ConfigMap), flaky(through), [], []];
  for (const name of ["same", "changed", "gone", "replaced"]) await maps.create(counter(name));
  const informer = createInformer(link.kube.api(ConfigMap), { onError: (e) => errors.push(e) });
  await clock.advance(5000);
  informer.subscribe(({ type, object }) => events.push(`${type} ${object.metadata.name}`));
  events.length = 0;

  link.code = 403;
  link.cut();
  await clock.advance(120_000);
  assert(errors.length > 2 && errors.length < 20, `${errors.length} tries`);
  await maps.patch("changed", { data: { n: "1" } });
  await maps.delete("gone");
  await maps.delete("replaced");
  await maps.create(counter("replaced"));
  link.code = undefined;
  await clock.advance(30_000);
  assertEquals(events, ["MODIFIED changed", "DELETED replaced", "ADDED replaced", "DELETED gone"]);
  await informer.stop();
});

Deno.test("after any writes and outages, the cache, an index and a handler agree with a list", () => {
  const write = fc.tuple(fc.constantFrom(..."abcd"), fc.option(fc.nat(2), { freq: 3 }));
  const step = fc.oneof(write, write, fc.constantFrom(403, 410, 500, 0));
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 10, maxLength: 40 }),
    (steps) =>
      inVirtualTime(async ({ kube, clock, through }) => {
        const [maps, link, mirror] = [kube.api(ConfigMap), flaky(through), new Map()];
        const wrong = [];
        const informer = createInformer(link.kube.api(ConfigMap), {
          indexes: { n: (map) => map.data.n },
          onError() {},
        });
        informer.subscribe(({ type, object, previous }) => {
          if (previous !== mirror.get(object.metadata.uid)) wrong.push(type);
          if (type === "DELETED") mirror.delete(object.metadata.uid);
          else mirror.set(object.metadata.uid, object);
        });
        await informer.synced;
        for (const step of steps) {
          if (typeof step === "number") {
            link.code = step;
            link.cut();
          } else if (step[1] === null) await maps.delete(step[0], { ignoreNotFound: true });
          else await maps.apply(counter(...step), { fieldManager: "test" });
          await clock.advance(1000);
        }
        link.code = 0;
        await clock.advance(60_000);
        await informer.stop();
        const { items } = await maps.list();
        assertEquals(wrong, []);
        assertEquals(new Set(informer.list()), new Set(items));
        assertEquals(new Set(mirror.values()), new Set(items));
        for (const n of "012") {
          const expected = items.filter(({ data }) => data.n === n);
          assertEquals(namesOf(informer.byIndex("n", n)), namesOf(expected));
        }
      }),
  );
  return fc.assert(property, { seed: 7, numRuns: 25 });
});

timedTest("no handler is called after its removal or a stop", async ({ kube, clock }) => {
  const maps = kube.api(ConfigMap);
  const controller = new AbortController();
  const informer = createInformer(maps, { signal: controller.signal });
  const seen = [];
  const remove = informer.subscribe(() => (seen.push("once"), remove()));
  informer.subscribe(({ object }) => seen.push(object.metadata.name) > 2 && controller.abort());
  informer.subscribe(() => seen.length > 2 && seen.push("late"));
  await informer.synced;
  for (const name of "abc") await maps.create(counter(name));
  await clock.advance();
  assertEquals(seen, ["once", "a", "b"]);
  assertEquals([namesOf(informer.list()), clock.pending()], [["a", "b"], 0]);
});

timedTest("an abort before the first sync rejects it with the reason", async (world) => {
  const maps = world.through(() => new Promise(() => {})).api(ConfigMap);
  const controller = new AbortController();
  const early = createInformer(maps, { signal: controller.signal });
  await world.clock.advance(10);
  controller.abort(new RangeError("enough"));
  await assertRejects(() => early.synced, RangeError);
  await assertRejects(() => createInformer(maps, { signal: controller.signal }).synced, RangeError);
  assertEquals(world.clock.pending(), 0);
});

timedTest("an informer refuses what it cannot use", async ({ kube }) => {
  const maps = kube.api(ConfigMap, { allNamespaces: true });
  assertThrows(() => createInformer(ConfigMap), UsageError, "kube.api()");
  assertThrows(() => createInformer(maps, { labelSelector: {} }), UsageError, "labelSelector");
  assertThrows(() => createInformer(maps, { indexes: { a: "b" } }), UsageError, "indexes");
  assertThrows(() => createInformer(maps, { index: {} }), UsageError, "unknown option");
  const informer = createInformer(maps, { indexes: { a: () => "" } });
  assertThrows(() => informer.get("x"), UsageError, "namespace");
  assertThrows(() => informer.byIndex("b", ""), UsageError, '"b"');
  assertThrows(() => informer.subscribe(), UsageError, "function");
  await informer.stop();
});

const version = (name, at, n = "1", uid = `uid-${name}`) => ({
  ...configMap(name, { resourceVersion: `${at}`, uid }),
  data: { n },
});

/** What a handler sees while an informer of Counters gets these answers. */
async function eventsFor(answers, more = {}) {
  const { kube, requests } = mock([...answers, hang]);
  const events = [];
  const informer = createInformer(kube.api(Counter), { onInvalid() {}, ...more });
  informer.subscribe(({ type, object: { metadata, data } }) =>
    events.push(`${type} ${metadata.name}=${data.n} after ${requests.length}`)
  );
  await sleep(10_000);
  await informer.stop();
  return events;
}

clockTest(
  "a list is cached page by page, and one that starts anew leaves nothing stale",
  async () => {
    let transforms = 0;
    const events = await eventsFor([
      listOf([version("a", 1), version("b", 1)], { continue: "next" }),
      failure(410, "Expired"),
      listOf([version("b", 1), version("c", 2)]),
    ], { transform: (map) => (transforms++, map) });
    const expected = ["ADDED a=1 after 1", "ADDED b=1 after 1", "DELETED a=1 after 3"];
    assertEquals([events, transforms], [[...expected, "ADDED c=1 after 3"], 3]);
  },
);

clockTest(
  "an invalid object keeps its last valid form until it, or its uid, has gone",
  async () => {
    const events = await eventsFor([
      listOf([version("kept", 1), version("reborn", 1), version("deleted", 1)]),
      stream([
        line("DELETED", version("deleted", 11, "x")),
        line("DELETED", version("new", 12, "x")),
      ]),
      failure(410, "Expired"),
      listOf([version("kept", 13, "x"), version("reborn", 14, "x", "another")]),
    ]);
    assertEquals(events.slice(3), ["DELETED deleted=1 after 2", "DELETED reborn=1 after 4"]);
  },
);
