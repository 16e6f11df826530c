// Type-checks and runs each `ts` block of the manual as a program, a page's blocks in order, with
// KUBECONFIG naming a real cluster. `docs/PAGE.ts` beside this file may export `setUp({ kube,
// plane, dir })` for that page, which may give a function that cleans up. `dir` is where they run.
import { assert } from "@std/assert";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { createClient } from "../../mod.ts";
import { startControlPlane } from "../../scripts/control_plane/mod.ts";
import { denoDir } from "../support/deno_dir.ts";

const ROOT = new URL("../../", import.meta.url);
const read = (path) => Deno.readTextFileSync(new URL(path, ROOT));

function importMap() {
  const { name, exports } = JSON.parse(read("deno.json"));
  const { imports } = JSON.parse(read("tests/import_map.json"));
  imports["@std/assert"] = new URL("tests/support/assert.ts", ROOT).href;
  for (const [entry, file] of Object.entries(exports)) {
    imports[name + entry.slice(1)] = new URL(file, ROOT).href;
  }
  return { imports, nodeModulesDir: "none", lock: false };
}

async function deno(args, options) {
  const signal = AbortSignal.timeout(300_000);
  const output = await new Deno.Command(Deno.execPath(), { args, signal, ...options }).output();
  const text = new TextDecoder();
  assert(output.success, text.decode(output.stdout) + text.decode(output.stderr));
}

const pages = [...Deno.readDirSync(new URL("docs", ROOT))].map(({ name }) => `docs/${name}`);

for (const page of ["README.md", ...pages.sort()].filter((name) => name.endsWith(".md"))) {
  const blocks = [...read(page).matchAll(/^```ts\n(.*?)^```$/gms)].map((match) => match[1]);
  if (!blocks.length) continue;
  Deno.test(
    `the examples of ${page} run`,
    { sanitizeOps: false, sanitizeResources: false },
    async (t) => {
      const plane = await startControlPlane({ controllers: true });
      const dir = join(plane.dir, "examples");
      let cleanUp;
      try {
        await Deno.mkdir(dir);
        await Deno.writeTextFile(join(dir, "deno.json"), JSON.stringify(importMap()));
        const setUpFile = new URL(
          `docs/${basename(page, ".md").toLowerCase()}.ts`,
          import.meta.url,
        );
        if (existsSync(setUpFile)) {
          const kube = createClient({
            server: plane.server,
            token: plane.token,
            fetch: plane.fetch,
          });
          cleanUp = await (await import(setUpFile.href)).setUp({ kube, plane, dir });
        }
        const files = blocks.map((_, index) => `example_${index + 1}.ts`);
        blocks.forEach((block, index) => Deno.writeTextFileSync(join(dir, files[index]), block));
        await t.step("they type-check", () => deno(["check", ...files], { cwd: dir }));
        const env = {
          KUBECONFIG: plane.kubeconfig,
          HOME: dir,
          KUBERNETES_SERVICE_HOST: "",
          DENO_DIR: denoDir(),
          DENO_CERT: plane.caFile,
          KUBE_SERVER: plane.server,
          KUBE_TOKEN: plane.token,
        };
        for (const file of files) {
          await t.step(file, () => deno(["run", "-A", file], { cwd: dir, env }));
        }
      } finally {
        await cleanUp?.();
        await plane.stop();
      }
    },
  );
}
