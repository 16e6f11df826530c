// The package in the hands of a user's bundler or test runner.
import { assert, assertEquals } from "@std/assert";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as esbuild from "esbuild";
import { ENTRIES, rootManifest } from "../../scripts/npm/manifest.mjs";
import { npmInstall, toolPath } from "../../scripts/tools.ts";
import { outputOf } from "../support/installed.ts";

const PACKAGE = rootManifest().name;
const JEST = ["jest@30.5.2", "jest-environment-jsdom@30.5.2"];

/** Imports every library, reads YAML, and reaches the cluster through a kubeconfig. */
const PROGRAM = `
  ${
  ENTRIES.filter(({ key }) => key !== "./cli")
    .map(({ key, bundle }) => `export * as ${bundle} from "${PACKAGE}${key.slice(1)}";`).join("\n")
}
  import { Namespace } from "${PACKAGE}/kinds";
  import { connect } from "${PACKAGE}/kubeconfig";
  import { parseManifests } from "${PACKAGE}/manifests";
  const [{ metadata }] = parseManifests("apiVersion: v1\\nkind: Namespace\\nmetadata:\\n  name: default");
  connect().then((kube) => kube.api(Namespace).get(metadata.name))
    .then(({ status }) => console.log(status.phase));`;

const runsBundled = (format, name) => async ({ plane, project, scratch }) => {
  // Outside the project, where no node_modules can make up for what the bundle lacks.
  const outfile = join(scratch, name);
  const stdin = { contents: PROGRAM, resolveDir: project };
  await esbuild.build({ stdin, outfile, format, bundle: true, platform: "node" })
    .finally(() => esbuild.stop());
  const options = { cwd: scratch, env: { KUBECONFIG: plane.kubeconfig } };
  assertEquals(await outputOf(await toolPath("node20"), [outfile], options), "Active\n");
};

export const LOADER_CASES = {
  "runs from esbuild's ESM bundle for Node": runsBundled("esm", "bundled.mjs"),
  "runs from esbuild's CommonJS bundle for Node": runsBundled("cjs", "bundled.cjs"),

  async "loads every entry under Jest with jsdom"({ project }) {
    const modules = join(await npmInstall(JEST), "node_modules");
    const file = "jsdom.cjs";
    await Deno.copyFile(new URL(`consumer/${file}`, import.meta.url), join(project, file));
    const config = { testEnvironment: join(modules, "jest-environment-jsdom"), testRegex: file };
    const args = [join(modules, "jest/bin/jest.js"), "--config", JSON.stringify(config)];
    await outputOf(await toolPath("node24"), args, { cwd: project });
  },

  "keeps yaml's licence with its code"({ project }) {
    const licence = readFileSync(join(project, "node_modules/yaml/LICENSE"), "utf8");
    const installed = join(project, "node_modules", PACKAGE);
    const copies = readdirSync(installed, { recursive: true })
      .filter((name) => /\.[cm]?js$/.test(name))
      .map((name) => readFileSync(join(installed, name), "utf8"))
      .filter((text) => text.includes('"YAMLParseError"'));
    assertEquals(copies.length, 3, "two in node/, and one in script/");
    assert(copies.every((text) => text.includes(licence)));
  },
};
