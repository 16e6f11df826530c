// The server runs patterns with Go's RE2, which spells some things otherwise and lacks others.
import { cannotExpress } from "./from_zod.ts";

const ESCAPE = String.raw`\\(?:[upP]\{[^}]*\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[a-zA-Z]|k<|[^])`;
const TOKEN = String.raw`${ESCAPE}|\[(?:\\[^]|[^\]\\])*\]|\(\?<?[=!]|\(\?<[^>]+>|\{\d+,?\d*\}`;
const MOST_REPEATS = 1000;

const codePoint = (code: number): string => `\\x{${code.toString(16)}}`;

/** A pattern as RE2 spells it. `flags` are those of its RegExp. */
export function re2Of(source: string, flags: string, path: string): string {
  const lacks = (what: string): never =>
    cannotExpress(path, `${what} in a pattern (/${source}/). Move it to a refinement`);
  const isUnicode = /[uv]/.test(flags);

  function property(token: string): string {
    const name = token.slice(3, -1);
    const [, known] = /^(?:gc=|General_Category=)?([CLMNPSZ][a-z]?)$/.exec(name) ??
      /^(?:sc|Script)=(\w+)$/.exec(name) ?? lacks(token);
    return `${token.slice(0, 2)}{${known}}`;
  }

  function escape(token: string): string {
    const letter = token[1];
    if (/[1-9]/.test(letter) || token === "\\k<") return lacks("a backreference");
    if (token[2] === "{" && !isUnicode) return token.slice(1);
    if (token.length === 2) return /[\0-/:-@[-`{-~0bBdDfnrsStvwW]/.test(letter) ? token : letter;
    if (letter === "c") return codePoint(token.charCodeAt(2) % 32);
    if (letter === "x") return token;
    if (letter !== "u") return property(token);
    const code = parseInt(token.replace(/[\\u{}]/g, ""), 16);
    return code >= 0xd800 && code <= 0xdfff ? lacks("half a surrogate pair") : codePoint(code);
  }

  function characterClass(token: string): string {
    if (token === "[^]") return "[\\s\\S]";
    if (token === "[]") return "[^\\s\\S]";
    if (flags.includes("v")) return lacks("a class under the v flag");
    const inside = token.slice(1).replace(new RegExp(`${ESCAPE}|\\[`, "g"), (part) => {
      if (part === "[") return "\\[";
      return part === "\\b" ? codePoint(8) : escape(part);
    });
    return `[${inside}`;
  }

  const translated = source.replace(new RegExp(TOKEN, "g"), (token) => {
    if (token[0] === "\\") return escape(token);
    if (token[0] === "[") return characterClass(token);
    if (token[0] === "(") return token.endsWith(">") ? "(?:" : lacks("lookahead or lookbehind");
    const isTooMany = token.match(/\d+/g)!.some((count) => Number(count) > MOST_REPEATS);
    return isTooMany ? lacks(`more than ${MOST_REPEATS} repeats`) : token;
  });
  const modes = flags.replace(/[^ims]/g, "");
  return (modes && `(?${modes})`) + (flags.includes("y") ? `\\A(?:${translated})` : translated);
}
