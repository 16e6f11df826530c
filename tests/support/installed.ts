import { assertEquals } from "@std/assert";
import { join } from "node:path";
import { bundle } from "../../scripts/bundle.ts";
import { startControlPlane } from "../../scripts/control_plane/mod.ts";
import { installInto, packTarball } from "../../scripts/npm/install.ts";
import { ENTRIES, ROOT, rootManifest } from "../../scripts/npm/manifest.mjs";

/** Calls `use` with a real control plane, and a project that has installed the packed package. */
export async function withInstalledPackage(use) {
  const scratch = await Deno.makeTempDir({ prefix: "kubefetch-install-" });
  let plane;
  try {
    const project = join(scratch, "project");
    const tarball = await packTarball(scratch);
    await installInto(project, tarball);
    plane = await startControlPlane();
    await use({ plane, project, scratch, tarball });
  } finally {
    await plane?.stop();
    await Deno.remove(scratch, { recursive: true });
  }
}

// One bundle at a time: the end of each stops esbuild, and another under way would never end.
let idle = Promise.resolve();

/**
 * Bundles a program, whose imports are relative to the checkout, with the package in `project` in
 * the place of each entry's source. With `external`, the runtime is left to load the package.
 */
export function bundleWithPackage(project, program, { external = false, ...options } = {}) {
  const { name } = rootManifest();
  const installed = {
    name: "installed",
    setup: (build) =>
      build.onResolve({ filter: /mod\.ts$|^@kubefetch\// }, (args) => {
        if (args.pluginData) return undefined;
        const file = join(args.resolveDir, args.path);
        const entry = ENTRIES.find(({ path }) => join(ROOT, `${path}.ts`) === file);
        const path = entry ? name + entry.key.slice(1) : args.path;
        if (!path.startsWith(name)) return undefined;
        if (external) return { path, external };
        return build.resolve(path, { kind: args.kind, resolveDir: project, pluginData: true });
      }),
  };
  const nodePaths = [join(project, "node_modules")];
  const code = idle.then(() => bundle(program, { plugins: [installed], nodePaths, ...options }));
  idle = code.catch(() => {});
  return code;
}

/** Starts a program with no proxy variable and no cluster. `exited` gives its code and all that it printed. */
export function launch(program, args, { cwd, env }) {
  const noCluster = { HOME: cwd, KUBECONFIG: join(cwd, "none"), KUBERNETES_SERVICE_HOST: "" };
  const child = new Deno.Command(program, {
    args,
    cwd,
    clearEnv: true,
    env: { PATH: Deno.env.get("PATH"), NO_COLOR: "1", ...noCluster, ...env },
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const exited = child.output().then(({ code, stdout, stderr }) => {
    const text = new TextDecoder();
    return { code, stdout: text.decode(stdout), log: text.decode(stdout) + text.decode(stderr) };
  });
  return {
    exited,
    stop() {
      try {
        child.kill();
      } catch { /* It has exited already. */ }
      return exited;
    },
  };
}

/** Runs a program as `launch` does, and gives its output. It must succeed. */
export async function outputOf(program, args, options) {
  const { code, stdout, log } = await launch(program, args, options).exited;
  assertEquals(code, 0, log);
  return stdout;
}
