import { type Cursor, isBlank } from "./yaml_cursor.ts";

const ESCAPES = new Map(
  [..."0abt\tnvfre \"'\\/N_LP"].map((char, index) => [
    char,
    "\0\x07\b\t\t\n\v\f\r\x1b \"'\\/\x85\xa0\u2028\u2029"[index],
  ]),
);
const HEX = new Map([["x", /[\da-f]{2}/iy], ["u", /[\da-f]{4}/iy], ["U", /[\da-f]{8}/iy]]);
const DOUBLE_QUOTED_RUN = /[^"\\\n]*/y;
const SINGLE_QUOTED_RUN = /[^'\n]*/y;
const BLANKS = /[ \t\n]*/y;
const BLOCK_HEADER = /[|>](?:[+-][1-9]?|[1-9][+-]?)?/y;

/** What the blanks between two lines of a scalar stand for: a space, or the empty lines. */
function fold(gap: string): string {
  return "\n".repeat(gap.split("\n").length - 2) || " ";
}

/** Moves to the end of an unquoted scalar's text on this line. */
function skipPlainLine(cursor: Cursor, inFlow: boolean): void {
  const { text } = cursor;
  for (let at = cursor.at;; at++) {
    const char = text[at];
    if (char === " " || char === "\t") continue;
    if (char === "\n" || char === undefined) return;
    if (char === ":" ? isBlank(text[at + 1]) : char === "#" && isBlank(text[at - 1])) return;
    if (inFlow && ",[]{}".includes(char)) return;
    cursor.at = at + 1;
  }
}

/** Reads an unquoted scalar. It goes on over the lines that are indented beyond `parent`. */
export function readPlain(cursor: Cursor, parent: number, inFlow: boolean): string {
  const { text } = cursor;
  let value = "";
  for (let gap = "", end = cursor.at;;) {
    const start = cursor.at;
    skipPlainLine(cursor, inFlow);
    if (cursor.at > start) {
      value += (gap && fold(gap)) + text.slice(start, cursor.at);
      end = cursor.at;
      gap = cursor.match(BLANKS);
      const lastBreak = gap.lastIndexOf("\n");
      if (lastBreak >= 0 && (inFlow || gap.length - lastBreak - 1 > parent)) {
        const tab = inFlow ? -1 : gap.indexOf("\t", lastBreak);
        if (tab < 0 || tab - lastBreak - 1 > parent) continue;
      }
    }
    cursor.at = end;
    return value;
  }
}

function readEscape(cursor: Cursor): string {
  const start = cursor.at - 1;
  if (cursor.char === "\n") return fold(cursor.match(BLANKS)).replace(" ", "");
  const letter = cursor.text[cursor.at++];
  const hex = HEX.get(letter);
  const code = hex ? parseInt(cursor.match(hex), 16) : NaN;
  if (code <= 0x10ffff) return String.fromCodePoint(code);
  return ESCAPES.get(letter) ??
    cursor.fail("unknown escape; double the backslash, or use single quotes", start);
}

/** Reads a scalar in single or double quotes. */
export function readQuoted(cursor: Cursor): string {
  const start = cursor.at;
  const quote = cursor.text[cursor.at++];
  for (let value = "";;) {
    const run = cursor.match(quote === '"' ? DOUBLE_QUOTED_RUN : SINGLE_QUOTED_RUN);
    if (cursor.char === "\n") {
      let end = run.length;
      while (end && isBlank(run[end - 1])) end--;
      value += run.slice(0, end) + fold(cursor.match(BLANKS));
    } else if (cursor.take("\\")) value += run + readEscape(cursor);
    else if (!cursor.take(quote)) cursor.fail("this quote is never closed", start);
    else if (quote === "'" && cursor.take("'")) value += run + "'";
    else return value + run;
  }
}

/** Reads a `|` or `>` scalar, and leaves the cursor at the start of the line after it. */
export function readBlock(cursor: Cursor, parent: number): string {
  const { text } = cursor;
  const header = cursor.match(BLOCK_HEADER);
  if (!cursor.skipInLine()) cursor.fail("the text after | or > must start on the next line");
  cursor.at++;
  const stated = Number(header.replace(/\D/g, ""));
  let indent = stated && Math.max(parent, 0) + stated;
  let widest = Math.max(parent + 1, 1);
  let value = "";
  let breaks = 0;
  let foldable = false;
  for (; cursor.at < text.length; breaks++) {
    let start = cursor.at;
    while (text[start] === " " && (!indent || start - cursor.at < indent)) start++;
    const column = start - cursor.at;
    const end = text.indexOf("\n", start);
    widest = Math.max(widest, column);
    if (end > start) {
      if (!indent && text[start] === "\t") cursor.fail("a tab cannot indent YAML", start);
      indent ||= widest;
      if (column < indent) break;
      const folds = header[0] === ">" && !isBlank(text[start]);
      value += foldable && folds ? "\n".repeat(breaks - 1) || " " : "\n".repeat(breaks);
      value += text.slice(start, end);
      foldable = folds;
      breaks = 0;
    }
    cursor.at = end + 1;
  }
  if (header.includes("+")) return value + "\n".repeat(breaks);
  return value && !header.includes("-") ? value + "\n" : value;
}
