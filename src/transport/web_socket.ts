import type { Socket } from "node:net";
import type { WebSocketLike } from "../client/mod.ts";
import { encodeFrame, type Frame, frameReader, OPCODE } from "./frames.ts";

/** As in client-go: pings keep load balancers from closing it, and twelve lost ones end it. */
const PING_MS = 5000;
const MAX_SILENT_PINGS = 12;

const MAX_MESSAGE_BYTES = 2 ** 24;

const ABNORMAL = 1006;
const NO_CODE = 1005;
const NORMAL = new Uint8Array([3, 232]);

/** A WebSocket over a connection whose handshake is done. It reads once it has a listener. */
export class OpenWebSocket implements WebSocketLike {
  binaryType = "arraybuffer";
  readyState = 1;
  readonly protocol: string;
  #socket: Socket;
  #listeners: [type: string, listener: (event: unknown) => void][] = [];
  #silentPings = 0;
  #heartbeat: ReturnType<typeof setInterval>;

  constructor(socket: Socket, protocol: string, pingMs: number = PING_MS) {
    this.protocol = protocol;
    this.#socket = socket.setTimeout(0);
    this.#heartbeat = setInterval(() => this.#ping(), pingMs);
    // A write that fails must not hide what has already arrived, so only the close counts.
    let problem = "the connection was cut";
    socket.on("error", (error) => problem = error.message).on(
      "end",
      () => this.#end(ABNORMAL, problem),
    );
    socket.on("close", () => this.#end(ABNORMAL, problem));
  }

  get bufferedAmount(): number {
    return this.#socket.writableLength;
  }

  addEventListener(type: string, listener: (event: unknown) => void): void {
    this.#listeners.push([type, listener]);
    if (type !== "message" || this.#socket.listenerCount("data")) return;
    const read = frameReader(MAX_MESSAGE_BYTES, (frame) => this.#receive(frame));
    this.#socket.on("data", (chunk: Uint8Array) => {
      this.#silentPings = 0;
      try {
        read(chunk);
      } catch (error) {
        this.#end(ABNORMAL, (error as Error).message);
      }
    }).resume();
  }

  send(data: Uint8Array): void {
    this.#write(OPCODE.binary, data);
  }

  pause(): void {
    this.#socket.pause();
  }

  resume(): void {
    this.#socket.resume();
  }

  close(): void {
    this.#end(1000, "");
  }

  #write(opcode: number, payload: Uint8Array): void {
    if (this.readyState === 1 && this.#socket.writable) {
      this.#socket.write(encodeFrame(opcode, payload));
    }
  }

  #emit(type: string, event: object): void {
    for (const [wanted, listener] of this.#listeners) if (wanted === type) listener(event);
  }

  #receive({ opcode, payload }: Frame): void {
    if (this.readyState !== 1) return;
    if (opcode === OPCODE.ping) this.#write(OPCODE.pong, payload);
    else if (opcode === OPCODE.close) {
      const code = payload.length < 2 ? NO_CODE : payload[0] * 256 + payload[1];
      this.#end(code, new TextDecoder().decode(payload.subarray(2)));
    } else if (opcode !== OPCODE.pong) this.#emit("message", { data: payload });
  }

  #ping(): void {
    // Silence says nothing while either side is holding the other back.
    if (this.#socket.isPaused() || this.bufferedAmount) this.#silentPings = 0;
    if (this.#silentPings++ < MAX_SILENT_PINGS) this.#write(OPCODE.ping, new Uint8Array());
    else this.#end(ABNORMAL, "the server no longer answers pings");
  }

  #end(code: number, reason: string): void {
    if (this.readyState !== 1) return;
    this.readyState = 3;
    clearInterval(this.#heartbeat);
    const socket = this.#socket;
    if (code === ABNORMAL || this.bufferedAmount || !socket.writable) socket.destroy();
    else socket.end(encodeFrame(OPCODE.close, NORMAL), () => socket.destroy());
    this.#emit("close", { code, reason });
  }
}
