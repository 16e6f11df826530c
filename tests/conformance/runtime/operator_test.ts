// Runs examples/operator.ts as real processes. Each reaches the cluster through a loopback gate of
// its own, which records its requests and can hold one back.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defineResource } from "../../../mod.ts";
import { ConfigMap, Lease } from "../../../src/kinds/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { eventually } from "../../support/context.ts";
import { denoDir } from "../../support/deno_dir.ts";

const Site = defineResource({
  apiVersion: "example.com/v1",
  kind: "Site",
  plural: "sites",
  namespaced: true,
});
const LEASE_MS = 15_000;
const inRepo = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

function openGate({ server, token, fetch }) {
  const closing = new AbortController();
  const gate = { requests: [], holds: () => false, held: false };
  const listener = Deno.serve({
    hostname: "127.0.0.1",
    port: 0,
    signal: closing.signal,
    onListen() {},
    onError: () => new Response(null, { status: 502 }),
  }, async (request) => {
    const { pathname, search } = new URL(request.url);
    const { method } = request;
    const body = await request.text() || undefined;
    const record = { at: performance.now(), method, lease: pathname.includes("/leases") };
    gate.requests.push(record);
    if (gate.holds(pathname, body)) return new Promise(() => gate.held = true);
    const headers = { "content-type": request.headers.get("content-type") ?? "" };
    if (token) headers.authorization = `Bearer ${token}`;
    const init = { method, headers, body, signal: closing.signal };
    const answer = await fetch(server + pathname + search, init);
    record.ok = answer.ok;
    return new Response(answer.body, { status: answer.status });
  });
  listener.unref();
  return Object.assign(gate, { port: listener.addr.port, close: () => closing.abort() });
}

async function startReplica({ options, ns }, identity) {
  const gate = openGate(options);
  const home = await Deno.makeTempDir({ prefix: "kubefetch-operator-" });
  await Deno.writeTextFile(
    join(home, "kubeconfig"),
    JSON.stringify({
      "current-context": "gate",
      clusters: [{ name: "gate", cluster: { server: `http://127.0.0.1:${gate.port}` } }],
      contexts: [{ name: "gate", context: { cluster: "gate", namespace: ns } }],
    }),
  );
  const imports = `--import-map=${inRepo("tests/import_map.json")}`;
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "--no-lock", imports, inRepo("examples/operator.ts"), identity],
    env: {
      KUBECONFIG: join(home, "kubeconfig"),
      HOME: home,
      KUBERNETES_SERVICE_HOST: "",
      NO_PROXY: "127.0.0.1",
      DENO_DIR: denoDir(),
    },
    stdout: "null",
    stderr: "piped",
  }).spawn();
  const log = new Response(child.stderr).text();
  let exited = false;
  const status = child.status.finally(() => exited = true);
  const kill = (signal) => (exited || child.kill(signal), status);
  return {
    gate,
    kill,
    log,
    /** The requests of a leader: a candidate touches nothing but the Lease. */
    work: () => gate.requests.filter(({ lease }) => !lease),
    async [Symbol.asyncDispose]() {
      if ((await kill("SIGKILL")).code === 1) console.error(await log);
      gate.close();
      await Deno.remove(home, { recursive: true });
    },
  };
}

clusterSuite("the example operator", { controllers: true }, {
  async "a leader that is killed in a cleanup loses none, and two never lead at once"(context) {
    const { api, ns } = context;
    const [sites, maps, leases] = [api(Site), api(ConfigMap), api(Lease)];
    const pageOf = async (name) => (await maps.get(`${name}-page`)).data["index.html"];
    const routes = async () => (await maps.get("site-routes")).data ?? {};

    await using a = await startReplica(context, "a");
    await eventually(() => maps.get("site-routes"));
    await using b = await startReplica(context, "b");
    await eventually(() => b.gate.requests.some(({ ok }) => ok));

    await sites.create({ metadata: { name: "invalid" }, spec: {} });
    for (const name of ["blog", "shop"]) {
      await sites.create({ metadata: { name }, spec: { html: "one" } });
      await sites.waitUntil(name, (site) => site.status?.observedGeneration === 1);
    }
    assertEquals(await routes(), { [`${ns}.blog`]: "blog-page", [`${ns}.shop`]: "shop-page" });
    await sites.patch("blog", { spec: { html: "two" } });
    await sites.waitUntil("blog", (site) => site.status.observedGeneration === 2);
    assertEquals(await pageOf("blog"), "two");
    await maps.delete("blog-page");
    await eventually(async () => await pageOf("blog") === "two");

    a.gate.holds = (path, body) => path.endsWith("/site-routes") && body?.includes("null");
    assertEquals((await sites.delete("blog")).state, "terminating");
    await eventually(() => a.gate.held);
    assertEquals((await a.kill("SIGKILL")).signal, "SIGKILL");
    assertEquals(b.work(), []);
    assertStringIncludes(await a.log, `Site "${ns}/invalid"`);
    assertEquals((await sites.get("blog")).metadata.finalizers, ["example.com/route"]);
    assert(`${ns}.blog` in await routes());
    // One more deletion, while nobody leads.
    assertEquals((await sites.delete("shop")).state, "terminating");

    for (const name of ["blog", "shop"]) {
      await sites.waitUntilGone(name);
      assert(!(`${ns}.${name}` in await routes()));
    }
    const renewal = a.gate.requests.findLast((r) => r.lease && r.ok && r.method !== "GET");
    assert(b.work()[0].at - renewal.at >= LEASE_MS);
    const { spec } = await leases.get("site-operator");
    assertEquals([spec.holderIdentity, spec.leaseTransitions], ["b", 1]);

    // The garbage collector looks for new kinds only twice a minute.
    await maps.waitUntilGone("blog-page");
    await maps.waitUntilGone("shop-page");

    assertEquals((await b.kill("SIGTERM")).code, 0);
    assertEquals((await leases.get("site-operator")).spec.holderIdentity, "");
  },
});
