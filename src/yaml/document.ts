// The library keeps some 300 bytes for each token until its document ends. So a long List, such as
// `kubectl get -o yaml` prints, is read a few items at a time, each lot as a document of its own.
import { isRecord } from "../base/json.ts";
import { type Budget, Builder } from "./builder.ts";
import { type Fail, parseTree } from "./syntax.ts";
import { setKey } from "./values.ts";

/** A part of a document. `resumes` says that it starts among the items. */
interface Piece {
  text: string;
  resumes: boolean;
}

const PIECE_LENGTH = 2 ** 16;
const KEY = "items:\n";
const FIRST_ITEM = /(?<=^|\n)items:[ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n){0,1000}( *)-[ \n]/;

/** The document, cut before some of its items and after the last. */
function piecesOf(text: string): Piece[] {
  const first = text.length > 2 * PIECE_LENGTH && FIRST_ITEM.exec(text);
  if (!first) return [{ text, resumes: false }];
  const pieces: Piece[] = [];
  let start = 0;
  const cutAt = (end: number): void => {
    pieces.push({ text: text.slice(start, end), resumes: start > 0 });
    start = end;
  };
  const itemOrKey = new RegExp(`\\n(?:(${first[1]}-)(?=[ \\n])|[^\\s#])`, "g");
  itemOrKey.lastIndex = first.index + first[0].length - 1;
  for (const { 1: item, index } of text.matchAll(itemOrKey)) {
    if (!item) {
      cutAt(index + 1);
      return [...pieces, { text: text.slice(start), resumes: false }];
    }
    if (index - start > PIECE_LENGTH) cutAt(index + 1);
  }
  cutAt(text.length);
  return pieces;
}

/** The value of one document. `failIn` gives up in a text that starts so many lines into it. */
export function readDocument(
  text: string,
  budget: Budget,
  failIn: (text: string, linesBefore: number) => Fail,
): unknown {
  let fail = failIn(text, 0);
  const builder = new Builder(budget, (problem, offset) => fail(problem, offset));
  const pieces = piecesOf(text);
  let whole: unknown;
  let lines = 0;
  for (let piece; (piece = pieces.shift());) {
    const prefix = piece.resumes ? KEY : "";
    let tree = parseTree(prefix + piece.text);
    // The cut may have been inside quotes or brackets, whose lines can start at any column.
    for (let more = 1; tree.problem && pieces.length; more *= 2) {
      if (more > 1 && !tree.problem.message.endsWith("never closed")) break;
      piece.text += pieces.splice(0, more).map(({ text }) => text).join("");
      tree = parseTree(prefix + piece.text);
    }
    fail = failIn(tree.text, piece.resumes ? lines - 1 : lines);
    if (tree.problem) fail(tree.problem.message, tree.problem.offset);
    const value = builder.value(tree.root);
    if (whole === undefined) whole = value;
    else if (isRecord(whole) && isRecord(value)) addTo(whole, value, piece.resumes);
    else fail('expected a key, followed by ": "', 0);
    if (pieces.length) lines += piece.text.split("\n").length - 1;
  }
  return whole;
}

function addTo(whole: Record<string, unknown>, more: Record<string, unknown>, resumes: boolean) {
  for (const [key, value] of Object.entries(more)) {
    const goesOn = resumes && key === "items" && Array.isArray(whole.items);
    setKey(whole, key, goesOn ? (whole.items as unknown[]).concat(value) : value);
  }
}
