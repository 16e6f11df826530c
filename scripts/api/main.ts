// Usage: deno task api [--release]
// Writes the snapshot of the public API, which tests/package compares with the source. With
// --release it also records the names, none of which may then disappear.
import { readPublicApi } from "./declarations.ts";
import { lostSince, RELEASED_FILE, renderNames } from "./released.ts";
import { renderSnapshot, SNAPSHOT_FILE } from "./snapshot.ts";

const api = readPublicApi();
await Deno.writeTextFile(SNAPSHOT_FILE, renderSnapshot(api));
const lost = lostSince(await Deno.readTextFile(RELEASED_FILE), api);
if (lost.length) {
  console.error(`These were released, and are gone:\n${lost.join("\n")}`);
  Deno.exit(1);
}
if (Deno.args.includes("--release")) await Deno.writeTextFile(RELEASED_FILE, renderNames(api));
