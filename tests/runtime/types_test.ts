import { fileURLToPath } from "node:url";
import { mustRun } from "../support/examples.ts";

Deno.test("the runtime's types follow what is read, and refuse what they should", () =>
  mustRun(
    Deno.execPath(),
    ["check", "--quiet", "--no-lock", "--import-map=../import_map.json", "types.ts"],
    { cwd: fileURLToPath(new URL(".", import.meta.url)) },
  ));
