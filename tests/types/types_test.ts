import { assert } from "@std/assert";

Deno.test("the public types narrow, and refuse what they should", async () => {
  const { success, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["check", "--no-lock", "--import-map=../import_map.json", "client.ts"],
    cwd: new URL(".", import.meta.url),
  }).output();
  assert(success, new TextDecoder().decode(stderr));
});
