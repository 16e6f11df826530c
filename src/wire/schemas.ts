import * as z from "zod/mini";
import { isRecord } from "./json.ts";
import type { Status } from "./types.ts";

/** Whether a value is the server's Status, and not an object of a custom kind with that name. */
export function isStatus(value: unknown): value is Status {
  return isRecord(value) && value.kind === "Status" && value.apiVersion === "v1";
}

const text = z.nullish(z.string());
const number = z.nullish(z.number());

/** Checks a Status, and keeps the fields that it does not know. */
export const statusSchema: z.ZodMiniType<Status, Status> = z.looseObject({
  apiVersion: z.literal("v1"),
  kind: z.literal("Status"),
  status: z.optional(z.literal(["Success", "Failure"])),
  code: number,
  reason: text,
  message: text,
  details: z.nullish(z.looseObject({
    name: text,
    kind: text,
    uid: text,
    causes: z.nullish(z.array(z.looseObject({ reason: text, message: text }))),
  })),
}) as unknown as z.ZodMiniType<Status, Status>;

// The schemas below check the fields that the client acts on. Their output is thrown away.

const metadata = {
  uid: text,
  namespace: text,
  resourceVersion: text,
  deletionTimestamp: text,
  finalizers: z.nullish(z.array(z.string())),
};

/** Any stored object. */
export const objectSchema: z.ZodMiniType = z.object({
  metadata: z.object({ ...metadata, name: z.string() }),
});

/** What has no name: a bookmark, or the answer to a review such as TokenReview. */
export const unnamedSchema: z.ZodMiniType = z.object({ metadata: z.optional(z.object(metadata)) });

/** A list, apart from its items. */
export const listSchema: z.ZodMiniType = z.object({
  metadata: z.nullish(z.object({ resourceVersion: text, continue: text })),
  items: z.nullish(z.array(z.unknown())),
});
