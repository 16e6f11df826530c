import { assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { ApiError } from "../../mod.ts";
import { ConfigMap, Deployment } from "../../src/kinds/mod.ts";
import { admissionHandler } from "../../src/runtime/mod.ts";
import { configMap, MAPS, start } from "./helpers.ts";

Deno.test("admit sees each write once, and no read", async () => {
  const seen = [];
  const { maps } = start({
    objects: [configMap("seeded")],
    admit({ operation, name, dryRun, object, oldObject }) {
      seen.push(
        `${operation} ${name} ${oldObject?.data?.v}>${object?.data?.v}${dryRun ? " dry" : ""}`
          .replaceAll("undefined", ""),
      );
    },
  });
  await maps.apply(configMap("a", {}, { data: { v: "1" } }), { fieldManager: "test" });
  await maps.patch("a", { data: { v: "2" } });
  await maps.replace({ ...await maps.get("a"), data: { v: "3" } });
  await maps.delete("a", { dryRun: true });
  assertEquals(seen, ["CREATE a >1", "UPDATE a 1>2", "UPDATE a 2>3", "DELETE a 3> dry"]);
});

Deno.test("a write that admit refuses changes nothing", async () => {
  const { maps, send } = start({
    objects: [configMap("a"), configMap("kept")],
    admit({ name }) {
      if (name !== "a") throw new Error("hands off");
    },
  });
  const before = await maps.list();
  for (
    const write of [
      () => maps.create(configMap("b")),
      () => maps.patch("kept", { data: { a: "1" } }),
      () => maps.delete("kept"),
    ]
  ) {
    await assertRejects(write, ApiError, "denied the request: hands off");
  }
  assertEquals((await send("DELETE", MAPS)).status, 403);
  assertEquals(await maps.list(), before);
});

Deno.test("what admit changes gets defaults and is validated", async () => {
  const { kube } = start({
    validate: true,
    admit({ object, name }) {
      object.spec.template.spec.containers.push({ name, image: "proxy:1" });
    },
  });
  const labels = { app: "web" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "main", image: "web" }] } };
  const create = (name) =>
    kube.api(Deployment).create({
      metadata: { name },
      spec: { selector: { matchLabels: labels }, template },
    });
  assertEquals(
    (await create("web")).spec.template.spec.containers[1].imagePullPolicy,
    "IfNotPresent",
  );
  await assertRejects(() => create("main"), ApiError, "Duplicate value");
});

Deno.test("an admissionHandler changes, warns and denies", async () => {
  const handler = admissionHandler(ConfigMap, {
    mutate({ object }) {
      object.data = { owner: "Zoë" };
    },
    validate({ operation, warn }) {
      warn("mind this");
      if (operation === "DELETE") throw new Error("it is protected");
    },
  });
  // Even a verdict that is not awaited counts.
  const { fake, maps, send } = start({ admit: ({ sendTo }) => void sendTo(handler) });
  const answer = await fake.fetch(fake.server + MAPS, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(configMap("a")),
  });
  assertEquals([(await answer.json()).data, answer.headers.get("warning")], [
    { owner: "Zoë" },
    '299 - "mind this"',
  ]);
  assertEquals(
    (await send("DELETE", `${MAPS}/a`)).body.message,
    'admission webhook "admit" denied the request: it is protected',
  );
  const other = await send("POST", "/api/v1/namespaces", { metadata: { name: "n" } });
  assertEquals(other.status, 500);
  assertStringIncludes(other.body.message, "This webhook is for ConfigMap");
  assertEquals((await maps.get("a")).data, { owner: "Zoë" });
});

Deno.test("a change that lands while admit waits is not overwritten", async () => {
  let raced = false;
  const { maps } = start({
    objects: [configMap("a")],
    async admit({ object }) {
      object.metadata.labels = { seen: "yes" };
      if (raced) return;
      raced = true;
      await maps.patch("a", { data: { second: "2" } });
    },
  });
  assertEquals((await maps.patch("a", { data: { first: "1" } })).data, { first: "1", second: "2" });
});

Deno.test("an admit that gives false allows nothing, and one that hangs can be aborted", async () => {
  await assertRejects(
    () => start({ admit: () => false }).maps.create(configMap("a")),
    ApiError,
    "must throw",
  );
  const controller = new AbortController();
  const { fake, maps } = start({
    objects: [configMap("a")],
    admit: () => new Promise(() => controller.abort("enough")),
  });
  const { signal } = controller;
  assertEquals(
    await assertRejects(() => fake.fetch(`${fake.server}${MAPS}/a`, { method: "DELETE", signal })),
    "enough",
  );
  await maps.get("a");
});

Deno.test("a changed copy that admit returns is refused, not ignored", async () => {
  const { maps } = start({ admit: ({ object }) => ({ ...object, data: { a: "b" } }) });
  await assertRejects(() => maps.create(configMap("a")), ApiError, "request.object");
});

Deno.test("the warnings of one answer stay within a client's limit on headers", async () => {
  const admit = ({ warn }) => Array.from({ length: 999 }, (_, n) => warn(`${n}`.padEnd(64, ".")));
  const { fake } = start({ admit });
  const init = { method: "POST", body: JSON.stringify(configMap("a")) };
  const headers = { "content-type": "application/json" };
  const response = await fake.fetch(fake.server + MAPS, { ...init, headers });
  assertEquals(response.headers.get("warning").split(", ").length, 64);
  await response.body.cancel();
});
