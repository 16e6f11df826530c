// What a case of connect() gets: a folder, and servers on loopback that say who called.
import http from "node:http";
import https from "node:https";
import { dirname, join } from "node:path";
import { stepThrough } from "../support/cases.ts";
import { AUTHORITY, LOOPBACK } from "../support/pki.ts";
import { runProgram } from "../support/program.ts";

export { AUTHORITY, LOOPBACK };

/** Some containers have no IPv6, even on loopback. */
export const HAS_IPV6 = Deno.networkInterfaces().some(({ address }) => address === "::1");

/** Enough for kubectl to find ConfigMaps. */
const DISCOVERY = {
  "/api": { kind: "APIVersions", versions: ["v1"] },
  "/apis": { kind: "APIGroupList", apiVersion: "v1", groups: [] },
  "/api/v1": {
    kind: "APIResourceList",
    groupVersion: "v1",
    resources: [{
      name: "configmaps",
      singularName: "configmap",
      kind: "ConfigMap",
      namespaced: true,
      verbs: ["get"],
    }],
  },
};

/** What a server can tell of a request. */
function describe({ url, headers, rawHeaders, socket }, cluster) {
  const [, prefix, namespace] = url.match(/^(.*)\/api\/v1\/namespaces\/([^/]+)/) ?? [];
  const impersonation = {};
  for (let i = 0; i < rawHeaders.length; i += 2) {
    const name = decodeURIComponent(rawHeaders[i].toLowerCase()).match(/^impersonate-(.*)/)?.[1];
    const value = new TextDecoder().decode(
      Uint8Array.from(rawHeaders[i + 1], (c) => c.charCodeAt(0)),
    );
    if (name) (impersonation[name] ??= []).push(value);
  }
  return {
    cluster,
    prefix,
    namespace,
    impersonation,
    authorization: headers.authorization ?? null,
    certificate: socket.authorized ? socket.getPeerCertificate().subject.CN : null,
    serverName: socket.servername || null,
    gzip: headers["accept-encoding"] === "gzip",
    proxyLogin: headers["proxy-authorization"] ?? null,
  };
}

/** A kubeconfig with one context, whose entries are all called `name`. */
export function configOf({ name = "one", cluster, user = {}, context }) {
  return {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, ...context } }],
  };
}

/** Calls `use` with a new lab, and clears it away afterwards. */
export async function withLab(runtime, use) {
  const dir = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "kubefetch-connect-" }));
  const stops = [];

  function write(name, content, mode = 0o600) {
    const path = join(dir, name);
    Deno.mkdirSync(dirname(path), { recursive: true });
    if (content.constructor === Object) content = JSON.stringify(content);
    Deno.writeFileSync(
      path,
      typeof content === "string" ? new TextEncoder().encode(content) : content,
      { mode },
    );
    return path;
  }

  /** Starts a server, and gives its port and the connections that it has had. */
  async function listen(server, { host = "127.0.0.1", port = 0 } = {}) {
    const connections = [];
    server.on("connection", (socket) => connections.push(socket.on("error", () => {})));
    await new Promise((resolve, reject) => server.on("error", reject).listen(port, host, resolve));
    stops.push(() => {
      for (const socket of connections) socket.destroy();
      server.close();
    });
    return { port: server.address().port, connections };
  }

  /** An API server, whose ConfigMaps tell of the request. `handle` may answer first, and say so. */
  async function serve(
    { name = "one", identity = LOOPBACK, host = "127.0.0.1", plain, handle } = {},
  ) {
    const requests = [];
    const answer = async (request, response) => {
      const found = DISCOVERY[request.url.match(/\/api(s|\/v1)?(?=\?|$)/)?.[0]];
      const seen = describe(request, name);
      if (!found) requests.push({ ...seen, method: request.method });
      if (!found && await handle?.(request, response, seen)) return;
      const object = {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: "who" },
        data: { seen: JSON.stringify(seen) },
      };
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify(found ?? object));
    };
    const tls = {
      cert: identity.cert,
      key: identity.key,
      ca: AUTHORITY.cert,
      requestCert: true,
      rejectUnauthorized: false,
    };
    const server = plain ? http.createServer(answer) : https.createServer(tls, answer);
    // Never the one to close an idle connection, so that a client which holds on to one hangs.
    server.keepAliveTimeout = 0;
    const { port, connections } = await listen(server, { host });
    const url = `${plain ? "http" : "https"}://${host === "::1" ? "[::1]" : host}:${port}`;
    const cluster = plain
      ? { server: url }
      : { server: url, "certificate-authority-data": btoa(AUTHORITY.cert) };
    return { url, port, cluster, requests, connections };
  }

  /** Starts a server, and writes a kubeconfig for it where kubectl looks by default. */
  async function setUp({ cluster, user = { token: "secret-token" }, context, ...options } = {}) {
    const server = await serve(options);
    const more = typeof cluster === "function" ? cluster(server) : cluster;
    const config = configOf({ cluster: { ...server.cluster, ...more }, user, context });
    return { ...server, config, path: write(".kube/config", config) };
  }

  const run = (main, options) => runProgram(runtime, main, { dir, ...options });
  try {
    return await use({ dir, runtime, write, listen, serve, setUp, run });
  } finally {
    for (const stop of stops) stop();
    await Deno.remove(dir, { recursive: true });
  }
}

/** Runs each case, `{ "what a user relies on": async (lab) => {} }`, as a step. */
export function runCases(t, runtime, cases) {
  return stepThrough(t, cases, (run) => withLab(runtime, run));
}
