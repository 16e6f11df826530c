import { type Name, NAMES, type Running, startJob } from "./contenders.ts";
import { createPods, newNamespace } from "./fixtures.ts";
import type { Bench } from "./main.ts";
import { figure } from "./results.ts";

/** Measures watching pods as they are created, and then listing them. */
export async function measureReads(bench: Bench): Promise<void> {
  const { kube, plane, projects, results, repeats, scale } = bench;
  const [namespace, pods] = [await newNamespace(kube), 10_000 * scale];
  const start = (name: Name, job: string, count: number): Running =>
    startJob(plane, [bench.node], projects[name], { job, count, namespace });
  const turns = Array.from({ length: repeats }, () => NAMES).flat();

  // Each watcher is paused while the pods are created, and then reads the same events alone.
  console.error("Watching");
  await createPods(kube, namespace, 0, 1);
  const watchers: [Name, Running][] = [];
  try {
    for (const name of turns) {
      const watcher = start(name, "watch", pods - 1);
      watchers.push([name, watcher]);
      await watcher.ready;
      await new Promise((resolve) => setTimeout(resolve, 300));
      watcher.child.kill("SIGSTOP");
    }
    await createPods(kube, namespace, 1, pods);
    for (; watchers.length; watchers.shift()) {
      const [[name, { child, cost }]] = watchers;
      child.kill("SIGCONT");
      const rate = (pods - 1) / (await cost).cpuMs * 1000;
      results.add(
        { title: "Watch events", unit: "for each CPU second", relative: true },
        name,
        rate,
      );
    }
  } catch (error) {
    for (const [, { child }] of watchers.slice(1)) child.kill("SIGKILL");
    throw error;
  }

  console.error("Listing");
  const memory = { unit: "MB", relative: true };
  for (const name of turns) {
    const { cpuMs, peakMb } = await start(name, "list", pods).cost;
    results.add(
      { title: `CPU to list ${figure(pods)} pods`, unit: "ms", relative: true },
      name,
      cpuMs,
    );
    results.add({ title: "Peak memory of that list", ...memory }, name, peakMb);
  }

  for (const count of [pods, pods * 10]) {
    console.error(`Iterating over ${count}`);
    if (count > pods) await createPods(kube, namespace, pods, count);
    const title = `Peak memory to \`iterate\` over ${figure(count)}`;
    for (const name of turns.filter((name) => name === "kubefetch" || name === "connect")) {
      results.add({ title, ...memory }, name, (await start(name, "iterate", count).cost).peakMb);
    }
  }
}
