// Brings package.json up to date with the name, the version and the entries of deno.json.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, rootManifest } from "./manifest.mjs";

writeFileSync(join(ROOT, "package.json"), `${JSON.stringify(rootManifest(), null, 2)}\n`);
