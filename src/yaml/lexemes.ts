import { CST, Lexer } from "yaml";

const ENDS_ITEM = [",", "]", "}"];
const BLANK = /^[ \t\n]+$/;

/**
 * The library's lexemes, with the ends of unquoted values where kubectl has them. Inside brackets,
 * YAML 1.2 takes a last ":" or a lone "-" for punctuation; kubectl reads `[2001:db8::]` and
 * `[apply, -f, -]` as strings. An unquoted value is `CST.SCALAR`, and then its text.
 */
export function* lexemesOf(text: string): Generator<string> {
  /** An unquoted value inside brackets and the blanks after it, which a ":" may yet join. */
  let held: string[] = [];
  let [depth, end] = [0, 0];
  let isText = false;
  /** Whether punctuation was just taken as text. The lexer puts an empty value after it. */
  let taken = false;
  for (const lexeme of new Lexer().lex(text)) {
    if (isText) {
      isText = false;
      end += lexeme.length;
      if (depth) held = [lexeme];
      else yield lexeme;
      continue;
    }
    const isMark = lexeme === CST.SCALAR || lexeme === CST.DOCUMENT || lexeme === CST.FLOW_END;
    if (taken && (lexeme === CST.SCALAR || !lexeme)) continue;
    if (!isMark) end += lexeme.length;
    const endsItem = ENDS_ITEM.includes(text[end]);
    if (held.length) {
      if (BLANK.test(lexeme)) {
        held.push(lexeme);
        continue;
      }
      taken = lexeme === ":" && endsItem;
      yield* taken ? [`${held.join("")}:`] : held;
      held = [];
      if (taken) continue;
    }
    taken = lexeme === "-" && endsItem;
    if (taken) yield CST.SCALAR;
    yield lexeme;
    isText = lexeme === CST.SCALAR;
    if (lexeme === "[" || lexeme === "{") depth++;
    else if (lexeme === "]" || lexeme === "}") depth = Math.max(depth - 1, 0);
    else if (lexeme === CST.FLOW_END) depth = 0;
  }
  yield* held;
}
