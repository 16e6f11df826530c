// Reads the values of a query as the server does.
import { badRequest, invalidOptions, unsupportedField } from "../refusals.ts";

/** A flag in the query, which the server takes for true unless it is `false` or `0`. */
export function flag(query: URLSearchParams, name: string): boolean | undefined {
  return query.has(name) ? !/^(false|0)$/i.test(query.get(name)!) : undefined;
}

/** A whole number in the query. */
export function integer(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  if (!/^[+-]?\d{1,18}$/.test(text)) throw badRequest(`${name} must be an integer, not "${text}"`);
  return Number(text);
}

/** Whether `dryRun` asks for a dry run. `kind` names the options in an error. */
export function isDryRun(kind: string, dryRun: string[] = []): boolean {
  if (dryRun.every((stage) => stage === "All")) return dryRun.length > 0;
  throw invalidOptions(kind, unsupportedField("dryRun", dryRun, ["All"]));
}
