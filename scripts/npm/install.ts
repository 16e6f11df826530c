// Installs kubefetch as a user does, for the tests and benchmarks of the built package.
import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { run } from "../control_plane/programs.ts";
import { ROOT } from "./manifest.mjs";

const QUIET = ["--no-audit", "--no-fund", "--prefer-offline"];

/** Copies what a clone would hold, changes that are not yet committed included, into `folder`. */
export async function copyCheckout(folder: string): Promise<void> {
  const listed = await run("git", ["ls-files", "-z", "-co", "--exclude-standard"], ROOT);
  for (const file of listed.split("\0").filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(folder, file));
  }
}

/**
 * Builds and packs a copy of the checkout under `scratch`, and gives the tarball's path.
 * `KUBEFETCH_TARBALL` names one to use instead, such as the release build's.
 */
export async function packTarball(scratch: string): Promise<string> {
  const given = Deno.env.get("KUBEFETCH_TARBALL");
  if (given) return resolve(given);
  const copy = join(scratch, "packed");
  await copyCheckout(copy);
  await run("npm", ["ci", "--ignore-scripts", ...QUIET], copy);
  const printed = await run("npm", ["pack", "--silent"], copy);
  return join(copy, printed.trim().split("\n").at(-1)!);
}

/** Makes a new project in `folder`, and installs a tarball or a git URL in it. */
export async function installInto(folder: string, source: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), `{ "private": true }\n`);
  await run("npm", ["install", ...QUIET, source], folder);
}
