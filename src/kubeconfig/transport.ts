import type {
  Agent,
  ClientRequest,
  IncomingMessage,
  OutgoingHttpHeaders,
  RequestOptions,
} from "node:http";
import type { Socket } from "node:net";
import { onAbort } from "../base/time.ts";
import { dial, isForwarded, type Pems, type Route } from "./dial.ts";
import { endpointOf, proxyAuthorization } from "./proxy.ts";
import { builtin } from "./system.ts";

/** One request, to a path of the route's server. */
export interface Message {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body?: string | Uint8Array | ReadableStream<Uint8Array>;
  signal?: AbortSignal;
}

/** The head of an answer. After a 101, `socket` is the connection, which is now the caller's. */
export interface Reply {
  incoming: IncomingMessage;
  socket?: Socket;
}

/** Sends a request. The signal ends it at any point, the reading of its body included. */
export type Transport = (message: Message, pems: Pems) => Promise<Reply>;

/** Below the idle limits of kube-apiserver (90 s) and of the usual load balancers (60 s). */
const IDLE_MS = 30_000;

function newAgent(route: Route, pems: Pems): Agent {
  const agent = new (builtin("http").Agent)({ keepAlive: true, timeout: IDLE_MS });
  agent.createConnection = (options, done) => {
    dial(route, pems, (options as { dialSignal?: AbortSignal }).dialSignal).then(
      (socket) => done!(null, socket),
      (error) => done!(error, undefined as never),
    );
    return undefined as never;
  };
  return agent;
}

function closeIdle(agent: Agent): void {
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}

const NOT_ASCII = /[^ -~]/;

/** Whether a body is a stream, which can be sent only once. */
export function isStream(body: unknown): body is ReadableStream<Uint8Array> {
  return typeof body === "object" && !!body && "getReader" in body;
}

function sendBody(request: ClientRequest, body: Message["body"]): void {
  if (!isStream(body)) return void request.end(body);
  const source = builtin("stream").Readable.fromWeb(body as never);
  request.on("close", () => source.destroy());
  source.on("error", (error) => request.destroy(error)).pipe(request);
}

function exchange(options: RequestOptions, message: Message): Promise<Reply> {
  const { method, body, signal } = message;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = builtin("http").request(options);
    // Deno sends any request again when a reused connection breaks, a write too, if it sees this.
    const isReused = request.reusedSocket;
    request.reusedSocket = false;
    let answered: IncomingMessage | undefined;
    const forget = onAbort(signal, () => {
      reject(signal!.reason);
      if (answered) answered.destroy(new Error("aborted"));
      else request.destroy();
    });
    request.on("response", (incoming) => {
      // Whoever reads the body sees its error. Unread, it must not end the process.
      answered = incoming.on("error", () => {}).on("close", forget);
      resolve({ incoming });
    });
    request.on("upgrade", (incoming, socket, head) => {
      forget();
      if (head.length) socket.unshift(head);
      resolve({ incoming, socket });
    });
    request.on("error", (error: Error & { code?: string }) => {
      // Our own `destroy()` looks like a stale connection, and the promise has already settled.
      if (answered || signal?.aborted) return;
      forget();
      // The server may have closed an idle connection, or may have read the request and then
      // failed. The two look alike, so only a read is sent again.
      const stale = isReused && (error.code === "ECONNRESET" || error.code === "EPIPE");
      if (stale && method === "GET" && !body && !message.headers.upgrade) {
        resolve(exchange(options, message));
      } else reject(error);
    });
    // Deno would write a header's bytes as UTF-8 if it sent them together with the body.
    if (body && NOT_ASCII.test(Object.values(message.headers).join())) {
      request.write("", "latin1", (error) => error || sendBody(request, body));
    } else sendBody(request, body);
  });
}

/** Makes a transport that keeps its connections open between requests, but not the process alive. */
export function createTransport(route: Route): Transport {
  const { host, port } = endpointOf(route.server);
  const forwarded = isForwarded(route);
  const proxyLogin = forwarded && proxyAuthorization(route.proxy!);
  let agent: Agent | undefined;
  let current: Pems = {};
  let usedAt = Date.now();
  return (message, pems) => {
    // A process that was frozen or busy has not yet seen the server close its idle connections.
    if (agent && Date.now() - usedAt > IDLE_MS) closeIdle(agent);
    usedAt = Date.now();
    if (
      agent && (pems.ca !== current.ca || pems.cert !== current.cert || pems.key !== current.key)
    ) {
      // A connection keeps the certificate that it began with. Those in use may finish.
      agent.maxFreeSockets = 0;
      closeIdle(agent);
      agent = undefined;
    }
    agent ??= newAgent(route, current = pems);
    const { method, body, signal: dialSignal } = message;
    const headers: OutgoingHttpHeaders = { host: route.server.host, ...message.headers };
    if (proxyLogin) headers["proxy-authorization"] = proxyLogin;
    // Without either, Node sends the body of a DELETE in a way that the server does not read.
    if (isStream(body)) headers["transfer-encoding"] = "chunked";
    else if (body) headers["content-length"] = builtin("buffer").Buffer.byteLength(body);
    const path = forwarded ? route.server.origin + message.path : message.path;
    return exchange(
      { agent, host, port, method, path, headers, dialSignal } as RequestOptions,
      message,
    );
  };
}
