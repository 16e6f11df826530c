// kubectl lets the lines inside brackets or quotes start at any column, and manifests rely on it.
// YAML 1.2 does not. Indentation means nothing there, so adding some changes no value.
import { CST, Lexer } from "yaml";

/** A value in brackets or quotes that is not inside another. */
interface Span {
  start: number;
  end: number;
  /** Whether the lexer gave up on it before it was closed. */
  cut: boolean;
}

const MARKS: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

function isClosed(quoted: string): boolean {
  const bare = quoted.slice(1).replace(quoted[0] === '"' ? /\\[^]/g : /''/g, "");
  return bare.endsWith(quoted[0]);
}

/** The spans from `from` on, up to the first that is cut. */
function* spans(text: string, from: number): Generator<Span> {
  let [end, start, depth, plain] = [from, from, 0, false];
  for (const lexeme of new Lexer().lex(text.slice(from))) {
    const type = plain ? "scalar" : CST.tokenType(lexeme);
    if (!depth) start = end;
    if (plain || !MARKS.includes(lexeme)) end += lexeme.length;
    plain = type === "scalar" && !plain;
    const quoted = type === "double-quoted-scalar" || type === "single-quoted-scalar";
    const closes = depth > 0 && (type === "flow-map-end" || type === "flow-seq-end");
    if (type === "flow-error-end" || (quoted && !isClosed(lexeme))) {
      return yield { start, end, cut: true };
    }
    if (type === "flow-map-start" || type === "flow-seq-start") depth++;
    if (closes) depth--;
    if ((closes || quoted) && !depth) yield { start, end, cut: false };
  }
}

function firstCut(text: string, from: number): Span | undefined {
  for (const span of spans(text, from)) if (span.cut) return span;
}

/** The document, with the later lines of each such value indented beyond its first. */
export function reindent(text: string): string {
  let result = "";
  let done = 0;
  for (let cut; (cut = firstCut(text, done));) {
    // Read as a document of its own, it needs no indentation.
    const [whole] = spans(text, cut.start);
    if (!whole || whole.cut || whole.start !== cut.start) break;
    const lines = text.slice(whole.start, whole.end).split("\n");
    const column = whole.start - text.lastIndexOf("\n", whole.start);
    if (result.length + column * lines.length > 2 * text.length + 2 ** 20) break;
    const lineEnd = text.indexOf("\n", whole.end) + 1;
    result += text.slice(done, whole.start) + lines.join("\n".padEnd(column + 1));
    result += text.slice(whole.end, lineEnd);
    done = lineEnd;
  }
  return result + text.slice(done);
}
