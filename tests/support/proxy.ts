// Loopback proxies that misbehave, in front of a control plane.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import tls from "node:tls";
import { sleep } from "./context.ts";
import { LOOPBACK } from "./pki.ts";

/** Numbers in [0, 1) that depend on the seed alone. */
export function seeded(seed) {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export async function listen(server, scheme = "http") {
  const sockets = new Set();
  server.on("connection", (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    server: `${scheme}://127.0.0.1:${server.address().port}`,
    port: server.address().port,
    stop() {
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}

/** Cuts each connection once the server has sent `limit()` bytes on it. */
export async function cuttingProxy(plane, limit, { secure } = {}) {
  const ca = readFileSync(plane.caFile, "utf8");
  const port = Number(new URL(plane.server).port);
  const stats = { cuts: 0 };
  const accept = (client) => {
    const upstream = tls.connect({ host: "127.0.0.1", port, ca, ALPNProtocols: ["http/1.1"] });
    let left = limit();
    client.on("data", (data) => upstream.write(data));
    upstream.on("data", (data) => {
      if (left <= 0) return;
      client.write(data.subarray(0, left));
      if ((left -= data.length) > 0) return;
      stats.cuts++;
      upstream.destroy();
    });
    upstream.on("error", () => {}).on("close", () => client.end());
    client.on("error", () => {}).on("close", () => upstream.destroy());
  };
  const proxy =
    await (secure
      ? listen(tls.createServer(LOOPBACK, accept), "https")
      : listen(net.createServer(accept)));
  return { ...proxy, stats };
}

/**
 * Does to each request what `choose()` says: `{ before?, after?, delayMs? }`. A fault is "drop",
 * "stall", a status code or, after the server has acted, "truncate". With `secure` it has the
 * certificate `LOOPBACK`.
 */
export function faultyProxy(plane, choose, { secure } = {}) {
  const answer = async (request, response) => {
    const { before, after, delayMs } = choose();
    const inflict = (fault, body) => {
      if (fault === "drop") request.socket.destroy();
      else if (fault === "truncate") {
        response.writeHead(200, { "content-length": body.length });
        response.write(body.subarray(0, body.length >> 1), () => request.socket.destroy());
      } else if (fault !== "stall") response.writeHead(fault).end("<h1>The proxy says no</h1>");
    };
    try {
      const chunks = await Array.fromAsync(request);
      if (before) return inflict(before);
      if (delayMs) await sleep(delayMs);
      const { authorization, "content-type": type = "application/json" } = request.headers;
      const reply = await plane.fetch(plane.server + request.url, {
        method: request.method,
        headers: { authorization, "content-type": type },
        body: chunks.length ? Buffer.concat(chunks) : undefined,
      });
      const body = Buffer.from(await reply.arrayBuffer());
      if (after) return inflict(after, body);
      response.writeHead(reply.status, { "content-type": "application/json" }).end(body);
    } catch {
      request.socket.destroy();
    }
  };
  return secure
    ? listen(https.createServer(LOOPBACK, answer), "https")
    : listen(http.createServer(answer));
}

/**
 * Passes bytes on to a port of loopback. `hold()` stops that for the connections that are open, as
 * a NAT does that has forgotten them, and gives the function that lets them go on. `stall(ms)` does
 * so for new ones too, for a while.
 */
export async function tcpRelay(port) {
  const links = new Set();
  let stalled;
  const relay = await listen(net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ host: "127.0.0.1", port, noDelay: true });
    const link = { turn: stalled ?? Promise.resolve() };
    const inTurn = (action) => link.turn = link.turn.then(() => void action());
    links.add(link);
    for (const [from, to] of [[client, upstream], [upstream, client]]) {
      from.on("data", (data) => inTurn(() => to.write(data))).on("error", () => {});
      from.on("close", () => inTurn(() => to.end()));
    }
    client.on("close", () => links.delete(link));
  }));
  function hold() {
    const { promise, resolve } = Promise.withResolvers();
    for (const link of links) link.turn = link.turn.then(() => promise);
    return resolve;
  }
  async function stall(ms) {
    const release = hold();
    await (stalled = sleep(ms));
    release();
  }
  return { ...relay, hold, stall };
}
