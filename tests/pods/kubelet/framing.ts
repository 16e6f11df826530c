// The two framings that reach a kubelet: WebSocket from a client, SPDY from the API server.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { constants, inflateRawSync } from "node:zlib";

const written = (socket, ...parts) =>
  new Promise((resolve) => socket.write(Buffer.concat(parts), () => resolve()));

function unsigned(bytes, value) {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntBE(value, 0, bytes);
  return buffer;
}

/** Calls `take` with each frame. `sizeOf` gives the length of the first, or more than there is. */
function onFrames(socket, sizeOf, take) {
  let pending = Buffer.alloc(0);
  socket.on("data", (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    for (let size; (size = sizeOf(pending)) <= pending.length; pending = pending.subarray(size)) {
      take(pending.subarray(0, size));
    }
  });
}

/** Accepts a WebSocket, whose messages go to `onMessage(channel, data)`. */
export function acceptWebSocket({ headers, socket }, protocol, onMessage) {
  const proof = createHash("sha1").update(
    `${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`,
  );
  socket.write(
    "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
      `Sec-WebSocket-Accept: ${
        proof.digest("base64")
      }\r\nSec-WebSocket-Protocol: ${protocol}\r\n\r\n`,
  );
  function frame(opcode, body) {
    const size = body.length < 126
      ? [unsigned(1, body.length)]
      : [unsigned(1, 126), unsigned(2, body.length)];
    return written(socket, unsigned(1, 0x80 | opcode), ...size, body);
  }
  const close = () => socket.writable && frame(8, unsigned(2, 1000)).then(() => socket.end());
  const headOf = (bytes) => (bytes[1] & 127) === 126 ? 8 : 6;
  onFrames(socket, (bytes) => {
    if (bytes.length < 6) return Infinity;
    return headOf(bytes) + (headOf(bytes) === 8 ? bytes.readUInt16BE(2) : bytes[1] & 127);
  }, (bytes) => {
    const head = headOf(bytes);
    const body = bytes.subarray(head).map((byte, i) => byte ^ bytes[head - 4 + i % 4]);
    const opcode = bytes[0] & 15;
    if (opcode === 8) close();
    else if (opcode === 9) frame(10, body);
    else onMessage(body[0], body.subarray(1));
  });
  return {
    close,
    send: (channel, data) => frame(2, Buffer.concat([unsigned(1, channel), Buffer.from(data)])),
  };
}

/** SPDY's headers are deflated with a fixed dictionary, which is taken from a program that has it. */
export function spdyDictionary(program) {
  const bytes = Buffer.from(Deno.readFileSync(program).buffer);
  const start = bytes.indexOf("\0\0\0\x07options\0\0\0\x04head");
  return Buffer.from(bytes.subarray(start, start + 1423));
}

/** Accepts SPDY/3.1. `onStream(headers, { send, end })` gives the Writable for that stream's input. */
export function acceptSpdy({ headers, socket }, dictionary, onStream) {
  const protocol = headers["x-stream-protocol-version"].includes("portforward")
    ? "portforward.k8s.io"
    : "v4.channel.k8s.io";
  socket.write(
    "HTTP/1.1 101 Switching Protocols\r\nUpgrade: SPDY/3.1\r\nConnection: Upgrade\r\n" +
      `X-Stream-Protocol-Version: ${protocol}\r\n\r\n`,
  );
  const frame = (word, flags, ...body) =>
    written(
      socket,
      unsigned(4, word),
      unsigned(1, flags),
      unsigned(3, Buffer.concat(body).length),
      ...body,
    );
  const [SYN_STREAM, SYN_REPLY, PING] = [0x80030001, 0x80030002, 0x80030006];
  const inputs = new Map();
  const deflated = [];
  // A stored block ahead of the stream serves as its dictionary.
  const primer = Buffer.concat([Buffer.from("008f0570fa", "hex"), dictionary]);
  let inflated = dictionary.length;

  function open(id, block) {
    deflated.push(block);
    const options = { finishFlush: constants.Z_SYNC_FLUSH };
    const all = inflateRawSync(
      Buffer.concat([primer, Buffer.concat(deflated).subarray(6)]),
      options,
    );
    const words = [];
    for (inflated += 4; inflated < all.length; inflated += 4 + words.at(-1).length) {
      words.push(all.toString("latin1", inflated + 4, inflated + 4 + all.readUInt32BE(inflated)));
    }
    // No headers, as a stored block, after the same zlib header as the other side's.
    const reply = Buffer.from("000400fbff00000000000000ffff", "hex");
    frame(SYN_REPLY, 0, unsigned(4, id), block.subarray(0, deflated.length === 1 ? 6 : 0), reply);
    const named = Object.fromEntries(
      words.flatMap((word, i) => i % 2 ? [] : [[word, words[i + 1]]]),
    );
    inputs.set(
      id,
      onStream(named, { send: (data) => frame(id, 0, Buffer.from(data)), end: () => frame(id, 1) }),
    );
  }

  onFrames(socket, (bytes) => bytes.length < 8 ? Infinity : 8 + bytes.readUIntBE(5, 3), (bytes) => {
    const [word, body] = [bytes.readUInt32BE(0), bytes.subarray(8)];
    if (word === SYN_STREAM) open(body.readUInt32BE(0), body.subarray(10));
    else if (word === PING) frame(PING, 0, body);
    else if (body.length) inputs.get(word)?.write(body);
    if (bytes[4] & 1) inputs.get(word)?.end();
  });
}
