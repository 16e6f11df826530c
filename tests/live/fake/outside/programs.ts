import { join } from "node:path";
import { createFakeCluster, serveFake } from "../../../../src/fake/mod.ts";
import { runCommand } from "../../../support/program.ts";

/** Calls `work` with a fake that is served, and a folder that holds its kubeconfig. */
export async function withServedFake(options, work) {
  const fake = createFakeCluster({ validate: true, ...options });
  const served = await serveFake(fake);
  const dir = await Deno.makeTempDir();
  const kubeconfig = join(dir, "kubeconfig");
  await Deno.writeTextFile(kubeconfig, served.kubeconfigText);
  try {
    return await work({ fake, dir, kubeconfig });
  } finally {
    await served.close();
    await Deno.remove(dir, { recursive: true });
  }
}

/** Gives `run(line, input?)`, which starts a program that knows of one cluster only. */
export const runnerOf = (program, { dir, kubeconfig }) => (line, input) =>
  runCommand([program, ...line.split(" ")], { dir, env: { KUBECONFIG: kubeconfig }, input });
