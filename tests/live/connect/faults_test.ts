import { allRuntimes } from "../../support/program.ts";
import { allScenarios, assertSurvives } from "../../transport/faults.ts";

Deno.test("at any stage, an abort, a timeout or a cut has one outcome, and the process ends well", {
  sanitizeOps: false,
  sanitizeResources: false,
}, async (t) => {
  const dir = await Deno.makeTempDir();
  try {
    const scenarios = allScenarios();
    for (const runtime of await allRuntimes(dir)) {
      const name = `${scenarios.length} scenarios on ${runtime.name}`;
      await t.step(name, () => assertSurvives(runtime, scenarios));
    }
  } finally {
    await Deno.remove(dir, { recursive: true });
  }
});
