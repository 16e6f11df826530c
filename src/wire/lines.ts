import { Bytes } from "./bytes.ts";

const NEWLINE = 10;

/**
 * Makes a function that takes each chunk of a stream and gives the lines that it completes.
 * That function gives `undefined` once a line has more than `maxBytes`.
 */
export function lineSplitter(maxBytes: number): (chunk: Uint8Array) => string[] | undefined {
  const pending = new Bytes();
  return (chunk) => {
    const end = chunk.lastIndexOf(NEWLINE);
    if (pending.length + chunk.length > maxBytes) {
      for (let start = -pending.length; start < chunk.length;) {
        const next = chunk.indexOf(NEWLINE, Math.max(start, 0));
        const stop = next < 0 ? chunk.length : next;
        if (stop - start > maxBytes) return undefined;
        start = stop + 1;
      }
    }
    if (end < 0) {
      pending.add(chunk);
      return [];
    }
    pending.add(chunk.subarray(0, end));
    const lines = pending.take().split("\n");
    pending.add(chunk.subarray(end + 1));
    return lines;
  };
}
