// Writes the snapshot of the public API, which tests/package compares with the source.
import { readPublicApi } from "./declarations.ts";
import { renderSnapshot, SNAPSHOT_FILE } from "./snapshot.ts";

await Deno.writeTextFile(SNAPSHOT_FILE, renderSnapshot(readPublicApi()));
