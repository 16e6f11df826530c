import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { run } from "../../scripts/control_plane/programs.ts";
import { copyCheckout, installInto } from "../../scripts/npm/install.ts";
import { stepThrough } from "../support/cases.ts";
import { withInstalledPackage } from "../support/installed.ts";
import { LOADER_CASES } from "./loader_cases.ts";
import { TARBALL_CASES } from "./tarball_cases.ts";
import { USE_CASES } from "./use_cases.ts";

/** Commits a copy of the checkout, and gives a project that has installed it by its git URL. */
async function installFromGit(scratch) {
  const [repository, project] = [join(scratch, "repository"), join(scratch, "from-git")];
  await copyCheckout(repository);
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"];
  for (const command of ["init", "add -A", "commit -m Test"]) {
    await run(
      "git",
      [...settings.flatMap((one) => ["-c", one]), ...command.split(" ")],
      repository,
    );
  }
  await installInto(project, `git+${pathToFileURL(repository)}`);
  return project;
}

const steps = (t, cases, setting) => stepThrough(t, cases, (check) => check(setting));

Deno.test(
  "the npm package",
  { sanitizeOps: false, sanitizeResources: false },
  (t) =>
    withInstalledPackage(async (setting) => {
      await t.step(
        "from its tarball",
        (t) => steps(t, { ...USE_CASES, ...TARBALL_CASES, ...LOADER_CASES }, setting),
      );
      await t.step("from a git URL", async (t) => {
        await steps(t, USE_CASES, { ...setting, project: await installFromGit(setting.scratch) });
      });
    }),
);
