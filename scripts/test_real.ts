// Usage: deno task test:real [VERSION ...]
// Runs the conformance suite on each version, and the tests that need a real server on the newest.
import { NEWEST } from "./control_plane/programs.ts";

// One file more than there are cores, since a suite often waits for a controller: the garbage
// collector looks for new kinds only twice a minute.
const jobs = Deno.env.get("DENO_JOBS") || String(navigator.hardwareConcurrency + 1);

for (const version of Deno.args.length ? Deno.args : ["1.20.3", "1.25.3", NEWEST]) {
  console.log(`\nKubernetes ${version}`);
  const folders = version === NEWEST ? ["tests/conformance", "tests/live"] : ["tests/conformance"];
  const { code } = await new Deno.Command(Deno.execPath(), {
    args: ["task", "run-tests", "--parallel", ...folders],
    env: { KUBEFETCH_SERVER: version, DENO_JOBS: jobs },
  }).spawn().status;
  if (code) Deno.exit(code);
}
