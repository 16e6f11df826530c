// Built on zod's core, with one type of our own for the leaves. zod/mini's wrappers and its string,
// number, array and nullish types would add 2.4 kB to every bundle.
import { $ZodObject, $ZodType } from "zod/v4/core";
import { isRecord } from "../base/json.ts";
import type { Schema } from "./resource.ts";
import type { Status } from "./types.ts";

/** Whether a value is the server's Status, and not an object of a custom kind with that name. */
export function isStatus(value: unknown): value is Status {
  return isRecord(value) && value.kind === "Status" && value.apiVersion === "v1";
}

function object(shape: Record<string, $ZodType>): $ZodType {
  return new $ZodObject({ type: "object", shape });
}

/** A value that passes `test` and then `inner`. Unless `required`, it may be missing or `null`. */
function field(
  expected: string,
  test: (value: unknown) => boolean,
  { required, inner }: { required?: boolean; inner?: $ZodType } = {},
): $ZodType {
  const type = new $ZodType({ type: "custom" });
  if (!required) type._zod.optin = "optional";
  type._zod.run = (payload, context) => {
    const input = payload.value;
    if (!required && (input ?? null) === null) return payload;
    if (!test(input)) payload.issues.push({ code: "invalid_type", expected, input });
    return inner?._zod.run(payload, context) ?? payload;
  };
  return type;
}

const isString = (value: unknown): boolean => typeof value === "string";
const text = field("string", isString);
const maybe = (inner: $ZodType): $ZodType => field("", () => true, { inner });
const listOf = (items: string, test: (item: unknown) => boolean): $ZodType =>
  field(`a list of ${items}`, (list) => Array.isArray(list) && list.every(test));
const records = listOf("objects", isRecord);

// These check the fields that the client acts on. Their output is thrown away.

/** A Status, once `isStatus` has recognised it. */
export const STATUS: Schema = object({
  status: field("Success or Failure", (status) => status === "Success" || status === "Failure"),
  code: field("number", Number.isInteger),
  reason: text,
  message: text,
  details: maybe(object({ name: text, kind: text, uid: text, causes: records })),
});

const metadata = {
  uid: text,
  namespace: text,
  resourceVersion: text,
  deletionTimestamp: text,
  finalizers: listOf("strings", isString),
};

/** Any stored object. */
export const STORED: Schema = object({
  metadata: object({ ...metadata, name: field("string", isString, { required: true }) }),
});

/** What may have no name: a bookmark, or the answer to a review such as TokenReview. */
export const UNNAMED: Schema = object({ metadata: object(metadata) });

/** A list, apart from what its items hold. */
export const LIST: Schema = object({
  metadata: maybe(object({ resourceVersion: text, continue: text })),
  items: records,
});
