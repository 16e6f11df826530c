// A cluster of 150,000 pods, and one of a tenth of that: what watching and caching them costs.
import type { Pod } from "../../src/kinds/mod.ts";
import type { Bench } from "./bench.ts";
import { type Cost, type Name, NAMES, startJob } from "./contenders.ts";
import { range } from "./fixtures.ts";
import { type Pods, recordPod, servePods } from "./pod_server.ts";
import { figure, Results, table } from "./results.ts";
import { UPDATED } from "./watches.ts";

const OURS: Name[] = ["kubefetch", "connect"];

/** One size of cluster. */
interface Cluster {
  bench: Bench;
  pod: Pod;
  count: number;
  results: Results;
}

async function run(cluster: Cluster, pods: Pods, name: Name, job: string): Promise<Cost> {
  const { bench, pod, count } = cluster;
  using mock = servePods(bench, pod, pods);
  const { namespace = "" } = pod.metadata;
  const command = [bench.node, "--expose-gc"];
  return await startJob(mock, command, bench.projects[name], { job, count, namespace }).cost;
}

async function measureEvents(cluster: Cluster): Promise<void> {
  const { bench, count, results } = cluster;
  const rows: [string, number, string][] = [
    ["updates", UPDATED, "watch"],
    ["new pods", count, "watch"],
    ["new pods, `remember`", count, "watch-lean"],
    ["updates, `metadataOnly`", UPDATED, "watch-metadata"],
  ];
  for (const [words, pods, job] of rows) {
    const row = { title: `${figure(count)} ${words}`, unit: "per CPU s", relative: true };
    console.error(row.title);
    const names = job === "watch" ? NAMES : ["raw" as const, ...OURS];
    for (const name of range(0, bench.repeats).flatMap(() => names)) {
      const { cpuMs } = await run(cluster, { listed: 1, events: { count, pods } }, name, job);
      results.add(row, name, count / cpuMs * 1000);
    }
  }
}

/** One sample each, since the size of a heap does not vary. */
async function measureHeap(cluster: Cluster, withOfficial: boolean): Promise<void> {
  const { count, results } = cluster;
  const pods = { listed: count };
  const parsed = await run(cluster, pods, "raw", "cache");
  const rows = {
    "cache": `Heap of ${figure(count)} pods`,
    "cache-lean": `Heap of ${figure(count)}, no \`managedFields\``,
    "cache-metadata": `Heap of ${figure(count)}, \`metadataOnly\``,
    "cache-both": `Heap of ${figure(count)}, with both`,
  };
  for (const [job, title] of Object.entries(rows)) {
    console.error(title);
    const row = { title, unit: "MB", relative: true };
    results.add(row, "raw", parsed.figure!);
    for (const name of job === "cache" && withOfficial ? [...OURS, "official" as const] : OURS) {
      results.add(row, name, (await run(cluster, pods, name, job)).figure!);
    }
  }
}

async function measureStall(cluster: Cluster): Promise<void> {
  const { bench, count, results } = cluster;
  const rows = {
    "control": `Stall, ${figure(count)} pods`,
    "control-lean": `Stall, ${figure(count)}, no \`managedFields\``,
  };
  for (const [job, title] of Object.entries(rows)) {
    console.error(title);
    for (const name of range(0, bench.repeats).flatMap(() => OURS)) {
      const stall = (await run(cluster, { listed: count }, name, job)).figure!;
      results.add({ title, unit: "ms" }, name, stall);
    }
  }
}

/** Measures watches, informers and a controller at both sizes, and gives their table. */
export async function measureLarge(bench: Bench): Promise<string> {
  const [pod, results] = [await recordPod(bench), new Results()];
  for (const size of [15_000, 150_000]) {
    const cluster = { bench, pod, count: size * bench.scale, results };
    await measureEvents(cluster);
    // The official informer lists in one request, and 150,000 pods do not fit into a string.
    await measureHeap(cluster, size === 15_000);
    await measureStall(cluster);
  }
  const [whole, metadata] = [pod, pod.metadata].map((part) => JSON.stringify(part).length / 1000);
  return `[A large cluster](#a-large-cluster), whose pods have ${whole.toFixed(1)} kB, ` +
    `${metadata.toFixed(1)} kB of it metadata:\n\n${table(results.rows)}`;
}
