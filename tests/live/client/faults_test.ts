// KUBEFETCH_DELETES and KUBEFETCH_SEED make a longer or another run.
import { assert, assertEquals } from "@std/assert";
import http from "node:http";
import { createClient } from "../../../mod.ts";
import { ConfigMap, Namespace } from "../../../src/kinds/mod.ts";
import { withLab } from "../../kubeconfig/lab.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { randomName } from "../../support/context.ts";
import { AUTHORITY } from "../../support/pki.ts";
import { allRuntimes } from "../../support/program.ts";
import { cuttingProxy, faultyProxy, listen, seeded, tcpRelay } from "../../support/proxy.ts";
import { deleteAmongSuccessors } from "./fault_loads.ts";

const DELETES = Number(Deno.env.get("KUBEFETCH_DELETES") ?? 400);
const SEED = Number(Deno.env.get("KUBEFETCH_SEED") ?? 1);

const FAULTS = [
  ...["drop", 429, 500, 503].map((before) => ({ before })),
  ...["drop", "truncate", "stall", 500, 503].map((after) => ({ after })),
  { delayMs: 50 },
];

function faultChooser({ timeoutMs }) {
  const random = seeded(SEED);
  // Past the client's timeout, so that this copy arrives after the retry.
  const faults = [...FAULTS, { delayMs: timeoutMs + 500 }];
  return () => random() < 0.4 ? faults[Math.floor(random() * faults.length)] : {};
}

let runtimes;

/** All at once, since the cases mostly wait. */
async function onEachRuntime({ plane }, use) {
  runtimes ??= await allRuntimes(plane.dir);
  const ended = await Promise.allSettled(runtimes.map(use));
  ended.forEach(({ status, reason: cause }, index) => {
    if (status === "rejected") throw new Error(`It failed on ${runtimes[index].name}`, { cause });
  });
}

/** Runs `main` in a new namespace. Its context "faulty" leads to `proxy`, which is then stopped. */
async function runBehind({ kube, plane }, runtime, proxy, main, arg) {
  const namespace = randomName("faults");
  await kube.api(Namespace).create({ metadata: { name: namespace } });
  const authorities = btoa(Deno.readTextFileSync(plane.caFile) + AUTHORITY.cert);
  const servers = Object.entries({
    direct: plane.server,
    faulty: `https://127.0.0.1:${proxy.port}`,
  });
  return await withLab(runtime, (lab) => {
    lab.write(".kube/config", {
      clusters: servers.map(([name, server]) => ({
        name,
        cluster: { server, "certificate-authority-data": authorities },
      })),
      users: [{ name: "admin", user: { token: plane.token } }],
      contexts: servers.map(([name]) => ({
        name,
        context: { cluster: name, user: "admin", namespace },
      })),
    });
    return lab.run(main, { arg });
  }).finally(proxy.stop);
}

clusterSuite("calls through a faulty proxy", { real: true }, {
  async "deletes hit no successor, and never call a living object gone"({ api, ns, plane }) {
    const load = { deletes: DELETES, seed: SEED, timeoutMs: 1000 };
    const proxy = await faultyProxy(plane, faultChooser(load));
    const kube = createClient({ server: proxy.server, token: plane.token, timeoutMs: 1000 });
    await deleteAmongSuccessors(api(ConfigMap), kube.api(ConfigMap, ns), load).finally(proxy.stop);
  },

  async "so do deletes through connect(), on each runtime"(context) {
    await onEachRuntime(context, async (runtime) => {
      // Time for a TLS handshake with a proxy that serves them all, on a busy machine.
      const load = { deletes: DELETES / 4, seed: SEED, timeoutMs: 6000 };
      const proxy = await faultyProxy(context.plane, faultChooser(load), { secure: true });
      await runBehind(context, runtime, proxy, async ({ connect, ConfigMap, faultLoads }, load) => {
        const maps = (await connect({ context: "direct" })).api(ConfigMap);
        const faulty = (await connect({ context: "faulty", timeoutMs: load.timeoutMs })).api(
          ConfigMap,
        );
        await (await faultLoads()).deleteAmongSuccessors(maps, faulty, load);
      }, load);
    });
  },

  async "a watch through connect() misses nothing when it is cut, on each runtime"(context) {
    await onEachRuntime(context, async (runtime) => {
      const random = seeded(SEED);
      const limit = () => 1 + Math.floor(random() * 12_000);
      const proxy = await cuttingProxy(context.plane, limit, { secure: true });
      const main = async ({ faultLoads }, load) => (await faultLoads()).watchThroughCuts(load);
      await runBehind(context, runtime, proxy, main, { seed: SEED });
      assert(proxy.stats.cuts >= 5, `${proxy.stats.cuts} cuts`);
    });
  },

  async "a leader and an informer live through an 8 s stall and dropped connections"(context) {
    await onEachRuntime(context, async (runtime) => {
      const relay = await tcpRelay(Number(new URL(context.plane.server).port));
      const control = await listen(http.createServer(({ url }, response) => {
        if (url === "/stall") relay.stall(8000);
        else relay.hold();
        response.end();
      }));
      const main = async ({ faultLoads }, load) => (await faultLoads()).leadThroughTrouble(load);
      const transitions = await runBehind(context, runtime, relay, main, {
        control: control.server,
      })
        .finally(control.stop);
      assertEquals(transitions, 0);
    });
  },
});
