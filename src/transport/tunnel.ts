import type { Buffer } from "node:buffer";
import type { Socket } from "node:net";
import { endpointOf, proxyAuthorization, proxyLogin } from "./proxy.ts";
import { builtin } from "./builtin.ts";

const MAX_REPLY_BYTES = 2 ** 16;

/** Sends one message of a handshake, and gives the reply once `isWhole`. Both are latin1. */
function ask(
  socket: Socket,
  message: string,
  isWhole: (reply: string) => boolean,
): Promise<string> {
  return new Promise((resolve, reject) => {
    let reply = "";
    const onClose = (): void => reject(new Error("it closed the connection"));
    const onData = (chunk: Buffer): void => {
      reply += chunk.toString("latin1");
      if (reply.length > MAX_REPLY_BYTES) return reject(new Error("its reply has no end"));
      if (!isWhole(reply)) return;
      socket.off("data", onData).off("error", reject).off("close", onClose);
      resolve(reply);
    };
    socket.on("data", onData).on("error", reject).on("close", onClose).write(message, "latin1");
  });
}

async function httpTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const target = `${server.hostname}:${endpointOf(server).port}`;
  const login = proxyAuthorization(proxy);
  const head = `CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n` +
    (login ? `Proxy-Authorization: ${login}\r\n` : "");
  const reply = await ask(socket, `${head}\r\n`, (reply) => /\n\r?\n/.test(reply));
  const code = /^HTTP\/1\.\d (\d{3})/.exec(reply)?.[1];
  if (code?.[0] !== "2") {
    throw new Error(code ? `it answered CONNECT with ${code}` : "it does not speak HTTP");
  }
}

const bytes = String.fromCharCode;

function counted(text: string): string {
  if (text.length > 255) throw new Error("SOCKS5 takes no name or password over 255 bytes");
  return bytes(text.length) + text;
}

function socksAddress(host: string): string {
  const family = builtin("net").isIP(host);
  if (!family) return bytes(3) + counted(host);
  if (family === 4) return bytes(1, ...host.split(".").map(Number));
  const [head, tail = []] = host.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail];
  return bytes(4, ...groups.map((group) => parseInt(group, 16)).flatMap((n) => [n >> 8, n & 255]));
}

/** RFC 1928, with the login of RFC 1929. The proxy resolves the name. */
async function socksTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const login = proxyLogin(proxy);
  const isPair = (reply: string): boolean => reply.length >= 2;
  const method = await ask(socket, login ? bytes(5, 2, 0, 2) : bytes(5, 1, 0), isPair);
  if (login && method === bytes(5, 2)) {
    const verdict = await ask(socket, bytes(1) + login.map(counted).join(""), isPair);
    if (verdict.charCodeAt(1)) throw new Error("it refused the login");
  } else if (method !== bytes(5, 0)) {
    throw new Error(method[0] === bytes(5) ? "it wants a login" : "it does not speak SOCKS5");
  }
  const { host, port } = endpointOf(server);
  const request = bytes(5, 1, 0) + socksAddress(host) + bytes(port >> 8, port & 255);
  const reply = await ask(socket, request, (reply) => {
    const type = reply.charCodeAt(3);
    const addressLength = type === 1 ? 4 : type === 4 ? 16 : 1 + reply.charCodeAt(4);
    return reply.charCodeAt(1) > 0 || reply.length >= 6 + addressLength;
  });
  if (reply.charCodeAt(1)) {
    throw new Error(`it answered with the SOCKS5 error ${reply.charCodeAt(1)}`);
  }
}

/** Asks the proxy at the other end of `socket` to pass its bytes on to the server. */
export async function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  try {
    await (proxy.protocol.startsWith("socks") ? socksTunnel : httpTunnel)(socket, proxy, server);
  } catch (error) {
    socket.destroy();
    const { message, code } = error as Error & { code?: string };
    throw new Error(`the proxy ${proxy.host} failed: ${message || code}`);
  }
}
