import { assertEquals } from "@std/assert";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import ts from "typescript";
// Deno resolves only the packages that the program imports.
import "yaml";
import "zod/v4/core";
import { ENTRIES, ROOT } from "../../scripts/npm/manifest.mjs";
import { npmTool } from "../../scripts/tools.ts";

// `deno check` knows the newest JavaScript, and so would let `Promise.withResolvers` through.
Deno.test("the source compiles against the JavaScript and the modules of Node 20", async () => {
  // In Deno's cache, since a clone has no node_modules.
  const folderOf = (name) =>
    dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
  const options = {
    module: ts.ModuleKind.ES2022,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    target: ts.ScriptTarget.ES2022,
    lib: ["lib.es2023.d.ts", "lib.dom.d.ts", "lib.dom.iterable.d.ts", "lib.dom.asynciterable.d.ts"],
    typeRoots: [dirname(await npmTool("@types/node"))],
    types: ["node"],
    paths: { "zod/*": [join(folderOf("zod"), "*")], "yaml": [folderOf("yaml")] },
    allowImportingTsExtensions: true,
    noEmit: true,
    skipLibCheck: true,
    strict: true,
  };
  const program = ts.createProgram(ENTRIES.map(({ path }) => join(ROOT, `${path}.ts`)), options);
  const errors = ts.getPreEmitDiagnostics(program);
  assertEquals(errors.length, 0, `\n${ts.formatDiagnostics(errors, ts.createCompilerHost({}))}`);
});
