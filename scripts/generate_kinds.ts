// Writes src/kinds/ from the discovery documents and the OpenAPI of a real server.
// With --check it changes nothing, and fails where the committed files differ.
import { fileURLToPath } from "node:url";
import { join } from "node:path";
import { startControlPlane } from "./control_plane/mod.ts";
import { run } from "./control_plane/programs.ts";
import { type Kind, type OpenApiSchema, renderKinds } from "./kinds/render.ts";

interface Discovered {
  name: string;
  kind: string;
  namespaced: boolean;
}

const STABLE = /^apis?\/(?:(.+)\/)?(v\d+)$/;

const plane = await startControlPlane();
const kinds: Kind[] = [];
const schemas: Record<string, OpenApiSchema> = {};
try {
  const read = async <T>(path: string): Promise<T> => {
    const headers = { authorization: `Bearer ${plane.token}` };
    const response = await plane.fetch(`${plane.server}/${path}`, { headers });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return await response.json();
  };
  const { groups } = await read<{ groups: { versions: { groupVersion: string }[] }[] }>("apis");
  const paths = groups.flatMap((group) => group.versions.map((v) => `apis/${v.groupVersion}`));
  // The core group and each preferred version come first, and so get the plain names.
  for (const path of ["api/v1", ...paths]) {
    const [, group = "", version] = STABLE.exec(path) ?? [];
    if (!version) continue;
    const document = await read<{ components: { schemas: typeof schemas } }>(`openapi/v3/${path}`);
    Object.assign(schemas, document.components.schemas);
    const { resources } = await read<{ resources: Discovered[] }>(path);
    for (const { name, kind, namespaced } of resources.filter((r) => !r.name.includes("/"))) {
      const subresources = resources.filter((r) => r.name.startsWith(`${name}/`))
        .map((r) => r.name.split("/")[1]).sort();
      kinds.push({ group, version, kind, plural: name, namespaced, subresources });
    }
  }
} finally {
  await plane.stop();
}

const root = fileURLToPath(new URL("..", import.meta.url));
const target = join(root, "src/kinds");
const checking = Deno.args.includes("--check");
const out = checking ? await Deno.makeTempDir() : target;
await Deno.remove(out, { recursive: true });
await Deno.mkdir(out);
for (const [name, text] of renderKinds(kinds, schemas)) {
  await Deno.writeTextFile(join(out, name), text);
}
await run(Deno.execPath(), ["fmt", "--config", join(root, "deno.json"), out]);
if (checking) {
  const { code } = await new Deno.Command("diff", { args: ["-ru", target, out] }).spawn().status;
  await Deno.remove(out, { recursive: true });
  if (code) Deno.exit(code);
}
console.log(`${kinds.length} kinds of Kubernetes ${plane.version}`);
