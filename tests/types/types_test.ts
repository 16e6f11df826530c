import { assert, assertMatch } from "@std/assert";

async function check(file) {
  const { success, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["check", "--quiet", "--no-lock", "--import-map=../import_map.json", file],
    cwd: new URL(".", import.meta.url),
    env: { NO_COLOR: "1" },
  }).output();
  return { success, errors: new TextDecoder().decode(stderr) };
}

Deno.test("the public types narrow, and refuse what they should", async () => {
  const { success, errors } = await check("client.ts");
  assert(success, errors);
});

Deno.test("a wrapper, a mock and a client written by hand need no cast", async () => {
  const { success, errors } = await check("wrappers.ts");
  assert(success, errors);
});

Deno.test("a misspelt field gets a short error that names it", async () => {
  const [first] = (await check("misspelt.ts")).errors.split("\napps.apply");
  assertMatch(first, /^TS\d+ .*'replica' does not exist.*'replicas'/);
  assert(first.length < 600, first);
});
