import { assertEquals, assertRejects, assertStrictEquals } from "@std/assert";
import { eventsIn } from "../support/raw.ts";
import { configMap, MAPS, start } from "./helpers.ts";

const summary = async (response) =>
  eventsIn(await response.text()).map(({ type, object }) =>
    `${type} ${object.metadata.name ?? object.code ?? ""}`.trim()
  );

/** Runs `body`, and gives the number of timers that it left running. */
async function timersLeftBy(body) {
  const [{ setTimeout, clearTimeout }, running] = [globalThis, new Set()];
  globalThis.setTimeout = (...args) => [...running.add(setTimeout(...args))].pop();
  globalThis.clearTimeout = (timer) => running.delete(timer) && clearTimeout(timer);
  try {
    await body();
    return running.size;
  } finally {
    Object.assign(globalThis, { setTimeout, clearTimeout });
    running.forEach(clearTimeout);
  }
}

Deno.test("a watch gets bookmarks, and ends, as the clock is advanced", async () => {
  const { fake, open, send } = start({ objects: [configMap("old")] });
  const [marked, plain] = [
    await open("&timeoutSeconds=90&allowWatchBookmarks=true"),
    await open("&timeoutSeconds=90"),
  ];
  fake.advance(60_000);
  await send("POST", MAPS, configMap("new"));
  fake.advance(30_000);
  await send("POST", MAPS, configMap("late"));
  assertEquals(await summary(marked), ["ADDED old", "BOOKMARK", "ADDED new", "BOOKMARK"]);
  assertEquals(await summary(plain), ["ADDED old", "ADDED new"]);
});

Deno.test("a streaming list marks the end of its first events", async () => {
  const { fake, open } = start({ objects: [configMap("a")] });
  const response = await open(
    "&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true&timeoutSeconds=9",
  );
  fake.advance(9000);
  const [added, mark] = eventsIn(await response.text());
  assertEquals([added.type, mark.object.metadata.annotations], ["ADDED", {
    "k8s.io/initial-events-end": "true",
  }]);
});

Deno.test("old versions expire, and a slow reader of an open watch loses nothing", async () => {
  const objects = Array.from({ length: 20_001 }, (_, index) => configMap(`m${index}`));
  const { fake, open, send } = start({ objects, controllers: false });
  const { metadata } = (await send("GET", `${MAPS}?limit=20000`)).body;
  const since = `&timeoutSeconds=600&resourceVersion=${metadata.resourceVersion}`;
  const early = await open(since);
  await send("DELETE", MAPS);
  assertEquals(await summary(await open(since)), ["ERROR 410"]);
  const exact = `resourceVersionMatch=Exact&resourceVersion=${metadata.resourceVersion}`;
  assertEquals((await send("GET", `/api/v1/configmaps?${exact}`)).status, 410);
  const last = await send("GET", `${MAPS}?continue=${encodeURIComponent(metadata.continue)}`);
  assertEquals(last.body.items.length, 1);
  fake.advance(600_000);
  assertEquals((await summary(early)).length, objects.length);
});

Deno.test("a watch leaves no timer: not when it is aborted, cancelled or just left", async () => {
  const { open, send } = start();
  const left = await timersLeftBy(async () => {
    const controller = new AbortController();
    const readerOf = async (init) => (await open("&timeoutSeconds=600", init)).body.getReader();
    const [aborted, cancelled, abandoned] = [
      await readerOf(controller),
      await readerOf(),
      await readerOf(),
    ];
    const reads = [aborted, cancelled, abandoned].map((reader) => reader.read());
    await send("GET", MAPS);
    controller.abort(new Error("stop"));
    assertStrictEquals(await assertRejects(() => reads[0]), controller.signal.reason);
    await cancelled.cancel();
    await send("POST", MAPS, configMap("a"));
    assertEquals([(await reads[1]).done, (await reads[2]).done], [true, false]);
  });
  assertEquals(left, 0);
});

Deno.test("a watch from a version that is yet to come is silent until then", async () => {
  const { fake, open, send } = start();
  const version = Number((await send("GET", MAPS)).body.metadata.resourceVersion);
  const from = (ahead) =>
    open(`&timeoutSeconds=9&allowWatchBookmarks=true&resourceVersion=${version + ahead}`);
  const [near, far] = [await from(1), await from(999)];
  for (const name of ["a", "b"]) await send("POST", MAPS, configMap(name));
  fake.advance(9000);
  assertEquals([await summary(near), far.status, await summary(far)], [
    ["ADDED b", "BOOKMARK"],
    200,
    [],
  ]);
});
