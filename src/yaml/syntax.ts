import { Composer, CST, Lexer, type ParsedNode, Parser, type YAMLError } from "yaml";
import { reindent } from "./indent.ts";
import { lexemesOf } from "./lexemes.ts";

/** Gives up at a place in `text`. The problem never quotes the text, which may hold a credential. */
export type Fail = (problem: string, offset: number) => never;

interface Problem {
  message: string;
  offset: number;
}

/** One document's syntax. Every scalar is still a string. */
export interface Tree {
  root: ParsedNode | null;
  /** What the offsets refer to. Its lines are those that were given, but some may be indented. */
  text: string;
  problem?: Problem;
}

export const MAX_DEPTH = 200;
export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep`;
export const UNQUOTED = "a value that starts with this character must be quoted";

/** The library keeps some 300 bytes for each token of a document. */
const MAX_TOKENS = 5e6;
const TOO_LONG =
  'more than 5 million tokens in one YAML document; split it with "---", or use JSON';

/** Our words for the library's code and message, since its own may quote the text. */
const PROBLEMS: [RegExp, string][] = [
  [/^BAD_DQ_ESCAPE/, "unknown escape; double the backslash, or use single quotes"],
  [/^\w+ Missing closing/, "a quote is never closed"],
  [/^\w+ Flow \w+ .*end with/, "a bracket is never closed"],
  [/^\w+ Missing , /, "a comma is missing"],
  [/^\w+ Implicit map keys/, 'expected a key, followed by ": "'],
  [/^BAD_INDENT/, "this line's indentation matches no line above it"],
  [/^(BAD_SCALAR_START|TAG_RESOLVE_FAILED)|^\w+ Tags and anchors/, UNQUOTED],
  [/^BLOCK_AS_IMPLICIT_KEY/, 'a map cannot start here; quote a value that has ": " in it'],
  [/^KEY_OVER_1024_CHARS/, "a key cannot be longer than 1024 characters"],
  [/^MULTILINE_IMPLICIT_KEY/, 'a key cannot span lines; check the indentation, and each ": "'],
  [/^TAB_AS_INDENT/, "a tab cannot indent YAML; use spaces"],
  [/^/, "unexpected text; check the indentation and the quotes"],
];

const OPTIONS = {
  schema: "failsafe",
  resolveKnownTags: false,
  // Lets a comment follow a quote with no space between, as kubectl does.
  strict: false,
  // The last of two keys wins in kubectl. The check would also take quadratic time.
  uniqueKeys: false,
} as const;

/** Respells two escapes that kubectl reads otherwise: `\'`, and a break before empty lines. */
function respell(quoted: string): string {
  return quoted.replace(/\\(?:\n[ \t\n]*|.)/g, (escape) => {
    if (escape[1] !== "\n") return escape === "\\'" ? "'" : escape;
    return `${"\\n".repeat(escape.split("\n").length - 2)}\\\n`;
  });
}

/** Where the text has too many tokens, if it does. Counting is quick, and keeps nothing. */
function excessAt(text: string): number | undefined {
  // A character makes two tokens at most.
  if (text.length * 2 < MAX_TOKENS) return undefined;
  let [count, offset] = [0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    if (++count > MAX_TOKENS) return offset;
    if (lexeme !== CST.SCALAR) offset += lexeme.length;
  }
}

/** The parser's tokens, unless they would exhaust the stack or the heap. */
function tokensOf(text: string): CST.Token[] | Problem {
  const excess = excessAt(text);
  if (excess) return { message: TOO_LONG, offset: excess };
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let plain = false;
  for (const lexeme of lexemesOf(text)) {
    const { offset, stack } = parser;
    const quoted = lexeme[0] === '"' && !plain;
    tokens.push(...parser.next(quoted ? respell(lexeme) : lexeme));
    if (quoted) parser.offset = offset + lexeme.length;
    plain = lexeme === CST.SCALAR;
    // Beside the collections, the stack has the document, and may end in a scalar.
    const depth = stack.length - (CST.isCollection(stack.at(-1)) ? 1 : 2);
    if (depth > MAX_DEPTH) return { message: TOO_DEEP, offset };
    if (tokens.at(-1)?.type === "error") break;
  }
  return [...tokens, ...parser.end()];
}

function firstProblem(errors: YAMLError[]): Problem {
  let error = errors.reduce((a, b) => b.pos[0] < a.pos[0] ? b : a);
  let [offset] = error.pos;
  // A key that is indented too far looks like the end of the value on the line above.
  const longKey = errors.find(({ code, pos }) =>
    code === "MULTILINE_IMPLICIT_KEY" && pos[0] === offset
  );
  if (
    longKey && errors.some(({ code, pos }) => code === "BLOCK_AS_IMPLICIT_KEY" && pos[0] === offset)
  ) {
    [error, offset] = [longKey, longKey.pos[1]];
  }
  const [, message] = PROBLEMS.find(([pattern]) => pattern.test(`${error.code} ${error.message}`))!;
  return { message, offset };
}

function compose(text: string): Tree {
  const tokens = tokensOf(text);
  if (!Array.isArray(tokens)) return { root: null, text, problem: tokens };
  const [{ contents, errors }] = new Composer(OPTIONS).compose(tokens, true, text.length);
  return errors.length
    ? { root: null, text, problem: firstProblem(errors) }
    : { root: contents, text };
}

/** Parses one document, and also takes brackets and quotes whose lines are indented too little. */
export function parseTree(text: string): Tree {
  const tree = compose(text);
  const { message } = tree.problem ?? {};
  const indented = message && message !== TOO_DEEP && message !== TOO_LONG ? reindent(text) : text;
  return indented === text ? tree : compose(indented);
}
