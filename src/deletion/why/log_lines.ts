// What a line of a log is about, and what it says is wrong. It does no I/O.
import type { Entry } from "../entry.ts";
import { masked } from "./masking.ts";
import { SOUNDS_BAD } from "./status.ts";

/** A quoted field, as JSON, klog and logfmt write one. */
const field = (names: string, flags?: string): RegExp =>
  new RegExp(`\\b(?:${names})(?:"?=|": ?)"((?:\\\\.|[^"\\\\])+)"`, flags);

const [ERROR, MESSAGE, REASON] = ["error|err", "msg|message", "reason"].map((one) => field(one));
const [KIND, NAMES] = [field("controllerKind|reconciler kind"), field("name", "gi")];
/** What follows the level in a line of plain text. */
const TEXT =
  /(?:^[IWEF]\d{4} [^\]]*\]|\b[IWE] \||\b(?:INFO|WARN(?:ING)?|ERRO?R?|FATAL)\b)[\s\]:]*(.+)/;
const BAD_LEVEL =
  /^[WEF]\d{4} |\b[WE] \||\b(WARN(ING)?|ERRO?R?|FATAL)\b|(level|severity)\W{1,4}(warn|err|fatal)/;
/** How Go, Python and Java tell of a crash, and a failure in a line that has no level. */
const CRASH =
  /^(?:[\d/-]+ [\d:.,]+ )?((?:(?:panic|fatal error|[\w.]*(?:Error|Exception)):|[Ff]ailed to|[Uu]nable to|[Ee]rror:?|[Cc]annot|[Cc]ould not) .+)/;
/** A field that gives the object of a line. */
const SUBJECT = /\b(?:name|key|request|object)(?:"?=|": ?)/i;
const IDENTITY = /\b(?:controller)?(kind|namespace|name)(?:"?=|": ?)"?([\w.-]+)/gi;
/** Such as `shop/web`, but not `apps/v1`, `net/http` or `i/o`. */
const KEY = /^[a-z][a-z\d-]+\/(?!v\d|http)[a-z][a-z\d-]+$/;
// deno-lint-ignore no-control-regex
const COLOUR = /\x1b\[[\d;]*m/g;
/** How a controller says that it does not go on, where it sees no error in that. */
const HOLDS_BACK = /\b(skip|ignor|wait|requeu|postpon|paus|still\b|not\b|missing|remaining)/i;
/** The fields of a line of text, which follow its message. */
const FIELDS = /"?[\w.-]{1,64}"?=.*/s;
const STOCK = /^(failed|.*reconciler error|unhandled error)$/i;
/** Every controller loses a race now and then, and tries again. */
const ROUTINE = /the object has been modified/;

const wordsIn = (line: string): string[] =>
  line.split(/[^\w./-]+/).map((word) => word.replace(/\.$/, ""));

/** Whether a line is about the object. A bare name counts only beside its kind and namespace. */
export function isAbout(line: string, { name, namespace, resource: { kind } }: Entry): boolean {
  if (!line.includes(name) || (KIND.exec(line)?.[1] ?? kind) !== kind) return false;
  const words = wordsIn(line);
  if (namespace && words.includes(`${namespace}/${name}`)) return true;
  const named = [...line.matchAll(NAMES)].map(([, value]) => value);
  return (named.length ? named : words).includes(name) && words.includes(namespace ?? name) &&
    line.toLowerCase().split(/\W+/).includes(kind.toLowerCase());
}

/** Whether a line has the object's bare name, and gives no other kind, namespace or name. */
export function mayBeAbout(line: string, { name, namespace, resource: { kind } }: Entry): boolean {
  if (!line.includes(name) || !wordsIn(line).includes(name)) return false;
  return Object.entries({ kind, namespace, name }).every(([key, own]) => {
    const given = [...line.matchAll(IDENTITY)].filter(([, field]) => field.toLowerCase() === key);
    return !own || !given.length || given.some(([, , value]) => value === own);
  });
}

/** Whether a line has this id whole, alone or in a path. */
export function hasId(line: string, id: string): boolean {
  return line.includes(id) &&
    line.split(id).some((before, index, parts) =>
      index + 1 < parts.length && !/[\w-]/.test(before.slice(-1) + parts[index + 1].slice(0, 1))
    );
}

/** Whether a line is about the program itself, as one on its credentials or its watches is. */
export function isGeneral(line: string): boolean {
  return !SUBJECT.test(line) && !wordsIn(line).some((word) => KEY.test(word));
}

/** A line without the codes that colour it. */
export function plain(line: string): string {
  return line.replace(COLOUR, "");
}

function unescaped(text: string | undefined): string | undefined {
  try {
    return text && JSON.parse(`"${text}"`);
  } catch {
    // Go has escapes that JSON lacks.
    return text;
  }
}

/** What a line says is wrong. Without `isError`, it tells only of a wait. */
export function remarkIn(line: string): { quote: string; isError: boolean } | undefined {
  if (ROUTINE.test(line)) return undefined;
  const given = unescaped(ERROR.exec(line)?.[1]);
  const crash = CRASH.exec(line)?.[1].replace(/ [\w.-]+=".*/, "");
  const error = given ?? crash;
  const message = [MESSAGE, REASON].flatMap((form) => unescaped(form.exec(line)?.[1]) ?? []);
  const text = MESSAGE.test(line) || line.startsWith("{")
    ? message.join(": ")
    : TEXT.exec(line)?.[1] ?? crash ?? "";
  // The message says what was being done, unless it is the one that every controller has.
  const doing = given &&
    masked(text.replace(/\s\{.*/s, "")).replace(FIELDS, "").replaceAll('"', "").trim();
  const quote = (doing && !STOCK.test(doing) ? `${doing}: ` : "") + masked(error ?? text);
  const isError = !!error || BAD_LEVEL.test(line);
  const tells = isError || SOUNDS_BAD.test(quote) || HOLDS_BACK.test(quote);
  return quote && tells ? { quote, isError } : undefined;
}
