import type { Agent, OutgoingHttpHeaders, RequestOptions } from "node:http";
import { NetworkError } from "../wire/errors.ts";
import { builtin } from "./builtin.ts";
import { dial, isForwarded, type Pems, type Route } from "./dial.ts";
import { exchange, isStream, type Message, type Reply } from "./exchange.ts";
import { endpointOf, proxyAuthorization } from "./proxy.ts";

/** Sends a request over a connection that was made with these certificates. */
export type Pool = (message: Message, pems: Pems) => Promise<Reply>;

/** The agent hands these on to `createConnection`. Node would act on a plain `signal` itself. */
interface DialOptions extends RequestOptions {
  dialSignal?: AbortSignal;
}

/** Below the idle limits of kube-apiserver (90 s) and of the usual load balancers (60 s). */
const IDLE_MS = 30_000;

function newAgent(route: Route, pems: Pems): Agent {
  const agent = new (builtin("http").Agent)({ keepAlive: true, timeout: IDLE_MS });
  agent.createConnection = (options: DialOptions, done) => {
    dial(route, pems, options.dialSignal).then(
      (socket) => done!(null, socket),
      (error) => done!(error, undefined as never),
    );
    return undefined as never;
  };
  return agent;
}

function closeIdle(agent: Agent | undefined): void {
  for (const socket of Object.values(agent?.freeSockets ?? {}).flat()) socket?.destroy();
}

/** The client's own timeouts, and a caller's `AbortSignal.timeout`. */
function isTimeout(reason: unknown): boolean {
  return reason instanceof NetworkError || (reason as Error | null)?.name === "TimeoutError";
}

function optionsOf(route: Route, { method, path, body, signal, ...message }: Message): DialOptions {
  const headers: OutgoingHttpHeaders = { host: route.server.host, ...message.headers };
  if (isForwarded(route)) {
    path = route.server.origin + path;
    const login = proxyAuthorization(route.proxy!);
    if (login) headers["proxy-authorization"] = login;
  }
  // Without either, Node sends the body of a DELETE in a way that the server does not read.
  if (isStream(body)) headers["transfer-encoding"] = "chunked";
  else if (body) headers["content-length"] = builtin("buffer").Buffer.byteLength(body);
  return { ...endpointOf(route.server), method, path, headers, dialSignal: signal };
}

/** Makes a pool that keeps its connections open between requests, but not the process alive. */
export function createPool(route: Route): Pool {
  let agent: Agent | undefined;
  let current: Pems = {};
  let usedAt = Date.now();

  function agentFor(pems: Pems): Agent {
    // A process that was frozen or busy has not yet seen the server close its idle connections.
    if (Date.now() - usedAt > IDLE_MS) closeIdle(agent);
    usedAt = Date.now();
    const isSame = pems.ca === current.ca && pems.cert === current.cert && pems.key === current.key;
    if (agent && isSame) return agent;
    // A connection keeps the certificate that it began with. Those in use may finish.
    if (agent) agent.maxFreeSockets = 0;
    closeIdle(agent);
    current = pems;
    return agent = newAgent(route, pems);
  }

  // What dropped one connection in silence has dropped the idle ones too, and each of them would
  // cost a whole timeout to find out.
  function onAborted(reason: unknown): void {
    if (isTimeout(reason)) closeIdle(agent);
  }

  return async (message, pems) => {
    // The server may have closed an idle connection, or may have read the request and then failed.
    // The two look alike, so only a read is sent again.
    const isRead = message.method === "GET" && !message.body && !message.headers.upgrade;
    for (let isFirst = true;; isFirst = false) {
      try {
        const options = { ...optionsOf(route, message), agent: agentFor(pems) };
        return await exchange(options, message, onAborted);
      } catch (error) {
        message.signal?.throwIfAborted();
        const failure = error as { stale?: boolean; unsent?: boolean };
        if (!isFirst) failure.unsent = false;
        if (!isRead || !failure.stale) throw error;
      }
    }
  };
}
