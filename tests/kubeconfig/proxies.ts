// Proxies that lead to one port of loopback, whatever they are asked for.
import { Buffer } from "node:buffer";
import net from "node:net";
import tls from "node:tls";
import { LOOPBACK } from "./lab.ts";

const next = (socket) => new Promise((resolve) => socket.once("data", resolve));

function relay(client, port, first) {
  const upstream = net.connect(port, "127.0.0.1");
  if (first) upstream.write(first);
  client.pipe(upstream).pipe(client);
  upstream.on("error", () => {}).on("close", () => client.end());
  client.on("error", () => {}).on("close", () => upstream.destroy());
}

async function speakHttp(client, port, login) {
  const head = String(await next(client));
  const [method, target] = head.split(" ");
  const given = head.match(/^proxy-authorization: Basic (\S+)/im)?.[1];
  if (login && given !== btoa(login)) return void client.end("HTTP/1.1 407 Who?\r\n\r\n");
  if (method === "CONNECT") client.write("HTTP/1.1 200 OK\r\n\r\n");
  relay(client, port, method !== "CONNECT" && head.replace(/^proxy-auth.*\r\n/im, ""));
  return method === "CONNECT" ? target : new URL(target).host;
}

async function speakSocks(client, port, login) {
  await next(client);
  client.write(Buffer.from([5, login ? 2 : 0]));
  if (login) {
    const bytes = await next(client);
    const given = `${bytes.subarray(2, 2 + bytes[1])}:${bytes.subarray(3 + bytes[1])}`;
    client.write(Buffer.from([1, given === login ? 0 : 1]));
    if (given !== login) return;
  }
  const request = await next(client);
  client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
  relay(client, port);
  const address = request.subarray(4, -2);
  const host = { 1: address.join("."), 3: String(address.subarray(1)), 4: address.toString("hex") };
  return `${host[request[3]]}:${request.readUInt16BE(request.length - 2)}`;
}

/** Starts an `http`, `https` or `socks5` proxy. `targets` has each place that it was asked for. */
export async function startProxy(lab, port, { scheme = "http", login } = {}) {
  const targets = new Set();
  const accept = async (client) => {
    const target = await (scheme === "socks5" ? speakSocks : speakHttp)(client, port, login);
    if (target) targets.add(target);
  };
  const server = scheme === "https" ? tls.createServer(LOOPBACK, accept) : net.createServer(accept);
  const host = `127.0.0.1:${(await lab.listen(server)).port}`;
  const user = login ? `${login.split(":").map(encodeURIComponent).join(":")}@` : "";
  return { host, url: `${scheme}://${user}${host}`, targets };
}
