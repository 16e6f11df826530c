// Writes src/kinds/ and src/schemas/generated/ from the discovery documents, the OpenAPI and the
// answers of real servers. With --check it changes nothing, and fails where the committed
// files differ.
import { fileURLToPath } from "node:url";
import { join } from "node:path";
import { startControlPlane } from "./control_plane/mod.ts";
import { run } from "./control_plane/programs.ts";
import { nullableFields } from "./kinds/nulls.ts";
import { readApi } from "./kinds/openapi.ts";
import { renderKinds } from "./kinds/render.ts";
import { renderSchemas } from "./kinds/render_schemas.ts";

const plane = await startControlPlane();
const api = await readApi(plane).finally(() => plane.stop());
const nullable = await nullableFields(api);

const root = fileURLToPath(new URL("..", import.meta.url));
const checking = Deno.args.includes("--check");
const folders = {
  "src/kinds": renderKinds(api, nullable),
  "src/schemas/generated": renderSchemas(api, nullable),
};
for (const [folder, files] of Object.entries(folders)) {
  const target = join(root, folder);
  const out = checking ? await Deno.makeTempDir() : target;
  await Deno.remove(out, { recursive: true });
  await Deno.mkdir(out);
  for (const [name, text] of files) await Deno.writeTextFile(join(out, name), text);
  await run(Deno.execPath(), ["fmt", "--config", join(root, "deno.json"), out]);
  if (checking) {
    const { code } = await new Deno.Command("diff", { args: ["-ru", target, out] }).spawn().status;
    await Deno.remove(out, { recursive: true });
    Deno.exitCode ||= code;
  }
}
console.log(
  `${api.kinds.size} kinds of Kubernetes ${plane.version}, ${nullable.size} nullable fields`,
);
