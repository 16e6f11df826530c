import { onAbort } from "../base/time.ts";
import type { Config } from "../client/config.ts";
import type { Fetch, WebSocketLike } from "../client/mod.ts";
import { send } from "../client/send.ts";
import type { Sent } from "../wire/answer.ts";
import { runtimeWebSocket } from "./runtime_socket.ts";

/** A WebSocket to open, and who hears from it. */
export interface SocketRequest {
  sent: Sent;
  protocols: string[];
  /** Added to the URL that is opened, and not to the one in errors. */
  query?: string;
  signal?: AbortSignal;
  /** Called with the socket as soon as it is open, before any message. */
  onOpen(socket: WebSocketLike): void;
  onMessage(bytes: Uint8Array): void;
  /** `problem` is unset where the server closed it in good order. */
  onClose(problem?: string): void;
}

function listen(socket: WebSocketLike, request: SocketRequest, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    let isOpen = false;
    const forget = onAbort(signal, () => socket.close());
    const opened = (): void => {
      forget();
      isOpen = !signal.aborted;
      if (isOpen) request.onOpen(socket);
      resolve();
    };
    const closed = (problem?: string): void => {
      forget();
      if (isOpen) request.onClose(problem);
      else reject(new Error(`the WebSocket did not open${problem ? `: ${problem}` : ""}`));
    };
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", opened);
    socket.addEventListener("error", (event) => {
      // Some runtimes quote the URL, whose query has the command.
      closed((event as Error).message?.replace(/\?\S+/g, "") || "the connection failed");
    });
    socket.addEventListener("close", (event) => {
      const { code, reason } = event as { code: number; reason: string };
      closed(
        code === 1000 || code === 1005 ? undefined : reason || `it closed with the code ${code}`,
      );
    });
    if (socket.readyState === 1) opened();
    else if (socket.readyState > 1) closed();
    socket.addEventListener("message", (event) => {
      const { data } = event as { data: ArrayBuffer | string };
      if (isOpen) {
        request.onMessage(
          typeof data === "string" ? new TextEncoder().encode(data) : new Uint8Array(data),
        );
      }
    });
  });
}

/** Opens a WebSocket as the client sends a request: with its credentials, timeout and errors. */
export async function openSocket(config: Config, request: SocketRequest): Promise<void> {
  const { sent, protocols, query = "" } = request;
  const plain = config.fetch ?? fetch;
  const open = config.webSocket ?? runtimeWebSocket(plain);
  const upgrade: Fetch = async (url, init) => {
    const headers = init.headers as Record<string, string>;
    const signal = init.signal!;
    const socket = await open(url.replace(/^http/, "ws") + query, { protocols, headers, signal });
    if ("status" in socket) {
      if (!socket.ok) return socket;
      await socket.body?.cancel();
      throw new Error(
        `the answer was ${socket.status}, not a WebSocket; a proxy may be dropping the upgrade`,
      );
    }
    try {
      await listen(socket, request, signal);
      return new Response();
    } catch (error) {
      // A standard WebSocket hides why it was refused. Without the upgrade, the same request
      // starts nothing, and gets the same refusal, or else one that asks for the upgrade.
      const probe = await plain(url, init).catch(() => undefined);
      const isRefusal = probe && probe.status >= 400 &&
        (probe.status > 400 || !/upgrade/i.test(await probe.clone().text()));
      if (isRefusal) return probe;
      await probe?.body?.cancel();
      throw error;
    }
  };
  await send({ ...config, fetch: upgrade }, {
    ...sent,
    signal: request.signal,
    stream: {},
    repeatable: false,
  });
}
