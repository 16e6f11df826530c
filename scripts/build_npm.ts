// The release build: dnt writes npm/dist, which `npm publish` then takes as it is.
import { build, emptyDir } from "@deno/dnt";
import { join } from "node:path";
import { finishPackage } from "./npm/finish.mjs";
import { DIST, ENTRIES, releaseManifest, ROOT } from "./npm/manifest.mjs";

// With `files`, dnt would warn that its .npmignore goes unread. `finishPackage` puts it back.
const { files: _files, ...manifest } = releaseManifest();

await emptyDir(DIST);
await build({
  cwd: ROOT,
  configFile: join(ROOT, "deno.json"),
  entryPoints: ENTRIES.map(({ key, path }) => ({ name: key, path: join(ROOT, `${path}.ts`) })),
  outDir: DIST,
  package: manifest,
  shims: {},
  // Node 20 has all that the source uses, and a polyfill would change the user's globals. The one
  // for `import.meta` cannot be turned off, but is added only where the source has `import.meta`.
  polyfills: {
    arrayFindLast: false,
    arrayFromAsync: false,
    errorCause: false,
    objectHasOwn: false,
    promiseWithResolvers: false,
    stringReplaceAll: false,
  },
  compilerOptions: { target: "ES2022", lib: ["ES2023", "DOM", "DOM.Iterable"] },
  declaration: "inline",
  scriptModule: "cjs",
  skipSourceOutput: true,
  // tests/package checks the types and the behaviour, on the tarball of either build.
  typeCheck: false,
  test: false,
  postBuild: finishPackage,
});
