import { UsageError } from "./errors.ts";
import { isRecord } from "./json.ts";

/** What an argument must be, in words and as a test. */
export type Rule = readonly [expected: string, test: (value: unknown) => boolean];

/** Throws a {@link UsageError}. */
export function refuse(message: string): never {
  throw new UsageError(message);
}

/** A value in a few words. It never prints what an object holds. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 80));
  if (Array.isArray(value)) return "a list";
  if (typeof value === "function") return "a function";
  return isRecord(value) ? "an object" : String(value);
}

/** Refuses a value that breaks the rule. */
export function check(what: string, value: unknown, [expected, test]: Rule): void {
  if (!test(value)) refuse(`${what} must be ${expected}, not ${show(value)}`);
}

/** A rule for a string. `expected` says in words what the pattern allows. */
export function matching(pattern: RegExp, expected = `a string that matches ${pattern}`): Rule {
  return [expected, (value) => typeof value === "string" && pattern.test(value)];
}

export const BOOLEAN: Rule = ["true or false", (value) => typeof value === "boolean"];
export const FUNCTION: Rule = ["a function", (value) => typeof value === "function"];
export const OBJECT: Rule = ["an object", isRecord];
export const LIST: Rule = ["a list", Array.isArray];
export const STRING: Rule = matching(/^/, "a string");
export const TEXT: Rule = matching(/./s, "a non-empty string");
export const POSITIVE: Rule = ["a number above 0", (n) => typeof n === "number" && n > 0];
export const COUNT: Rule = [
  "a whole number, 0 or more",
  (value) => Number.isSafeInteger(value) && (value as number) >= 0,
];
export const SIZE: Rule = ["a whole number above 0", (value) => COUNT[1](value) && value !== 0];
const SIGNAL: Rule = ["an AbortSignal", (value) => isRecord(value) && "aborted" in value];
/** For an option that is checked where it is used. */
export const ANY: Rule = ["", () => true];

/** One segment of a path. "", "." and ".." would address the collection or the Namespace. */
export const NAME: Rule = matching(
  /^(?!\.\.?$)[^/%\p{Cs}]+$/u,
  'a non-empty string other than "." and "..", without "/" or "%"',
);

/** A rule that allows only these strings. */
export function oneOf(...values: string[]): Rule {
  return [`one of ${values.join(", ")}`, (value) => values.includes(value as string)];
}

/** Refuses an unknown option and one of the wrong type. `signal` is always allowed. */
export function checkOptions(verb: string, options: unknown, rules: Record<string, Rule>): void {
  check(`${verb}: the options`, options, OBJECT);
  for (const key in options as object) {
    const value = (options as Record<string, unknown>)[key];
    const rule = key === "signal" ? SIGNAL : rules[key];
    if (!Array.isArray(rule)) {
      refuse(`${verb}: unknown option ${show(key)}; it takes ${Object.keys(rules).join(", ")}`);
    }
    if (value !== undefined) check(`${verb}: ${key}`, value, rule);
  }
}
