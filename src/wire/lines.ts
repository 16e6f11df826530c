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
    let lines: string[] = [];
    if (end >= 0) {
      if (pending.length + chunk.indexOf(NEWLINE) > maxBytes) return undefined;
      pending.add(chunk.subarray(0, end));
      lines = pending.take().split("\n");
    }
    pending.add(chunk.subarray(end + 1));
    const tooLong = pending.length > maxBytes || lines.some((line) => line.length > maxBytes);
    return tooLong ? undefined : lines;
  };
}
