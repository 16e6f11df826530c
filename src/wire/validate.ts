import { show } from "../base/check.ts";
import { isRecord } from "../base/json.ts";
import type { Resource, Schema } from "./resource.ts";
import { STORED } from "./schemas.ts";
import type { Issue } from "./types.ts";

interface ZodIssue extends Partial<Issue> {
  code?: string;
  keys?: string[];
  [detail: string]: unknown;
}

interface Outcome {
  issues?: ZodIssue[];
}

/** zod/mini says only "Invalid input" unless a locale is loaded, so the details are spelt out. */
function explain(issue: ZodIssue, root: unknown): Issue {
  const { path = [], message = "", code, expected, values, ...details } = issue;
  if (message !== "Invalid input") return { ...issue, path, message };
  const found = path.reduce((at, key) => (at as Record<PropertyKey, unknown>)?.[key], root);
  // The type alone, since the value may be a secret.
  const type = typeof found === "object" ? show(found) : typeof found;
  const wanted = values ?? expected;
  const said = wanted ? `expected ${wanted}` : `${code} (${Object.entries(details).join(" ")})`;
  return { ...issue, path, message: `${said}, got ${type}` };
}

/** Where a value breaks one of our own schemas, if anywhere. */
export function issuesOf(schema: Schema, value: unknown): Issue[] | undefined {
  return (schema["~standard"].validate(value) as Outcome).issues?.map((i) => explain(i, value));
}

/** Where a value is not an object of this kind, if anywhere. The user's schema is not asked. */
export function kindIssues(
  expected: { apiVersion: string; kind: string },
  value: unknown,
  schema: Schema = STORED,
): Issue[] | undefined {
  if (
    isRecord(value) && (value.kind !== expected.kind || value.apiVersion !== expected.apiVersion)
  ) {
    const key = value.kind === expected.kind ? "apiVersion" : "kind";
    return [{ path: [key], message: `expected ${show(expected[key])}, got ${show(value[key])}` }];
  }
  return issuesOf(schema, value);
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
  { schema }: Resource,
  object: unknown,
): Issue[] | undefined | Promise<Issue[] | undefined> {
  if (!schema) return undefined;
  const read = ({ issues = [] }: Outcome): Issue[] | undefined => {
    // A strict schema may cover `spec` alone, too.
    const real = issues.filter(({ path, keys }) =>
      path?.length || !keys?.every((key) => /^(apiVersion|kind|metadata)$/.test(key))
    );
    return real.length ? real.map((issue) => explain(issue, object)) : undefined;
  };
  const outcome = schema["~standard"].validate(copyOf(object)) as Outcome | Promise<Outcome>;
  return "then" in outcome
    ? outcome.then(read, (error) => [{ path: [], message: `the schema threw ${error}` }])
    : read(outcome);
}

/** The first few issues as one line. */
export function formatIssues(issues: Issue[]): string {
  return issues.slice(0, 3)
    .map(({ path, message }) => `${path.join(".") || "the answer"}: ${message}`).join("; ");
}
