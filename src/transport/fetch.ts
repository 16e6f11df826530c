import type { Fetch, WebSocketFactory } from "../client/mod.ts";
import { builtin } from "./builtin.ts";
import { isStream, type Message, type Reply } from "./exchange.ts";
import { responseOf } from "./response.ts";
import { OpenWebSocket } from "./web_socket.ts";

/** Sends a request to one server, with whatever credentials it needs. */
export type Send = (message: Message) => Promise<Reply>;

/** What RFC 6455 has a server add to the client's key. */
const HANDSHAKE_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

function pathOf(url: string): string {
  const { pathname, search } = new URL(url);
  return pathname + search;
}

/**
 * The client's `fetch`. It takes headers as a record with lower-case names, and gives a stand-in
 * for a `Response`, which `realOf` turns into a real one.
 */
export function fetchOver(send: Send, compress: boolean): Fetch {
  return async (url, init) => {
    const { method = "GET" } = init;
    const headers = { ...init.headers as Record<string, string> };
    const signal = init.signal ?? undefined;
    let body = (init.body ?? undefined) as Message["body"];
    if (typeof body === "object" && !(body instanceof Uint8Array) && !isStream(body)) {
      const encoded = new Response(body);
      const type = encoded.headers.get("content-type");
      if (type) headers["content-type"] ??= type;
      body = new Uint8Array(await encoded.arrayBuffer());
    }
    if (compress && method !== "HEAD") headers["accept-encoding"] ??= "gzip";
    const { incoming } = await send({ method, path: pathOf(url), headers, body, signal });
    return responseOf(incoming, url, signal);
  };
}

/** The client's `webSocket`. */
export function webSocketOver(send: Send): WebSocketFactory {
  return async (url, { protocols, signal, ...init }) => {
    const { createHash, randomBytes } = builtin("crypto");
    const key = randomBytes(16).toString("base64");
    const headers = {
      ...init.headers,
      "connection": "Upgrade",
      "upgrade": "websocket",
      "sec-websocket-version": "13",
      "sec-websocket-key": key,
      "sec-websocket-protocol": protocols.join(", "),
    };
    const { incoming, socket } = await send({ method: "GET", path: pathOf(url), headers, signal });
    if (!socket) return responseOf(incoming, url, signal);
    const proof = createHash("sha1").update(key + HANDSHAKE_SUFFIX).digest("base64");
    if (incoming.headers["sec-websocket-accept"] === proof) {
      return new OpenWebSocket(socket, incoming.headers["sec-websocket-protocol"] ?? "");
    }
    socket.destroy();
    throw new Error("the server's WebSocket handshake is wrong");
  };
}
