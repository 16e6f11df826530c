import { show } from "../base/check.ts";
import { isRecord } from "../base/json.ts";
import type { Resource, Schema } from "./resource.ts";
import { STORED } from "./schemas.ts";
import type { Issue, TypeMeta } from "./types.ts";

interface ZodIssue extends Partial<Issue> {
  code?: string;
  keys?: string[];
  values?: unknown[];
  [detail: string]: unknown;
}

interface Outcome {
  issues?: ZodIssue[];
}

/** Says what zod expected, and the type of what it found: the value itself may be a secret. */
function spellOut(issue: ZodIssue, root: unknown, or = ","): Issue {
  const { path = [], message: _, code, expected, values, ...details } = issue;
  const found = path.reduce((at, key) => (at as Record<PropertyKey, unknown>)?.[key], root);
  const type = typeof found === "object" ? show(found) : typeof found;
  const wanted = values?.join(or) ?? (expected === "array" ? "a list" : expected);
  const said = wanted ? `expected ${wanted}` : `${code} (${Object.entries(details).join(" ")})`;
  return { ...issue, path, message: `${said}, got ${type}` };
}

/** Where a value breaks one of our own schemas, if anywhere, whatever locale zod has loaded. */
export function issuesOf(schema: Schema, value: unknown): Issue[] | undefined {
  const { issues } = schema["~standard"].validate(value) as Outcome;
  return issues?.map((issue) => spellOut(issue, value, " or "));
}

/** How a value says that it is of another kind, if it does. */
export function wrongKind(expected: TypeMeta, value: unknown): Issue[] | undefined {
  if (!isRecord(value)) return undefined;
  const key = value.kind === expected.kind ? "apiVersion" : "kind";
  if (value[key] === expected[key]) return undefined;
  return [{ path: [key], message: `expected ${show(expected[key])}, got ${show(value[key])}` }];
}

/** Where a value is not an object of this kind, if anywhere. The user's schema is not asked. */
export function kindIssues(
  expected: TypeMeta,
  value: unknown,
  schema: Schema = STORED,
): Issue[] | undefined {
  return wrongKind(expected, value) ?? issuesOf(schema, value);
}

/** A copy for the schema to see: it may change or freeze it, and it finds numbers for bigints. */
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (!isRecord(value)) return typeof value === "bigint" ? Number(value) : value;
  const copy = { ...value };
  for (const key in copy) copy[key] = copyOf(copy[key]);
  return copy;
}

/** Where an object breaks the user's schema, if anywhere. A promise if the schema is async. */
export function schemaIssues(
  { schema }: Pick<Resource, "schema">,
  object: unknown,
): Issue[] | undefined | Promise<Issue[] | undefined> {
  if (!schema) return undefined;
  const read = ({ issues = [] }: Outcome): Issue[] | undefined => {
    // A strict schema may cover `spec` alone, too.
    const real = issues.filter(({ path, keys }) =>
      path?.length || !keys?.every((key) => /^(apiVersion|kind|metadata)$/.test(key))
    );
    // zod/mini says only "Invalid input" unless a locale is loaded.
    const explain = (issue: ZodIssue): Issue =>
      issue.message === "Invalid input"
        ? spellOut(issue, object)
        : { path: [], message: "", ...issue };
    return real.length ? real.map(explain) : undefined;
  };
  const threw = (error: unknown): Issue[] => [{ path: [], message: `the schema threw ${error}` }];
  try {
    const outcome = schema["~standard"].validate(copyOf(object)) as Outcome | Promise<Outcome>;
    return "then" in outcome ? outcome.then(read, threw) : read(outcome);
  } catch (error) {
    // An object may be nested too deeply to be checked.
    return threw(error);
  }
}

/** The first few issues as one line. */
export function formatIssues(issues: Issue[]): string {
  return issues.slice(0, 3)
    .map(({ path, message }) => `${path.join(".") || "the answer"}: ${message}`).join("; ");
}
