import { allRuntimes, runProgram } from "../../support/program.ts";

async function serves({ assertEquals, assertRejects, ConfigMap, createClient, fake: load }) {
  const { createFakeCluster, serveFake } = await load();
  const fake = createFakeCluster();
  const { server, close } = await serveFake(fake);
  const maps = createClient({ server, retries: 0 }).api(ConfigMap);
  const url = `${server}/api/v1/namespaces/default/configmaps`;
  // The headers of a watch arrive before it has any event.
  const reader = (await fetch(`${url}?watch=true`)).body.getReader();
  await maps.create({ metadata: { name: "a" } });
  assertEquals(JSON.parse(new TextDecoder().decode((await reader.read()).value)).type, "ADDED");

  const large = await fetch(url, { method: "POST", body: "x".repeat(4 * 2 ** 20) });
  assertEquals((await large.json()).code, 413);
  const foreign = await fetch(url, { headers: { origin: "https://example.invalid" } });
  assertEquals((await foreign.json()).code, 403);

  const ended = reader.read().catch(() => {});
  await close();
  await ended;
  await assertRejects(() => maps.get("a"));
}

Deno.test("a fake is served, and leaves nothing open once closed", async (t) => {
  const dir = await Deno.makeTempDir();
  try {
    for (const runtime of await allRuntimes(dir)) {
      await t.step(runtime.name, async () => void await runProgram(runtime, serves, { dir }));
    }
  } finally {
    await Deno.remove(dir, { recursive: true });
  }
});
