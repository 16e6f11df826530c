import { assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "node:path";
import { ROOT } from "../../scripts/npm/manifest.mjs";
import { toolPath } from "../../scripts/tools.ts";

Deno.test("JSR takes the package, with no slow type and no warning", async () => {
  const { success, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["publish", "--dry-run", "--allow-dirty"],
    cwd: ROOT,
    env: { NO_COLOR: "1" },
  }).output();
  const log = new TextDecoder().decode(stderr);
  assertEquals(success, true, log);
  assertStringIncludes(log, "Checking for slow types");
  assertEquals(log.match(/^warning.*/gim), null);
});

Deno.test("the workflows pass actionlint", async () => {
  const files = ["ci.yml", "release.yml"].map((name) => join(ROOT, ".github/workflows", name));
  const { success, stdout } = await new Deno.Command(await toolPath("actionlint"), { args: files })
    .output();
  assertEquals(success, true, new TextDecoder().decode(stdout));
});
