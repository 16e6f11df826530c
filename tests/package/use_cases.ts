// What must hold of the package wherever it was installed from. `project` has installed it.
import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createClient, isNotFound } from "../../mod.ts";
import { ENTRIES, ROOT, rootManifest } from "../../scripts/npm/manifest.mjs";
import { toolPath } from "../../scripts/tools.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { randomName } from "../support/context.ts";
import { outputOf } from "../support/installed.ts";

const { name: PACKAGE, dependencies } = rootManifest();

/** Every entry but the command, which runs when it is imported. */
const LIBRARIES = ENTRIES.filter(({ key }) => key !== "./cli");

/** Runs a file of consumer/ in the project, and gives the JSON that it printed. */
async function consume(tool, project, [file, ...args], env) {
  await Deno.copyFile(new URL(`consumer/${file}`, import.meta.url), join(project, file));
  return JSON.parse(await outputOf(await toolPath(tool), [file, ...args], { cwd: project, env }));
}

const adminOf = ({ server, token, fetch }) => createClient({ server, token, fetch });
const kubeconfigEnv = (plane) => ({ KUBECONFIG: plane.kubeconfig });

const deletes = (how) => async ({ plane, project }) => {
  for (const tool of ["node20", "node-lts", "bun"]) {
    const name = randomName(how);
    const env = {
      KUBE_SERVER: plane.server,
      KUBE_TOKEN: plane.token,
      NODE_EXTRA_CA_CERTS: plane.caFile,
    };
    assertEquals(await consume(tool, project, ["delete.cjs", how, name], env), {
      deleted: ["Status", "gone", true],
      error: [true, true, false],
      isNotFound: true,
      resolved: "ConfigMap",
      twoCopies: how === "mixed",
    }, tool);
    assert(isNotFound(await assertRejects(() => adminOf(plane).api(ConfigMap).get(name))));
  }
};

export const USE_CASES = {
  "deletes an object through import": deletes("import"),
  "deletes an object through require": deletes("require"),
  "keeps instanceof, and clients, good between the ESM and CommonJS copies": deletes("mixed"),

  async "connects by a kubeconfig"({ plane, project }) {
    for (const tool of ["node20", "node-lts", "bun"]) {
      const states = await consume(tool, project, ["connect.cjs"], kubeconfigEnv(plane));
      assertEquals(states, ["gone", "gone"], tool);
    }
  },

  async "exports what the source does, from its bundles and from its plain files"({ project }) {
    const installed = join(project, "node_modules", PACKAGE);
    const { exports } = JSON.parse(await Deno.readTextFile(join(installed, "package.json")));
    const wanted = {};
    for (const { key, path } of LIBRARIES) {
      const names = Object.keys(await import(pathToFileURL(join(ROOT, `${path}.ts`)).href)).sort();
      wanted[PACKAGE + key.slice(1)] = [names, names];
      const plain = ["import", "require"].map((how) => join(installed, exports[key][how].default));
      wanted[plain.join()] = [names, names];
    }
    const found = await consume("node20", project, ["entries.cjs", ...Object.keys(wanted)]);
    assertEquals(found, wanted);
  },

  async "works with the user's own zod, classic or mini"({ project }) {
    assertEquals(await consume("node20", project, ["zod.mjs"]), true);
  },

  async "has the command kubefetch"({ plane, project }) {
    const metadata = { name: randomName("held"), finalizers: ["example.com/hold"] };
    await adminOf(plane).api(ConfigMap).create({ metadata });
    await adminOf(plane).api(ConfigMap).delete(metadata.name);
    const bin = join(project, "node_modules/.bin/kubefetch");
    const args = ["why", `configmap/${metadata.name}`];
    const env = kubeconfigEnv(plane);
    assertStringIncludes(await outputOf(bin, args, { cwd: project, env }), "example.com/hold");
  },

  "installs its own dependencies and nothing else"({ project }) {
    const packages = readdirSync(join(project, "node_modules"), { recursive: true })
      .map((path) => `/node_modules/${path}`)
      .flatMap((path) =>
        path.match(/\/node_modules\/((@[^/]+\/)?[^/@]+)\/package.json$/)?.[1] ?? []
      );
    assertEquals(packages.sort(), [PACKAGE, ...Object.keys(dependencies)].sort());
  },
};
