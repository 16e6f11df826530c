// The client's side of the scenarios in faults.ts. It runs as a program of its own.
import { assertEquals } from "@std/assert";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { connect } from "../../src/kubeconfig/mod.ts";
import { exec, logs } from "../../src/pods/mod.ts";
import { createInformer, runAsLeader } from "../../src/runtime/mod.ts";
import { sleep } from "../support/context.ts";

const ignore = () => {};
const isRaised = (object) => !!object?.data?.raised;
const IN_MAIN = { container: "main" };

/** More than the sockets between the two ends hold, so that it is half sent when the server stops. */
const UPLOAD = new Uint8Array(2 ** 23);

async function until(isDone, signal) {
  while (!isDone()) await sleep(10).then(() => signal.throwIfAborted());
}

/** Each ends by itself once the fault is over, and fails if what it got is not whole. */
export const CALLS = {
  get: async ({ api, signal }) =>
    assertEquals((await api.get("flag", { signal })).metadata.name, "flag"),
  list: async ({ api, signal }) => assertEquals((await api.list({ signal })).items.length, 2),
  create: ({ api, signal }) => api.create({ metadata: { name: "new" } }, { signal }),
  patch: ({ api, signal }) => api.patch("spare", { data: { a: "b" } }, { signal }),
  delete: async ({ api, signal }) =>
    assertEquals((await api.delete("spare", { signal })).state, "gone"),
  async upload({ kube, signal, scenario }) {
    const bytes = scenario.stage === "request" ? UPLOAD : UPLOAD.subarray(0, 1000);
    const body = scenario.gzip ? new Blob([bytes]).stream() : bytes;
    const response = await kube.request("/upload", { method: "PUT", body, signal, buffer: true });
    assertEquals(await response.text(), "one\ntwo\n");
  },
  async watch({ api, signal }) {
    for await (const { object } of api.watch({ signal })) if (isRaised(object)) return;
    throw new Error("The watch ended");
  },
  wait: ({ api, signal }) => api.waitUntil("flag", isRaised, { signal }),
  async informer({ api, signal }) {
    const informer = createInformer(api, { signal, onError: ignore });
    try {
      await informer.synced;
      await until(() => isRaised(informer.get("flag")), signal);
    } finally {
      await informer.stop();
    }
  },
  async lease({ kube, signal }) {
    const times = { leaseDurationMs: 200_000, retryPeriodMs: 100 };
    const options = { name: "lock", identity: "me", ...times, signal, onError: ignore };
    const led = await runAsLeader(kube, options, () => true);
    signal.throwIfAborted();
    assertEquals(led, true);
  },
  async logs({ kube, signal }) {
    const lines = [];
    for await (const line of logs(kube, "pod", { ...IN_MAIN, signal })) lines.push(line);
    assertEquals(lines, ["one", "two"]);
  },
  async exec({ kube, signal }) {
    const { stdout, exitCode } = await exec(kube, "pod", ["ls"], { ...IN_MAIN, signal });
    assertEquals(await Promise.all([new Response(stdout).text(), exitCode]), ["output", 0]);
  },
};

/** Does with an answer what a tracing or caching wrapper might. */
const copying = (next) => async (url, init) => {
  const response = await next(new URL(url), { ...init, headers: new Headers(init.headers) });
  return new Response(response.body, response);
};

function kubeconfigOf(port, { proxied }, authority) {
  const cluster = {
    server: `https://127.0.0.1:${port}`,
    "certificate-authority-data": btoa(authority),
    "proxy-url": proxied ? `http://127.0.0.1:${port}` : undefined,
  };
  return JSON.stringify({
    "current-context": "a",
    clusters: [{ name: "a", cluster }],
    contexts: [{ name: "a", context: { cluster: "a" } }],
  });
}

async function play(scenario, ask, authority) {
  const { call, fault, stage, reused, wrapped, delayMs } = scenario;
  const kube = await connect({
    kubeconfigText: kubeconfigOf(await ask("start"), scenario, authority),
    // Beyond any wait of the test, where the timeout is not what is tested.
    timeoutMs: fault === "timeout" ? 1000 : 600_000,
    wrapFetch: wrapped ? copying : undefined,
  });
  const look = async () => (await kube.request("/version", { timeoutMs: 60_000 })).json();
  if (reused) await look();
  await ask("arm");
  const [controller, reason] = [new AbortController(), new Error("enough")];
  const { signal } = controller;
  const settled = CALLS[call]({ kube, api: kube.api(ConfigMap), signal, scenario }).then(
    () => "done",
    (error) => error === reason ? "aborted" : `${error.name}: ${error.message}`,
  );
  if (fault === "abort") {
    if (stage !== "any moment") await ask("reached");
    else if (delayMs) await sleep(delayMs);
    controller.abort(reason);
  }
  let timer;
  const hung = new Promise((resolve) => timer = setTimeout(resolve, 60_000, "no outcome"));
  const outcome = await Promise.race([settled, hung]).finally(() => clearTimeout(timer));
  const seen = await ask("end");
  // The client must still work.
  await look();
  return { outcome, ...seen };
}

/** Plays the scenarios, many at a time. The server at `control` steers each one's API server. */
export async function playAll({ scenarios, control, authority }) {
  const results = [];
  let next = 0;
  await Promise.all(Array.from({ length: 24 }, async () => {
    while (next < scenarios.length) {
      const index = next++;
      const ask = async (step) => (await fetch(`${control}/${step}/${index}`)).json();
      results[index] = await play(scenarios[index], ask, authority);
    }
  }));
  return results;
}
