// Built on zod's core: the wrappers of zod/mini would add 1.5 kB to every bundle.
import {
  $ZodCustom,
  $ZodNullable,
  $ZodObject,
  $ZodOptional,
  $ZodString,
  type $ZodType,
} from "zod/v4/core";
import { isRecord } from "./json.ts";
import type { Schema } from "./resource.ts";
import type { Status } from "./types.ts";

/** Whether a value is the server's Status, and not an object of a custom kind with that name. */
export function isStatus(value: unknown): value is Status {
  return isRecord(value) && value.kind === "Status" && value.apiVersion === "v1";
}

function object(shape: Record<string, $ZodType>): $ZodType {
  return new $ZodObject({ type: "object", shape });
}

function nullish(innerType: $ZodType): $ZodType {
  const nullable = new $ZodNullable({ type: "nullable", innerType });
  return new $ZodOptional({ type: "optional", innerType: nullable });
}

function maybe(expected: string, fn: (value: unknown) => boolean): $ZodType {
  const error = (): string => `expected ${expected}`;
  return nullish(new $ZodCustom({ type: "custom", check: "custom", fn, error }));
}

const string = new $ZodString({ type: "string" });
const text = nullish(string);
const records = maybe("a list of objects", (list) => Array.isArray(list) && list.every(isRecord));

// These check the fields that the client acts on. Their output is thrown away.

/** A Status, once `isStatus` has recognised it. */
export const STATUS: Schema = object({
  status: maybe("Success or Failure", (status) => status === "Success" || status === "Failure"),
  code: maybe("number", Number.isInteger),
  reason: text,
  message: text,
  details: nullish(object({ name: text, kind: text, uid: text, causes: records })),
});

const metadata = {
  uid: text,
  namespace: text,
  resourceVersion: text,
  deletionTimestamp: text,
  finalizers: maybe(
    "a list of strings",
    (list) => Array.isArray(list) && list.every((item) => typeof item === "string"),
  ),
};

/** Any stored object. */
export const STORED: Schema = object({ metadata: object({ ...metadata, name: string }) });

/** What may have no name: a bookmark, or the answer to a review such as TokenReview. */
export const UNNAMED: Schema = object({ metadata: object(metadata) });

/** A list, apart from what its items hold. */
export const LIST: Schema = object({
  metadata: nullish(object({ resourceVersion: text, continue: text })),
  items: records,
});
