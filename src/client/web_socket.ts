/** The part of the standard `WebSocket` that `exec` and `portForward` use. */
export interface WebSocketLike {
  /** Set to `"arraybuffer"`. A message may be a `Uint8Array` too. */
  binaryType: string;
  /** The sub-protocol that the server chose. */
  readonly protocol: string | null;
  /** 0 while it connects, 1 once it is open. */
  readonly readyState: number;
  /** The bytes that wait to be sent. Where it is missing, writes have no backpressure. */
  readonly bufferedAmount?: number;
  /** Sends one binary message. */
  send(data: Uint8Array<ArrayBuffer>): void;
  /** Closes the connection. */
  close(): void;
  /** Listens for the standard events. */
  addEventListener(
    type: "open" | "message" | "close" | "error",
    listener: (event: unknown) => void,
  ): void;
  /** Stops reading. Where it is missing, output that is read too slowly piles up. */
  pause?(): void;
  /** Reads on after `pause`. */
  resume?(): void;
}

/**
 * Opens a WebSocket to a `wss:` or `ws:` URL. `headers` has the client's headers and credentials.
 * Where the server refuses, it may give that answer, which becomes an `ApiError`.
 */
export type WebSocketFactory = (
  url: string,
  init: { protocols: string[]; headers: Record<string, string>; signal?: AbortSignal },
) => WebSocketLike | Response | Promise<WebSocketLike | Response>;
