// Measures how soon the fake cluster starts, and how a cascade's cost grows with its size.
//
//   deno run -A scripts/bench/fake.ts
//
// Each sample is taken in a process of its own. It exits with 1 if a start takes 5 ms or more, or if
// ten times the objects cost more than 15 times as much.
import { fileURLToPath } from "node:url";
import { figure, median } from "./results.ts";

const RUNS = 5;
const MAPS = "/api/v1/namespaces/bench/configmaps";

/** What is deleted, and the index of each object's owner. */
const CASCADES: Record<string, { path: string; ownerOf(index: number): number }> = {
  "background, one owner": { path: `${MAPS}/m0`, ownerOf: () => 0 },
  "background, a chain": { path: `${MAPS}/m0`, ownerOf: (index) => index - 1 },
  "foreground, ten dependents each": {
    path: `${MAPS}/m0?propagationPolicy=Foreground`,
    ownerOf: (index) => Math.floor((index - 1) / 10),
  },
  "a namespace": { path: "/api/v1/namespaces/bench", ownerOf: () => 0 },
};

async function timeStart(): Promise<number[]> {
  const began = performance.now();
  const { createFakeCluster } = await import("../../src/fake/mod.ts");
  const imported = performance.now() - began;
  const starts = Array.from({ length: 101 }, () => {
    const began = performance.now();
    createFakeCluster();
    return performance.now() - began;
  });
  return [imported, starts[0], median(starts.slice(1))];
}

async function timeCascade(name: string, size: number): Promise<number> {
  const { createFakeCluster } = await import("../../src/fake/mod.ts");
  const { path, ownerOf } = CASCADES[name];
  const type = { apiVersion: "v1", kind: "ConfigMap" };
  const identity = (index: number) => ({ name: `m${index}`, uid: `m${index}` });
  const objects = Array.from({ length: size }, (_, index) => {
    const owner = { ...type, ...identity(ownerOf(index)), blockOwnerDeletion: true };
    const ownerReferences = index ? [owner] : [];
    return { ...type, metadata: { ...identity(index), namespace: "bench", ownerReferences } };
  });
  const { server, fetch } = createFakeCluster({ objects });
  await fetch(`${server}/version`);
  const began = performance.now();
  await fetch(server + path, { method: "DELETE" });
  const elapsed = performance.now() - began;
  const { items } = await (await fetch(server + MAPS)).json();
  if (items.length) throw new Error(`${name}: ${items.length} objects are left`);
  return elapsed;
}

/** The median of each figure that a child process prints. */
async function sample(...args: string[]): Promise<number[]> {
  const runs: number[][] = [];
  for (let run = 0; run < RUNS; run++) {
    const { stdout } = await new Deno.Command(Deno.execPath(), {
      args: ["run", "-A", fileURLToPath(import.meta.url), ...args],
      stderr: "inherit",
    }).output();
    runs.push(JSON.parse(new TextDecoder().decode(stdout)));
  }
  return runs[0].map((_, index) => median(runs.map((figures) => figures[index])));
}

const [job] = Deno.args;
if (job === "start") console.log(JSON.stringify(await timeStart()));
else if (job) {
  // A first run, so that the small one does not pay for the compiler's warming up.
  await timeCascade(job, 10_000);
  console.log(JSON.stringify([await timeCascade(job, 10_000), await timeCascade(job, 100_000)]));
} else {
  const [imported, first, later] = await sample("start");
  console.log(
    `import ${figure(imported)} ms, first start ${figure(first)} ms, later ones ${
      figure(later)
    } ms\n`,
  );
  console.log("| Cascade | 10,000 objects | 100,000 objects | Ratio |\n| --- | --- | --- | --- |");
  let missed = first >= 5;
  for (const name in CASCADES) {
    const [small, large] = await sample(name);
    console.log(
      `| ${name} | ${figure(small)} ms | ${figure(large)} ms | ${figure(large / small)} |`,
    );
    missed ||= large / small > 15;
  }
  if (missed) Deno.exit(1);
}
