import { Bytes } from "./bytes.ts";

const NEWLINE = 10;

/**
 * Makes a function that takes each chunk of a stream and gives the lines that it completes.
 * That function gives `undefined` once a line has more than `maxBytes`.
 */
export function lineSplitter(maxBytes: number): (chunk: Uint8Array) => string[] | undefined {
  const pending = new Bytes();
  return (chunk) => {
    const lines: string[] = [];
    for (let start = 0;;) {
      const end = chunk.indexOf(NEWLINE, start);
      pending.add(chunk.subarray(start, end < 0 ? undefined : end));
      if (pending.length > maxBytes) return undefined;
      if (end < 0) return lines;
      // Each is decoded alone: a slice of one large string would keep all of it alive.
      lines.push(pending.take());
      start = end + 1;
    }
  };
}
