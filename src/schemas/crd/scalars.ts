import type { JSONSchemaProps } from "../../kinds/mod.ts";
import type { JsonSchema } from "./from_zod.ts";
import { re2Of } from "./patterns.ts";

/** The formats that mean the same to the server. It reads "duration", for one, as Go's. */
const FORMATS = "byte date date-time email int32 int64 ipv4 ipv6 password uri uuid".split(" ");

/** One or more of these parts, in this order. */
function someOf(...parts: string[]): string {
  const optional = parts.map((part) => `(?:${part})?`);
  return `(?:${parts.map((part, at) => part + optional.slice(at + 1).join("")).join("|")})`;
}

/** zod's own patterns for these formats look ahead. These say the same without. */
function withoutLookahead(format: string): string[] | undefined {
  if (format === "hostname") {
    const label = "[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?";
    return [String.raw`^${label}(?:\.${label})*\.?$`, String.raw`^.{1,253}\.?$`];
  }
  if (format === "duration") {
    const date = someOf("\\d+Y", "\\d+M", "\\d+D");
    const time = `T${someOf("\\d+H", "\\d+M", "\\d+(?:[.,]\\d+)?S")}`;
    return [`^P(?:\\d+W|${someOf(date, time)})$`];
  }
}

/** A string's format and patterns. */
export function stringRules(json: JsonSchema, path: string): JSONSchemaProps {
  const { format, patternFlags = {}, ownPattern } = json;
  const sources = [json, ...json.allOf ?? []].flatMap(({ pattern }) => pattern ?? []);
  const rules = sources.flatMap((source) => {
    const same = ownPattern?.source === source && withoutLookahead(ownPattern.format);
    return same || re2Of(source, patternFlags[source] ?? "", path);
  }).map((pattern) => ({ pattern }));
  // The server's "uri" also takes a bare path.
  if (format === "uri") rules.push({ pattern: "^[a-zA-Z][a-zA-Z0-9+.-]*:" });
  return {
    ...format && FORMATS.includes(format) && { format },
    ...rules.length > 1 ? { allOf: rules } : rules[0],
  };
}

/** A number's bounds. In a CRD `exclusiveMinimum` is a boolean beside `minimum`. */
export function numberRules(json: JsonSchema): JSONSchemaProps {
  const { minimum, maximum, exclusiveMinimum: above, exclusiveMaximum: below, format } = json;
  // The server refuses every integer where a bound has a fraction.
  const [up, down] = json.type === "integer" ? [Math.ceil, Math.floor] : [Number, Number];
  return {
    ...format && FORMATS.includes(format) && { format },
    ...minimum !== undefined && { minimum: up(minimum) },
    ...maximum !== undefined && { maximum: down(maximum) },
    ...above !== undefined && { minimum: down(above), exclusiveMinimum: true },
    ...below !== undefined && { maximum: up(below), exclusiveMaximum: true },
    ...json.allOf && { allOf: json.allOf as JSONSchemaProps[] },
  };
}
