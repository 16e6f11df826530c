// yaml has two builds, and each fails somewhere. The one for Node is CommonJS that requires
// "process", which a user's ESM bundle cannot do. The one for the web is ESM, which Jest cannot
// require. So `node/` and `script/` hold the second, in their own format.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, sep } from "node:path";
import * as esbuild from "esbuild";
import { DIST, readJson } from "./manifest.mjs";

/** @param {string} name */
const manifestOf = (name) =>
  createRequire(join(DIST, "esm", "mod.js")).resolve(`${name}/package.json`);

/** The path of yaml's build for the web. */
export function webYaml() {
  const manifest = manifestOf("yaml");
  return join(dirname(manifest), readJson(manifest).exports["."].default);
}

/**
 * The comment above a file that holds parts of a package.
 *
 * @param {string} name
 */
export function licenceNotice(name) {
  const manifest = manifestOf(name);
  const licence = readFileSync(join(dirname(manifest), "LICENSE"), "utf8");
  return `/*! This file holds parts of ${name} ${readJson(manifest).version}.\n\n${licence}*/\n`;
}

/** Writes `script/yaml.js`, and has the other files of `script/` require it. */
export async function giveScriptItsYaml() {
  const script = join(DIST, "script");
  const outfile = join(script, "yaml.js");
  for (const name of readdirSync(script, { recursive: true, encoding: "utf8" })) {
    if (!name.endsWith(".js")) continue;
    const file = join(script, name);
    const path = `./${relative(dirname(file), outfile).replaceAll(sep, "/")}`;
    const text = readFileSync(file, "utf8");
    writeFileSync(file, text.replaceAll('require("yaml")', `require("${path}")`));
  }
  await esbuild.build({
    entryPoints: [webYaml()],
    outfile,
    bundle: true,
    format: "cjs",
    target: "es2022",
    banner: { js: licenceNotice("yaml") },
  });
}
