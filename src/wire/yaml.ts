// kubectl's YAML is not the YAML of the JavaScript libraries: it types scalars in its own way, and
// takes brackets and quotes whose lines are indented too little. So it has a reader of its own.
import { refuse } from "./check.ts";
import { Cursor, type Fail } from "./yaml_cursor.ts";
import { Parser } from "./yaml_parser.ts";

/** One document of a YAML or JSON text. */
export interface ParsedDocument {
  value: unknown;
  /** Its place in the text, from 1. Empty documents count. */
  document: number;
  /** The line of its first token, from 1. */
  line: number;
}

/** `---` starts a document, `...` ends one. Files that were joined may have a BOM on any of them. */
const MARKER = /(?<=^|\n)(?:\ufeff?---(?=[ \t\n#])|\.\.\.(?=[ \t]*[\n#]))/g;
const DIRECTIVE = /%(?:YAML|TAG) [^\n]*/y;
// deno-lint-ignore no-control-regex
const CONTROL = /[\0-\x08\v\f\x0e-\x1f]/;

/** Decodes a file: UTF-8, or UTF-16 as Windows saves it. The byte order mark is dropped. */
export function decodeText(bytes: Uint8Array): string {
  const [first, second] = bytes;
  const big = first === 0xfe && second === 0xff || first === 0 && second > 0;
  const little = first === 0xff && second === 0xfe || first > 0 && second === 0;
  try {
    // Not every runtime decodes UTF-16BE.
    const ordered = big ? bytes.map((_, index) => bytes[index ^ 1]) : bytes;
    return new TextDecoder(big || little ? "utf-16le" : "utf-8", { fatal: true }).decode(ordered);
  } catch {
    return refuse("The file is neither UTF-8 nor UTF-16 text; save it as UTF-8");
  }
}

function exceeds(text: string, maxBytes: number): boolean {
  if (text.length > maxBytes) return true;
  return text.length * 3 > maxBytes && new TextEncoder().encode(text).length > maxBytes;
}

/** Gives the line of an offset. Each offset must be at or after the one before. */
function lineCounter(text: string): (offset: number) => number {
  let line = 1;
  let end = text.indexOf("\n");
  return (offset) => {
    for (; end >= 0 && end < offset; line++) end = text.indexOf("\n", end + 1);
    return line;
  };
}

/**
 * Reads YAML or a stream of JSON objects as kubectl does, and skips empty documents.
 *
 * @throws {UsageError} with the source, document, line and column, and none of the text.
 */
export function parseDocuments(
  input: string,
  { source, maxBytes }: { source: string; maxBytes: number },
): ParsedDocument[] {
  if (exceeds(input, maxBytes)) {
    const limit = maxBytes % 2 ** 20 ? `${maxBytes} bytes` : `${maxBytes / 2 ** 20} MiB`;
    refuse(`${source} is larger than the limit of ${limit}`);
  }
  let text = input.replace(/\r\n?/g, "\n");
  if (!text.endsWith("\n")) text += "\n";
  const lineOf = lineCounter(text);
  const budget = { values: 1e6 + text.length / 16, characters: maxBytes - text.length };
  const documents: ParsedDocument[] = [];
  let document = 0;

  /** Reads what stands between two markers. `opener` is the first of them, if any. */
  function read(start: number, end: number, opener: string): void {
    if (text[start] === "\ufeff") start++;
    else if (text.startsWith("\n\ufeff", start)) start += 2;
    const fail: Fail = (problem, offset) => {
      const at = Math.min(start + offset, text.length - 1);
      const column = at - (at && text.lastIndexOf("\n", at - 1) + 1) + 1;
      const place = `document ${document || 1}, line ${lineOf(at)}, column ${column}`;
      return refuse(`${source}: ${place}: ${problem}`);
    };
    const cursor = new Cursor(text.slice(start, end), fail);
    do cursor.skip(true); while (cursor.match(DIRECTIVE));
    if (opener.endsWith("-") || cursor.char) document++;
    if (opener === "..." && cursor.char) {
      cursor.fail('a document after "..." must start with "---"');
    }
    const control = cursor.text.search(CONTROL);
    if (control >= 0) fail("a control character is not allowed; is this a text file?", control);
    while (cursor.char) {
      const json = cursor.char === "{";
      const line = lineOf(start + cursor.at);
      const value = new Parser(cursor, budget).root();
      if (value !== null) documents.push({ value, document, line });
      if (json && cursor.char === "{") document++;
      else if (cursor.char) {
        cursor.fail('unexpected text after the document; check the indentation, or add "---"');
      }
    }
  }

  let start = 0;
  let opener = "";
  for (const { 0: marker, index } of text.matchAll(MARKER)) {
    read(start, index, opener);
    start = index + marker.length;
    opener = marker;
  }
  read(start, text.length, opener);
  return documents;
}
