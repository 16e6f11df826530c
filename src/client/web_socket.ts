/** The part of the standard `WebSocket` that `exec` and `portForward` use. */
export interface WebSocketLike {
  binaryType: string;
  readonly protocol: string;
  readonly readyState: number;
  readonly bufferedAmount: number;
  send(data: Uint8Array<ArrayBuffer>): void;
  close(): void;
  addEventListener(
    type: "open" | "message" | "close" | "error",
    listener: (e: Event) => void,
  ): void;
}

/** Opens a WebSocket to a `wss:` or `ws:` URL, with the client's headers and credentials. */
export type WebSocketFactory = (
  url: string,
  init: { protocols: string[]; headers: Record<string, string>; signal?: AbortSignal },
) => WebSocketLike | Promise<WebSocketLike>;
