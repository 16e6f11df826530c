// Runs examples/operator.ts as real processes. Each reaches the cluster through a loopback gate of
// its own, which records its requests and can hold one back.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { ConfigMap, Deployment, Lease, Secret } from "../../../src/kinds/mod.ts";
import { onDeno, readyOf, Site, startReplica } from "../../runtime/replica.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { eventually } from "../../support/context.ts";

const LEASE_MS = 15_000;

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
    const headers = {
      "accept": request.headers.get("accept"),
      "content-type": request.headers.get("content-type") ?? "",
    };
    if (token) headers.authorization = `Bearer ${token}`;
    const init = { method, headers, body, signal: closing.signal };
    const answer = await fetch(server + pathname + search, init);
    record.ok = answer.ok;
    return new Response(answer.body, { status: answer.status });
  });
  listener.unref();
  return Object.assign(gate, { port: listener.addr.port, close: () => closing.abort() });
}

async function startBehindGate({ options, ns }, identity) {
  const gate = openGate(options);
  const replica = await startReplica(onDeno(), identity, {
    cluster: { server: `http://127.0.0.1:${gate.port}` },
    namespace: ns,
    env: { LEASE_SECONDS: `${LEASE_MS / 1000}` },
  });
  return {
    ...replica,
    gate,
    /** The requests of a leader: a candidate touches nothing but the Lease. */
    work: () => gate.requests.filter(({ lease }) => !lease),
    async [Symbol.asyncDispose]() {
      await replica[Symbol.asyncDispose]();
      gate.close();
    },
  };
}

clusterSuite("the example operator", { controllers: true }, {
  async "a leader that is killed in a cleanup loses none, and two never lead at once"(context) {
    const { api, ns } = context;
    const [sites, maps, leases] = [api(Site), api(ConfigMap), api(Lease)];
    const deployments = api(Deployment);
    const imageOf = async (name) =>
      (await deployments.get(name)).spec.template.spec.containers[0].image;
    const routes = async () => (await maps.get("site-routes")).data ?? {};

    await using a = await startBehindGate(context, "a");
    await eventually(() => sites.list());
    await using b = await startBehindGate(context, "b");
    await eventually(() => b.gate.requests.some(({ ok }) => ok));
    await eventually(async () => (await b.get("/readyz")).ok && (await b.get("/healthz")).ok);

    await api(Secret).create({ metadata: { name: "env" } });
    const spec = { image: "web:1", secretName: "env" };
    await sites.create({
      metadata: { name: "invalid", finalizers: ["example.com/route"] },
      spec: { ...spec, image: "web:latest" },
    });
    for (const name of ["blog", "shop"]) {
      await sites.create({ metadata: { name }, spec });
      await sites.waitUntil(name, (site) => readyOf(site)?.observedGeneration === 1);
    }
    assertEquals(await routes(), { [`${ns}.blog`]: "web:1", [`${ns}.shop`]: "web:1" });
    await sites.patch("blog", { spec: { image: "web:2" } });
    await sites.waitUntil("blog", (site) => readyOf(site).observedGeneration === 2);
    assertEquals(await imageOf("blog"), "web:2");
    await deployments.delete("blog");
    await eventually(async () => await imageOf("blog") === "web:2");
    await sites.delete("invalid", { wait: true });

    a.gate.holds = (path, body) => path.endsWith("/site-routes") && !body.includes('"data"');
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
    const { holderIdentity, leaseTransitions } = (await leases.get("site-operator")).spec;
    assertEquals([holderIdentity, leaseTransitions], ["b", 1]);

    // The garbage collector looks for new kinds only twice a minute.
    await deployments.waitUntilGone("blog");
    await deployments.waitUntilGone("shop");

    assertEquals((await b.kill("SIGTERM")).code, 0);
    assertEquals((await leases.get("site-operator")).spec.holderIdentity, "");
  },
});
