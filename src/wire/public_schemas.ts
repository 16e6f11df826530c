import * as z from "zod/mini";
import type { Resource } from "./resource.ts";
import { isStatus, STATUS } from "./schemas.ts";
import type { Issue, KubeObject, Status } from "./types.ts";
import { kindIssues, schemaIssues } from "./validate.ts";

type Found = Issue[] | undefined;

/** A zod schema that gives back the very value that it was given, with no field stripped. */
function checking<T>(find: (value: unknown) => Found | Promise<Found>): z.ZodMiniType<T, T> {
  return z.custom<T>().check(({ value, issues }) => {
    const report = (found: Found = []): void => {
      for (const { path, message } of found) {
        issues.push({ code: "custom", input: value, path, message });
      }
    };
    const found = find(value);
    return found instanceof Promise ? found.then(report) : report(found);
  });
}

function statusIssues(value: unknown): Found {
  return kindIssues({ apiVersion: "v1", kind: "Status" }, value, STATUS);
}

/** Checks a Status, for people who bring their own transport. It strips no field. */
export const statusSchema: z.ZodMiniType<Status, Status> = /* @__PURE__ */ checking(statusIssues);

/**
 * Checks the answer to a DELETE, for people who bring their own transport. It picks the Status or
 * the resource by `kind` and `apiVersion`, and strips no field.
 */
export function deleteResponseSchema<T extends KubeObject>(
  resource: Resource<T>,
): z.ZodMiniType<T | Status, T | Status> {
  return checking((value) =>
    isStatus(value)
      ? statusIssues(value)
      : kindIssues(resource, value) ?? schemaIssues(resource, value)
  );
}
