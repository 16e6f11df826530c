// Loopback proxies that misbehave, in front of a control plane.
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import http from "node:http";
import net from "node:net";
import tls from "node:tls";
import { sleep } from "./context.ts";

/** Numbers in [0, 1) that depend on the seed alone. */
export function seeded(seed) {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

async function listen(server) {
  const sockets = new Set();
  server.on("connection", (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    server: `http://127.0.0.1:${server.address().port}`,
    stop() {
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}

/** Cuts each connection once the server has sent `limit()` bytes on it. */
export async function cuttingProxy(plane, limit) {
  const ca = readFileSync(plane.caFile, "utf8");
  const port = Number(new URL(plane.server).port);
  const stats = { cuts: 0 };
  const proxy = await listen(net.createServer((client) => {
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
  }));
  return { ...proxy, stats };
}

/**
 * Does to each request what `choose()` says: `{ before?, after?, delayMs? }`. A fault is "drop",
 * "stall", a status code or, after the server has acted, "truncate".
 */
export function faultyProxy(plane, choose) {
  return listen(http.createServer(async (request, response) => {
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
      const answer = await plane.fetch(plane.server + request.url, {
        method: request.method,
        headers: { authorization, "content-type": type },
        body: chunks.length ? Buffer.concat(chunks) : undefined,
      });
      const body = Buffer.from(await answer.arrayBuffer());
      if (after) return inflict(after, body);
      response.writeHead(answer.status, { "content-type": "application/json" }).end(body);
    } catch {
      request.socket.destroy();
    }
  }));
}
