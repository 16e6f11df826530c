import { isRecord } from "../base/json.ts";

/** Text that starts with a letter is no number or date in any version of YAML. */
const PLAIN = /^[a-z][\w./-]*$/i;
const KEYWORD = /^(y|n|yes|no|on|off|true|false|null)$/i;

function scalar(value: unknown): string {
  if (typeof value === "string" && PLAIN.test(value) && !KEYWORD.test(value)) return value;
  // YAML takes JSON's strings, but not the surrogate pairs or the raw characters that it allows.
  return JSON.stringify(value).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => {
    const code = character.codePointAt(0)!.toString(16);
    return code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}

function isBlock(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}

function block(value: unknown): string[] {
  if (!isBlock(value)) return [scalar(value)];
  if (Array.isArray(value)) {
    return value.flatMap((item) => block(item).map((line, at) => (at ? "  " : "- ") + line));
  }
  return Object.entries(value as object).flatMap(([key, item]) => {
    if (!isBlock(item)) return [`${scalar(key)}: ${scalar(item)}`];
    const indent = isRecord(item) ? "  " : "";
    return [`${scalar(key)}:`, ...block(item).map((line) => indent + line)];
  });
}

/** A value as YAML that means what its JSON means, laid out as kubectl does. */
export function yamlLines(value: unknown): string[] {
  return block(JSON.parse(JSON.stringify(value)));
}
