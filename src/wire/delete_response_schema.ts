import * as z from "zod/mini";
import type { Resource } from "./resource.ts";
import { isStatus, statusSchema } from "./schemas.ts";
import type { Issue, KubeObject, Status } from "./types.ts";
import { issuesOf, kindIssues, schemaIssues } from "./validate.ts";

/**
 * Checks the answer to a DELETE, for people who bring their own transport. It picks the Status or
 * the resource by `kind` and `apiVersion`, and gives back the very value that it was given.
 */
export function deleteResponseSchema<T extends KubeObject>(
  resource: Resource<T>,
): z.ZodMiniType<T | Status, T | Status> {
  return z.custom<T | Status>().check(({ value, issues }) => {
    const report = (found: Issue[] = []): void => {
      for (const { path, message } of found) {
        issues.push({ code: "custom", input: value, path, message });
      }
    };
    const found = isStatus(value)
      ? issuesOf(statusSchema, value)
      : kindIssues(resource, value) ?? schemaIssues(resource, value);
    return found instanceof Promise ? found.then(report) : report(found);
  });
}
