// The framing of RFC 6455, as a client needs it.

/** The kinds of frame. */
export const OPCODE = { more: 0, text: 1, binary: 2, close: 8, ping: 9, pong: 10 } as const;

/** A whole message, or a control frame. */
export interface Frame {
  opcode: number;
  payload: Uint8Array;
}

/** One final frame, masked as a client's must be. */
export function encodeFrame(opcode: number, payload: Uint8Array): Uint8Array {
  const { length } = payload;
  const extra = length < 126 ? 0 : length < 2 ** 16 ? 2 : 8;
  const start = 6 + extra;
  const frame = new Uint8Array(start + length);
  frame[0] = 0x80 | opcode;
  frame[1] = 0x80 | (extra === 0 ? length : extra === 2 ? 126 : 127);
  for (let i = 0; i < extra; i++) frame[1 + extra - i] = length / 256 ** i;
  const mask = crypto.getRandomValues(frame.subarray(start - 4, start));
  for (let i = 0; i < length; i++) frame[start + i] = payload[i] ^ mask[i & 3];
  return frame;
}

function join(parts: Uint8Array[], length: number): Uint8Array {
  if (parts.length === 1) return parts[0];
  const whole = new Uint8Array(length);
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/**
 * Makes a function that takes each chunk from a server, and calls `deliver` with each frame that it
 * completes. That function throws on a broken frame, and on a message of more than `maxBytes`.
 */
export function frameReader(
  maxBytes: number,
  deliver: (frame: Frame) => void,
): (chunk: Uint8Array) => void {
  let chunks: Uint8Array[] = [];
  let length = 0;
  // Chunks are joined only once there are enough, so time is linear however small they are.
  let needed = 2;
  let message: { opcode: number; parts: Uint8Array[]; length: number } | undefined;

  function take(first: number, payload: Uint8Array): void {
    const [isFinal, opcode] = [first >= 0x80, first & 0x7f];
    if (isFinal && opcode >= OPCODE.close && opcode <= OPCODE.pong && payload.length < 126) {
      return deliver({ opcode, payload });
    }
    if (opcode > OPCODE.binary || (opcode === OPCODE.more) === !message) {
      throw new Error("the server sent a broken WebSocket frame");
    }
    const whole = message ??= { opcode, parts: [], length: 0 };
    if (payload.length) whole.parts.push(payload);
    whole.length += payload.length;
    if (!isFinal) return;
    message = undefined;
    deliver({ opcode: whole.opcode, payload: join(whole.parts, whole.length) });
  }

  return (chunk) => {
    chunks.push(chunk);
    if ((length += chunk.length) < needed) return;
    let bytes = join(chunks, length);
    while (bytes.length >= (needed = 2)) {
      if (bytes[1] >= 0x80) throw new Error("the server sent a masked WebSocket frame");
      const start = needed = bytes[1] < 126 ? 2 : bytes[1] === 126 ? 4 : 10;
      if (bytes.length < start) break;
      const size = start === 2
        ? bytes[1]
        : bytes.subarray(2, start).reduce((n, byte) => n * 256 + byte, 0);
      if (size + (message?.length ?? 0) > maxBytes) {
        throw new Error(`the server sent a WebSocket message of more than ${maxBytes} bytes`);
      }
      if (bytes.length < (needed += size)) break;
      take(bytes[0], bytes.subarray(start, needed));
      bytes = bytes.subarray(needed);
    }
    chunks = bytes.length ? [bytes] : [];
    length = bytes.length;
  };
}
