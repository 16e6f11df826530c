// The means by which the other tests are picked, and by which they fail.
import { assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "node:path";
import { ROOT } from "../../scripts/npm/manifest.mjs";

const TEST = `import { stepThrough } from "${new URL("../support/cases.ts", import.meta.url)}";
const cases = {
  "one that passes": () => {},
  "one that fails": () => Promise.reject(new Error("On purpose")),
};
Deno.test("a table", (t) => stepThrough(t, cases, (run) => run()));
`;

async function runTests(wanted, ...args) {
  const cwd = await Deno.makeTempDir();
  try {
    await Deno.writeTextFile(join(cwd, "a_test.ts"), TEST);
    const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
      args: ["run", "-A", "--no-config", join(ROOT, "scripts/run_tests.ts"), ...args, "a_test.ts"],
      cwd,
      env: { KUBEFETCH_CASE: wanted, NO_COLOR: "1" },
    }).output();
    const text = new TextDecoder();
    return { code, log: text.decode(stdout) + text.decode(stderr) };
  } finally {
    await Deno.remove(cwd, { recursive: true });
  }
}

Deno.test("one case runs alone by its name", async () => {
  const { code, log } = await runTests("passes", "--filter=table");
  assertEquals(code, 0, log);
  assertStringIncludes(log, "one that passes ... ok");
});

Deno.test("a name that matches nothing fails", async () => {
  for (const args of [["misspelt"], ["", "--filter", "misspelt"]]) {
    const { code, log } = await runTests(...args);
    assertEquals([code, /^No (case has|test matches)/m.test(log)], [1, true], log);
  }
});

Deno.test("a failure gives its case's file and line, and its own error", async () => {
  const { code, log } = await runTests("");
  assertEquals(code, 1);
  assertStringIncludes(log, "The case at a_test.ts:4 failed");
  assertStringIncludes(log, "On purpose");
});
