// Usage: deno task run-tests [FLAGS OF deno test] [FILE ...]
// Runs `deno test`, and fails where KUBEFETCH_CASE or --filter matched nothing, as it would not.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const importMap = fileURLToPath(new URL("../tests/import_map.json", import.meta.url));
const wanted = Deno.env.get("KUBEFETCH_CASE");
const isFiltered = Deno.args.some((arg) => /^--filter(=|$)/.test(arg));

/** The report lists the tests that were filtered out too, as skipped. */
const hasRunAny = (report: string): boolean =>
  report.split("<testcase ").slice(1).some((test) => !test.includes("<skipped"));

async function runTests(scratch: string): Promise<number> {
  const [tally, report] = [join(scratch, "tally"), join(scratch, "report.xml")];
  const flags = ["-A", "--no-check", "--no-lock", `--import-map=${importMap}`];
  if (isFiltered) flags.push(`--junit-path=${report}`);
  const child = new Deno.Command(Deno.execPath(), {
    args: ["test", ...flags, ...Deno.args],
    env: { KUBEFETCH_TALLY: tally },
  }).spawn();
  Deno.addSignalListener("SIGINT", () => child.kill("SIGINT"));
  if (Deno.build.os !== "windows") Deno.addSignalListener("SIGTERM", () => child.kill("SIGINT"));
  const { code } = await child.status;
  if (code) return code;
  if (wanted && !existsSync(tally)) {
    console.error(`No case has "${wanted}" in its name. For a plain Deno.test, use --filter.`);
    return 1;
  }
  if (isFiltered && !hasRunAny(Deno.readTextFileSync(report))) {
    console.error("No test matches --filter. For a case in a table, set KUBEFETCH_CASE.");
    return 1;
  }
  return 0;
}

const scratch = await Deno.makeTempDir({ prefix: "kubefetch-tests-" });
Deno.exit(await runTests(scratch).finally(() => Deno.remove(scratch, { recursive: true })));
