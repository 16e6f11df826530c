// Measures `planDeletion` of a Namespace with 1,000 and with 10,000 objects, on a real server.
//
//   deno run -A scripts/bench/plan.ts
//
// The objects are ConfigMaps and Secrets of 1 kB of data each, in chains of four owners. The plain
// way that it is set against is to list every kind whole, one after another.
import { createClient, type OwnerReference } from "../../mod.ts";
import { inParallel } from "../../src/base/pool.ts";
import { planDeletion } from "../../src/deletion/mod.ts";
import { listResources } from "../../src/discovery/mod.ts";
import { ConfigMap, Namespace, Secret } from "../../src/kinds/mod.ts";
import { startControlPlane } from "../control_plane/mod.ts";

const RUNS = 7;
const CHAIN = 4;

const plane = await startControlPlane();
const traffic = { requests: 0, bytes: 0 };
const kube = createClient({
  server: plane.server,
  token: plane.token,
  async fetch(url, init) {
    const response = await plane.fetch(url, init);
    const body = await response.arrayBuffer();
    traffic.requests++;
    traffic.bytes += body.byteLength;
    return new Response(body, response);
  },
});

async function addChain(first: number): Promise<void> {
  let ownerReferences: OwnerReference[] = [];
  for (let index = first; index < first + CHAIN; index++) {
    const metadata = { name: `object-${index}`, ownerReferences };
    const draft = { metadata, data: { text: "x".repeat(1000) } };
    const api = index % 2 ? kube.api(Secret, "bench") : kube.api(ConfigMap, "bench");
    const { apiVersion, kind, metadata: { name, uid } } = await api.create(draft);
    ownerReferences = [{ apiVersion, kind, name, uid }];
  }
}

async function listWhole(): Promise<void> {
  for (const resource of await listResources(kube)) {
    if (resource.verbs.includes("delete")) await kube.api(resource, { allNamespaces: true }).list();
  }
}

async function measure(objects: number, what: string, work: () => Promise<void>): Promise<object> {
  const times: number[] = [];
  for (let run = 0; run <= RUNS; run++) {
    Object.assign(traffic, { requests: 0, bytes: 0 });
    const start = performance.now();
    await work();
    // The first run warms up.
    if (run) times.push(Math.round(performance.now() - start));
  }
  times.sort((a, b) => a - b);
  return {
    objects,
    what,
    requests: traffic.requests,
    "MB of JSON": Number((traffic.bytes / 1e6).toFixed(1)),
    "median ms": times[RUNS >> 1],
    "range ms": `${times[0]} to ${times.at(-1)}`,
  };
}

try {
  const namespace = await kube.api(Namespace).create({ metadata: { name: "bench" } });
  const rows: object[] = [];
  let made = 0;
  for (const size of [1000, 10_000]) {
    const firsts = Array.from({ length: (size - made) / CHAIN }, (_, i) => made + i * CHAIN);
    await inParallel(firsts, 16, addChain);
    made = size;
    const plan = async (): Promise<void> => {
      const { deleted } = await planDeletion(kube, namespace);
      if (deleted.length !== size + 1) throw new Error(`The plan has ${deleted.length} objects`);
    };
    rows.push(
      await measure(size, "planDeletion", plan),
      await measure(size, "whole lists", listWhole),
    );
  }
  console.log(`Kubernetes ${plane.version}, Deno ${Deno.version.deno}, ${RUNS} runs`);
  console.table(rows);
} finally {
  await plane.stop();
}
