// An API server for one scenario. It is healthy but once: at the chosen stage of a call it stops,
// and then either stays silent or cuts the connection.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import https from "node:https";
import net from "node:net";
import { gzipSync } from "node:zlib";
import { createClient } from "../../mod.ts";
import { createFakeCluster } from "../../src/fake/mod.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { sleep } from "../support/context.ts";
import { LOOPBACK } from "../support/pki.ts";
import { listen } from "../support/proxy.ts";

const frame = (channel, text) =>
  Buffer.from([0x82, text.length + 1, channel, ...Buffer.from(text)]);
const EXIT = Buffer.concat([frame(3, '{"status":"Success"}'), Buffer.from([0x88, 2, 3, 232])]);

function handshakeOf({ headers }) {
  const proof = createHash("sha1")
    .update(`${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`).digest("base64");
  return "HTTP/1.1 101 Go\r\nconnection: upgrade\r\nupgrade: websocket\r\n" +
    `sec-websocket-protocol: v5.channel.k8s.io\r\nsec-websocket-accept: ${proof}\r\n\r\n`;
}

/** Starts the server. Nothing goes wrong before `arm()`, and `reached` resolves when it has. */
export async function faultServer({ stage, fault, onStream, reset, gzip, proxied, delayMs }) {
  const fake = createFakeCluster();
  const maps = createClient({ server: fake.server, fetch: fake.fetch }).api(ConfigMap);
  for (const name of ["flag", "spare"]) await maps.create({ metadata: { name } });
  const reached = Promise.withResolvers();
  /** The client's end of each connection, by the port from which it is relayed. */
  const clients = new Map();
  const state = { armed: false, struck: undefined, creates: 0, reached: reached.promise };

  /** Whether the fault happens here. If so the caller leaves this connection alone for good. */
  function strikes(here, client) {
    if (!state.armed || here !== stage) return false;
    Object.assign(state, { armed: false, struck: client });
    sleep(delayMs).then(async () => {
      // What a watch, a wait or an informer sees only if it recovers.
      await maps.patch("flag", { data: { raised: "yes" } });
      if (fault === "cut") reset ? client.resetAndDestroy() : client.destroy();
      reached.resolve();
    });
    return true;
  }

  async function answer(request, response) {
    const { url, method, headers, socket } = request;
    const client = clients.get(socket.remotePort);
    const isStream = /watch=|\/log/.test(url);
    const at = (here) => (isStream || !onStream) && strikes(here, client);
    if (at("request")) return void client.unpipe().pause();
    const body = Buffer.concat(await Array.fromAsync(request));
    if (method === "POST" && url.includes("configmaps")) state.creates++;
    const closed = new AbortController();
    response.on("close", () => closed.abort());
    const reply = /\/log|\/upload/.test(url) ? new Response("one\ntwo\n") : await fake.fetch(
      fake.server + url,
      { method, headers, body: body.length ? body : undefined, signal: closed.signal },
    );
    if (at("headers")) return;
    if (at("half the headers")) return void socket.write("HTTP/1.1 200 OK\r\ncontent-ty");
    response.statusCode = reply.status;
    response.setHeader("content-type", "application/json");
    if (isStream) {
      response.flushHeaders();
      if (at("body")) return void response.write('{"type":"ADD');
      if (at("idle")) return;
      for await (const chunk of reply.body) response.write(chunk);
      return void response.end();
    }
    const plain = Buffer.from(await reply.arrayBuffer());
    const bytes = gzip ? gzipSync(plain) : plain;
    response.setHeader(...gzip ? ["content-encoding", "gzip"] : ["content-length", bytes.length]);
    if (at("body")) response.write(bytes.subarray(0, bytes.length >> 1));
    else response.end(bytes);
  }

  function upgrade(request, socket) {
    const at = (here) => strikes(here, clients.get(socket.remotePort));
    socket.on("error", () => {}).resume();
    if (at("request") || at("headers")) return;
    if (at("half the headers")) return void socket.write(handshakeOf(request).slice(0, 30));
    socket.write(handshakeOf(request));
    if (at("body")) socket.write(frame(1, "output").subarray(0, 5));
    else if (!at("idle")) socket.end(Buffer.concat([frame(1, "output"), EXIT]));
  }

  const inner = https.createServer(LOOPBACK, (request, response) => {
    answer(request, response).catch(() => request.socket.destroy());
  }).on("upgrade", upgrade);
  // Never the one to close an idle connection, so that a client which holds on to one hangs.
  inner.keepAliveTimeout = 0;
  const behind = await listen(inner);

  async function accept(client) {
    client.on("error", () => {});
    if (strikes("dial", client)) return void client.resume();
    if (proxied) {
      await new Promise((resolve) => client.once("data", resolve));
      client.write("HTTP/1.1 200 OK\r\n\r\n");
    }
    const hello = await new Promise((resolve) =>
      client.once("data", (data) => client.pause() && resolve(data))
    );
    if (strikes("handshake", client)) return void client.resume();
    const upstream = net.connect({ host: "127.0.0.1", port: behind.port, noDelay: true }, () => {
      clients.set(upstream.localPort, client);
      upstream.write(hello);
      client.pipe(upstream).pipe(client);
    }).on("error", () => {});
    client.on("close", () => upstream.destroy());
    if (client.destroyed) upstream.destroy();
  }

  const front = await listen(net.createServer({ noDelay: true }, accept));
  return Object.assign(state, {
    port: front.port,
    arm() {
      state.armed = true;
      // No stage: the fault comes by the clock, to whichever connections there are by then.
      const all = (action) => () => clients.forEach((client) => client[action]());
      strikes("any moment", { destroy: all("destroy"), resetAndDestroy: all("destroy") });
    },
    stop: () => Promise.all([front.stop(), behind.stop()]),
  });
}
