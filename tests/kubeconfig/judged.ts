// Cases that kubectl must pass as well: where a runtime is `{ kubectl }`, it is run in the place of
// connect(). `differs` marks each place where kubectl is known to do otherwise, and is checked too.
import { assert, assertEquals, assertMatch } from "@std/assert";
import { runCommand } from "../support/program.ts";

async function askKubectl(lab, { options = {}, ...where }) {
  const flags = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  const command = [lab.runtime.kubectl, "get", "configmap", "who", "-o=json", ...flags];
  const { code, stdout, stderr } = await runCommand(command, { dir: lab.dir, ...where });
  return code ? { error: { message: stderr } } : { seen: JSON.parse(JSON.parse(stdout).data.seen) };
}

function ask(lab, { options, ...where }) {
  if (lab.runtime.kubectl) return askKubectl(lab, { options, ...where });
  return lab.run(async ({ connect, ConfigMap, failure }, options) => {
    const asked = connect({ ...options, retries: 0 }).then((kube) =>
      kube.api(ConfigMap).get("who")
    );
    return await asked.then(
      ({ data }) => ({ seen: JSON.parse(data.seen) }),
      async () => ({ error: await failure(asked) }),
    );
  }, { arg: options, ...where });
}

/** Asserts what the server sees of a request. `how` has `options`, `env` and `cwd`. */
export async function assertSeen(lab, expected, { differs, ...how } = {}) {
  const { seen, error } = await ask(lab, how);
  if (differs && lab.runtime.kubectl) {
    if (differs instanceof RegExp) return assertMatch(error.message, differs);
    expected = differs;
  }
  assert(seen, error?.message);
  assertEquals(Object.fromEntries(Object.keys(expected).map((key) => [key, seen[key]])), expected);
}

/** Asserts that the request fails with an error of this class, which gives no secret away. */
export async function assertFails(lab, pattern, { name = "UsageError", differs, ...how } = {}) {
  const { error } = await ask(lab, how);
  if (lab.runtime.kubectl) return assertEquals(!error, !!differs, error?.message);
  assert(error, "It succeeded");
  assertMatch(error.message, pattern);
  assertEquals(error.name, name);
  assertEquals(error.logged.match(/.*secret-.*/)?.[0], undefined);
}
