// Installs each client in a project of its own, and runs jobs there.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "../bundle.ts";
import type { ControlPlane } from "../control_plane/mod.ts";
import { installInto, packTarball } from "../npm/install.ts";
import { npmInstall } from "../tools.ts";
import type { Finding } from "./clients/worker.ts";

export const NAMES = ["raw", "kubefetch", "connect", "official", "fluent"] as const;

/** `connect` is kubefetch through `connect()`. */
export type Name = typeof NAMES[number];

/** The folder of each client's project. */
export type Projects = Record<Name, string>;

/** What one job cost. */
export interface Cost extends Finding {
  cpuMs: number;
  peakMb: number;
}

/** The server that a job talks to: the control plane, or what stands in its place. */
export type Target = Pick<ControlPlane, "server" | "token" | "caFile" | "kubeconfig">;

export const PEERS = {
  official: "@kubernetes/client-node@2.0.2",
  fluent: "kubernetes-fluent-client@3.11.11",
};

/** Builds kubefetch, installs it and its peers, and writes each one's `worker.mjs`. */
export async function installAll(scratch: string): Promise<Projects> {
  const projects = Object.fromEntries(NAMES.map((name) => [name, join(scratch, name)])) as Projects;
  const tarball = await packTarball(scratch);
  for (const name of NAMES) {
    mkdirSync(projects[name]);
    if (name === "kubefetch" || name === "connect") await installInto(projects[name], tarball);
    else if (name !== "raw") {
      const modules = join(await npmInstall([PEERS[name]]), "node_modules");
      symlinkSync(modules, join(projects[name], "node_modules"));
    }
    const program = `
      import { subject } from "./scripts/bench/clients/${name}.ts";
      import { work } from "./scripts/bench/clients/worker.ts";
      await work(subject);`;
    const worker = await bundle(program, { platform: "node", packages: "external" });
    writeFileSync(join(projects[name], "worker.mjs"), worker);
  }
  return projects;
}

/** A job that is under way. */
export interface Running {
  child: Deno.ChildProcess;
  /** Resolves at the job's first output. */
  ready: Promise<void>;
  cost: Promise<Cost>;
}

/** Starts `command`, a runtime and its flags, on a project's worker. */
export function startJob(
  plane: Target,
  command: string[],
  project: string,
  { job, count, namespace }: { job: string; count: number; namespace: string },
): Running {
  const child = new Deno.Command(command[0], {
    args: [...command.slice(1), "worker.mjs", job, String(count)],
    cwd: project,
    clearEnv: true,
    env: {
      HOME: project,
      KUBECONFIG: plane.kubeconfig,
      KUBERNETES_SERVICE_HOST: "",
      KUBE_SERVER: plane.server,
      KUBE_TOKEN: plane.token,
      KUBE_NAMESPACE: namespace,
      NODE_EXTRA_CA_CERTS: plane.caFile,
      DENO_CERT: plane.caFile,
      DENO_NO_UPDATE_CHECK: "1",
    },
    stdout: "piped",
  }).spawn();
  const ready = Promise.withResolvers<void>();
  const cost = (async (): Promise<Cost> => {
    let output = "";
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      output += text;
      ready.resolve();
    }
    ready.resolve();
    if (!(await child.status).success) throw new Error(`${job} failed in ${project}`);
    const cost: Cost = JSON.parse(output.trim().split("\n").at(-1)!);
    if (cost.count !== count) throw new Error(`${project} counted ${cost.count}, not ${count}`);
    return cost;
  })();
  return { child, ready: ready.promise, cost };
}
