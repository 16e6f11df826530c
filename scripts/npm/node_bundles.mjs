// Node pays for each file that it loads, and zod/mini alone is about eighty of them. So under the
// `node` condition each entry is a bundle, which holds the part of zod that kubefetch uses.
// Bundlers for the web take the plain files instead, and share zod with the user's own schemas.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import * as esbuild from "esbuild";
import { DIST, ENTRIES, readJson } from "./manifest.mjs";

const OUT = join(DIST, "node");
const TARGET = "node20";

/** @param {{ path: string }} entry */
const compiled = ({ path }) => join(DIST, "esm", `${path}.js`);

/**
 * esbuild makes a chunk for each set of entries that share code, which would cut the main entry
 * into a dozen files. Where every other entry imports all of it, it stays nearly whole. So for kinds.
 *
 * @type {esbuild.Plugin}
 */
const fewChunks = {
  name: "few-chunks",
  setup(build) {
    const whole = ENTRIES.filter(({ key }) => key === "." || key === "./kinds").map(compiled);
    const others = ENTRIES.map(compiled).filter((file) => !whole.includes(file));
    const imports = whole.map((file) => `\nimport ${JSON.stringify(file)};`).join("");
    build.onLoad(
      { filter: /mod\.js$/ },
      ({ path }) =>
        others.includes(path) ? { contents: readFileSync(path, "utf8") + imports } : undefined,
    );
  },
};

function zodNotice() {
  const manifest = createRequire(join(DIST, "esm", "mod.js")).resolve("zod/package.json");
  const licence = readFileSync(join(dirname(manifest), "LICENSE"), "utf8");
  return `/*! This file holds parts of zod ${readJson(manifest).version}.\n\n${licence}*/\n`;
}

/** Writes `node/`, as ESM and as CommonJS, from the compiled files in `esm/`. */
export async function writeNodeBundles() {
  const { outputFiles, metafile } = await esbuild.build({
    absWorkingDir: DIST,
    entryPoints: ENTRIES.map((entry) => ({ in: compiled(entry), out: entry.bundle })),
    outdir: OUT,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: TARGET,
    external: ["yaml"],
    plugins: [fewChunks],
    metafile: true,
    write: false,
  });
  mkdirSync(OUT);
  for (const { path, text } of outputFiles) {
    const { inputs } = metafile.outputs[`node/${basename(path)}`];
    const holdsZod = Object.keys(inputs).some((input) => input.includes("node_modules/zod/"));
    const notice = holdsZod ? zodNotice() : "";
    const isBin = basename(path) === "cli.mjs";
    const head = isBin ? "#!/usr/bin/env node\n" : "";
    const esm = text.replace(/^#!.*\n/, "");
    writeFileSync(path, head + notice + esm, { mode: isBin ? 0o755 : 0o644 });

    // esbuild splits only ESM, so the CommonJS copy is the same chunks, converted one by one.
    const { code } = await esbuild.transform(esm.replace(/("\.\/[\w-]+)\.mjs"/g, '$1.cjs"'), {
      format: "cjs",
      platform: "node",
      target: TARGET,
      // `import()` becomes a lazy `require`, since a loader such as Jest's has no `import()`.
      supported: { "dynamic-import": false },
      banner: `${notice}"use strict";`,
    });
    writeFileSync(path.replace(/mjs$/, "cjs"), code);
  }
  await esbuild.stop();
}
