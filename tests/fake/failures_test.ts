import { assert, assertEquals, assertRejects, assertThrows } from "@std/assert";
import { createClient, NetworkError, UsageError } from "../../mod.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { eventually } from "../support/context.ts";
import { eventsIn } from "../support/raw.ts";
import { configMap, MAPS, start } from "./helpers.ts";

const objects = [configMap("a"), configMap("b")];

Deno.test("a chosen status comes once, and the request has no effect", async () => {
  const { fake, send } = start({ objects });
  fake.failNext({ status: 429, retryAfterSeconds: 3 });
  fake.failNext(500);
  const answers = [];
  for (let i = 0; i < 3; i++) {
    const { status, body, headers } = await send("DELETE", `${MAPS}/a`);
    answers.push([status, body.reason, headers.get("retry-after")]);
  }
  assertEquals(answers, [[429, "TooManyRequests", "3"], [500, "InternalError", null], [
    200,
    undefined,
    null,
  ]]);
});

Deno.test("only the requests that match fail, as often as was asked", async () => {
  const cases = [
    [{ method: "patch" }, [200, 503, 200, 200]],
    [{ path: "/b", times: 2 }, [200, 200, 503, 503]],
    [{ path: /configmaps\/a$/g, times: Infinity }, [503, 503, 200, 200]],
    [{ when: ({ body }) => !!body?.data }, [200, 503, 200, 200]],
    [{ watch: true }, [200, 200, 200, 200]],
  ];
  for (const [match, wanted] of cases) {
    const { fake, send } = start({ objects });
    fake.failNext({ status: 503, ...match });
    await send("GET", `${MAPS}/a`);
    await send("PATCH", `${MAPS}/a`, { data: {} });
    await send("GET", `${MAPS}/b`);
    await send("GET", `${MAPS}/b`);
    assertEquals(fake.requests.map(({ status }) => status), wanted);
  }
});

Deno.test("a connection is cut before or after the request takes effect", async () => {
  for (const [cut, stays] of [[true, true], ["before", true], ["after", false]]) {
    const { fake, maps } = start({ objects });
    fake.failNext({ cut });
    await assertRejects(() => maps.delete("a"), NetworkError);
    assertEquals([fake.requests[0].status, !!await maps.find("a")], [undefined, stays]);
  }
});

Deno.test("an open watch expires or is cut at once, and else the next one does", async () => {
  const { fake, open, send } = start();
  const codes = async (response) => eventsIn(await response.text()).map((it) => it.object.code);
  const first = await open();
  fake.failNext({ expired: true });
  assertEquals(await codes(first), [410]);

  fake.failNext({ expired: true });
  assertEquals((await send("GET", MAPS)).status, 200);
  assertEquals(await codes(await open()), [410]);

  const third = await open();
  fake.failNext({ cut: true, watch: true });
  await assertRejects(() => third.text(), TypeError);
  assertEquals((await send("GET", MAPS)).status, 200);
});

Deno.test("the next page of a list can expire", async () => {
  const { fake, send } = start({ objects });
  fake.failNext({ expired: true });
  const { metadata } = (await send("GET", `${MAPS}?limit=1`)).body;
  const { status, body } = await send(
    "GET",
    `${MAPS}?continue=${encodeURIComponent(metadata.continue)}`,
  );
  assertEquals([status, body.reason], [410, "Expired"]);
});

Deno.test("the client's watch misses nothing when it expires", async () => {
  const { fake, maps } = start({ objects });
  const seen = [];
  const watching = (async () => {
    for await (
      const { type, object } of createClient({ server: fake.server, fetch: fake.fetch }).api(
        ConfigMap,
      ).watch()
    ) {
      if (seen.push(`${type} ${object.metadata.name}`) === 3) break;
    }
  })();
  await eventually(() => fake.requests.some(({ watch }) => watch));
  fake.failNext({ expired: true });
  await maps.delete("a");
  await watching;
  assertEquals(seen, ["ADDED a", "ADDED b", "DELETED a"]);
  assert(fake.requests.filter(({ method, watch }) => method === "GET" && !watch).length >= 2);
});

Deno.test("a failure that says too little or too much is refused", () => {
  const { fake } = start();
  const wrong = [
    undefined,
    200,
    "500",
    {},
    { status: 500, cut: true },
    { code: 500 },
    { cut: "x" },
    { status: 500, times: 0 },
  ];
  for (const failure of wrong) assertThrows(() => fake.failNext(failure), UsageError, "failNext");
});
