// KUBEFETCH_RUNTIME=text picks runtimes, and KUBEFETCH_CASE cases.
import { kubectlPath } from "../../../scripts/control_plane/programs.ts";
import { CASES, JUDGED_CASES } from "../../kubeconfig/cases.ts";
import { runCases } from "../../kubeconfig/lab.ts";
import { allRuntimes } from "../../support/program.ts";

const noSanitizers = { sanitizeOps: false, sanitizeResources: false };

Deno.test("kubectl does what the cases ask of connect()", noSanitizers, async (t) => {
  await runCases(t, { kubectl: await kubectlPath() }, JUDGED_CASES);
});

Deno.test("connect() on other runtimes", noSanitizers, async (t) => {
  const dir = await Deno.makeTempDir();
  try {
    for (const runtime of await allRuntimes(dir)) {
      if (runtime.name !== "Deno") await t.step(runtime.name, (t) => runCases(t, runtime, CASES));
    }
  } finally {
    await Deno.remove(dir, { recursive: true });
  }
});
