import { assertEquals, assertRejects, fail } from "@std/assert";
import { ApiError } from "../../../mod.ts";
import { ConfigMap } from "../../../src/kinds/mod.ts";
import { createController, withFinalizer } from "../../../src/runtime/mod.ts";
import { Counter, counter } from "../../runtime/helpers.ts";
import { eventually, installCrd } from "../../support/context.ts";

const [MINE, A, B] = ["example.com/mine", "example.com/a", "example.com/b"];

const run = (api, object, steps, name = MINE) =>
  withFinalizer(api, object, name, {
    apply: () => fail("apply ran"),
    cleanup: () => fail("cleanup ran"),
    ...steps,
  });
const finalizersOf = async (api) => (await api.get("x")).metadata.finalizers;
const setFinalizers = (api, finalizers) => api.patch("x", { metadata: { finalizers } });

async function terminating(api, finalizers) {
  await api.create(counter("x", 0, { finalizers }));
  return (await api.delete("x")).data;
}

function startWith(api, finalizer, options) {
  const controller = createController(api, {
    labelSelector: "mine",
    reconcile() {},
    finalizer: { name: MINE, ...finalizer },
    ...options,
  });
  return { [Symbol.asyncDispose]: () => controller.stop() };
}
const labels = { mine: "yes" };

export const FINALIZER_CASES = {
  async "a controller's finalizer is on before reconcile, and stays until cleanup ends"({ api }) {
    const [maps, seen, errors] = [api(ConfigMap), [], []];
    const results = [{ requeueAfter: 1 }, { requeueAfterMs: 1 }, "done"];
    await using _ = startWith(maps, { cleanup: () => results.shift() }, {
      reconcile: ({ metadata, data }) =>
        void seen.push(`${metadata.finalizers} ${metadata.deletionTimestamp} ${data.n}`),
      transform: (map) => ({ ...map, data: { n: "transformed" } }),
      onError: (error) => errors.push(error.name),
    });
    await maps.create(counter("x", 0, { labels }));
    await eventually(() => seen.length);
    await maps.delete("x", { wait: true });
    assertEquals([results, errors], [[], ["UsageError"]]);
    assertEquals(new Set(seen), new Set([`${MINE} undefined transformed`]));
  },

  async "a controller puts its finalizer back, though `when` hides the change"({ api }) {
    const maps = api(ConfigMap);
    const when = ({ metadata }, previous) => !previous && metadata.name === "x";
    await using _ = startWith(maps, { cleanup() {} }, { when });
    await maps.create(counter("ignored", 0, { labels }));
    await maps.create(counter("x", 0, { labels }));
    await eventually(() => finalizersOf(maps));
    await setFinalizers(maps, [A]);
    await eventually(async () => assertEquals(await finalizersOf(maps), [A, MINE]) ?? true);
    assertEquals((await maps.get("ignored")).metadata.finalizers, undefined);
  },

  async "cleanupInvalid runs in place of cleanup for an object that fails the schema"({ api }) {
    const [maps, cleaned] = [api(ConfigMap), new Set()];
    const note = (how) => ({ metadata }) => cleaned.add(`${how} ${metadata.name}`);
    const finalizer = { cleanup: note("cleanup"), cleanupInvalid: note("cleanupInvalid") };
    await using _ = startWith(api(Counter), finalizer, { onInvalid() {} });
    for (const [name, n] of [["good", 1], ["bad", "x"]]) {
      await maps.create(counter(name, n, { labels, finalizers: [MINE] }));
      await maps.delete(name, { wait: true });
    }
    assertEquals([...cleaned], ["cleanup good", "cleanupInvalid bad"]);
  },

  async "the finalizer is on before apply, and comes off after cleanup"({ api, kube }) {
    for (const handle of [api(ConfigMap), api(await installCrd(kube))]) {
      const created = await handle.create(counter("x"));
      const copy = structuredClone(created);
      const apply = async (object) => [object.metadata.finalizers, await finalizersOf(handle)];
      assertEquals(await run(handle, created, { apply }), [[MINE], [MINE]]);
      assertEquals(created, copy);
      const held = await handle.get("x");
      assertEquals(await run(handle, held, { apply }), [[MINE], [MINE]]);
      assertEquals(await handle.get("x"), held);

      let during;
      const cleanup = async () => during = await finalizersOf(handle);
      assertEquals(await run(handle, (await handle.delete("x")).data, { cleanup }), undefined);
      assertEquals(during, [MINE]);
      assertEquals(await handle.find("x"), undefined);
    }
  },

  async "a cleanup that throws, or asks to run again, keeps the object"({ api }) {
    const maps = api(ConfigMap);
    const object = await terminating(maps, [MINE]);
    const cleanup = () => Promise.reject(new Error("not yet"));
    await assertRejects(() => run(maps, object, { cleanup }), Error, "not yet");
    const later = { requeueAfterMs: 0 };
    assertEquals(await run(maps, object, { cleanup: () => later }), later);
    assertEquals(await finalizersOf(maps), [MINE]);
  },

  async "a stale object neither overwrites a finalizer nor brings one back"({ api }) {
    const maps = api(ConfigMap);
    const races = [[[], [A]], [[A], []], [[A], [B]], [[A, B], [B, A]], [[], [MINE]]];
    for (const [read, now] of races) {
      const stale = await maps.create(counter("x", 0, { finalizers: read }));
      await setFinalizers(maps, now);
      assertEquals(await run(maps, stale, { apply: () => "applied" }), "applied");
      assertEquals(await finalizersOf(maps), [...new Set([...now, MINE])]);
      await setFinalizers(maps, []);
      await maps.delete("x");
    }
  },

  async "a finalizer that comes off during the cleanup shifts nothing"({ api }) {
    const maps = api(ConfigMap);
    let cleanups = 0;
    await run(maps, await terminating(maps, [A, MINE, B, MINE]), {
      cleanup: () => (cleanups++, setFinalizers(maps, [MINE, B, MINE])),
    });
    assertEquals([cleanups, await finalizersOf(maps)], [1, [B]]);
  },

  async "eight controllers add and remove their finalizers at once"({ api }) {
    const maps = api(ConfigMap);
    const names = Array.from({ length: 8 }, (_, index) => `example.com/f${index}`);
    const created = await maps.create(counter("x", 0, { finalizers: [A] }));
    await Promise.all(names.map((name) => run(maps, created, { apply() {} }, name)));
    assertEquals((await finalizersOf(maps)).sort(), [A, ...names]);
    const { data } = await maps.delete("x");
    await Promise.all(names.map((name) => run(maps, data, { cleanup() {} }, name)));
    assertEquals(await finalizersOf(maps), [A]);
  },

  async "nothing runs for an object that was deleted before it had the finalizer"({ api }) {
    const maps = api(ConfigMap);
    const stale = await maps.create(counter("x", 0, { finalizers: [A] }));
    const { data } = await maps.delete("x");
    await run(maps, stale);
    await run(maps, data);
    assertEquals(await finalizersOf(maps), [A]);
    await setFinalizers(maps, []);
    await run(maps, stale);
  },

  async "a successor neither gains nor loses a finalizer"({ api }) {
    const maps = api(ConfigMap);
    const first = await maps.create(counter("x"));
    await maps.delete("x");
    await maps.create(counter("x"));
    await run(maps, first);
    assertEquals(await finalizersOf(maps), undefined);
    await maps.delete("x");

    await run(maps, await terminating(maps, [MINE]), {
      async cleanup() {
        await setFinalizers(maps, []);
        await maps.create(counter("x", 0, { finalizers: [MINE] }));
      },
    });
    assertEquals(await finalizersOf(maps), [MINE]);
  },

  async "an object that turns invalid during its cleanup is still let go"({ api }) {
    const maps = api(ConfigMap);
    await run(api(Counter), await terminating(maps, [A, MINE]), {
      cleanup: () => maps.patch("x", { metadata: { finalizers: [MINE] }, data: { n: "x" } }),
    });
    assertEquals(await maps.find("x"), undefined);
  },

  async "a finalizer that the server refuses is an error, and apply does not run"({ api }) {
    const maps = api(ConfigMap);
    const object = await maps.create(counter("x"));
    const error = await assertRejects(() => run(maps, object, {}, "unqualified"), ApiError);
    assertEquals(error.code, 422);
  },
};
