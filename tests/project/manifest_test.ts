import { assert, assertEquals, assertFalse } from "@std/assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, rootManifest } from "../../scripts/npm/manifest.mjs";

const text = (path) => readFileSync(join(ROOT, path), "utf8");
const [deno, denoLock, npm, npmLock, testMap] = [
  "deno.json",
  "deno.lock",
  "package.json",
  "package-lock.json",
  "tests/import_map.json",
].map((path) => JSON.parse(text(path)));

Deno.test("package.json has the name, the version and the entries of deno.json", () => {
  assertEquals(npm, rootManifest(), "Run `deno task sync`");
  assertEquals(npmLock.version, deno.version, "Run `deno task sync`");
});

Deno.test("Deno and npm ask for the same packages, and lock the same versions", () => {
  for (const [name, range] of Object.entries({ ...npm.dependencies, ...npm.devDependencies })) {
    assertEquals(deno.imports[name], `npm:${name}@${range}`);
    const locked = npmLock.packages[`node_modules/${name}`].version;
    assertEquals(denoLock.specifiers[deno.imports[name]], locked, name);
  }
});

Deno.test("the tests run on the locked version of each package", () => {
  const wanted = { "@std/assert": "./support/assert.ts" };
  for (const [name, specifier] of Object.entries(deno.imports)) {
    if (specifier.startsWith("npm:")) {
      // The lock file writes a package's peers after its version.
      wanted[name] = `npm:${name}@${denoLock.specifiers[specifier].split("_")[0]}`;
    }
  }
  wanted["zod/"] = `${wanted.zod.replace(":", ":/")}/`;
  assertEquals(testMap.imports, wanted);
});

Deno.test("no lock file ties an install to a mirror or a package cache", () => {
  const addresses = (lock) =>
    [...text(lock).matchAll(/"(?:resolved|tarball)":\s*"([^"]*)"/g)].map((match) => match[1]);
  const foreign = ["deno.lock", "package-lock.json"].flatMap(addresses)
    .filter((url) => !url.startsWith("https://registry.npmjs.org/"));
  assertEquals(foreign, []);
});

Deno.test("npm test and npm start run Deno's tasks, and a git install downloads no Deno", () => {
  const [, runner] = npm.scripts.test.match(/^(npx --yes deno@[\d.]+) task test$/);
  assertEquals(npm.scripts.start, `${runner} task start`);
  assert(deno.tasks.test && deno.tasks.start);
  assertFalse("node_modules/deno" in npmLock.packages);
});
