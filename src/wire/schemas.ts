// These check the fields that the client acts on. Any field may be null, and newer servers add more.
import * as z from "zod/mini";
import { isRecord } from "../base/json.ts";
import type { Status } from "./types.ts";

/** A zod schema of `T` that can be an option of `z.discriminatedUnion`. */
export type KindSchema<T> = z.ZodMiniType<T, T> & z.core.$ZodTypeDiscriminable;

/**
 * Whether a value is the server's Status, and not an object of a custom kind with that name.
 *
 * @example
 * ```ts
 * import { isStatus } from "@kubefetch/client";
 * import { ConfigMap } from "@kubefetch/client/kinds";
 * import { connect } from "@kubefetch/client/kubeconfig";
 *
 * const { data } = await (await connect()).api(ConfigMap).delete("settings");
 * console.log(isStatus(data) ? data.details?.uid : data.metadata.uid);
 * ```
 */
export function isStatus(value: unknown): value is Status {
  return isRecord(value) && value.kind === "Status" && value.apiVersion === "v1";
}

const text = z.nullish(z.string());

/**
 * Checks a Status, for people who bring their own transport. It strips no field.
 *
 * @example
 * ```ts
 * import { statusSchema } from "@kubefetch/client";
 *
 * const status = statusSchema.parse({ apiVersion: "v1", kind: "Status", status: "Success" });
 * console.log(status.details?.uid);
 * ```
 */
export const statusSchema: KindSchema<Status> = z.looseObject({
  apiVersion: z.literal("v1"),
  kind: z.literal("Status"),
  status: z.nullish(z.literal(["Success", "Failure"])),
  message: text,
  reason: text,
  details: z.nullish(z.looseObject({
    name: text,
    kind: text,
    uid: text,
    causes: z.nullish(z.array(z.looseObject({ reason: text, message: text, field: text }))),
  })),
  code: z.nullish(z.number()),
}) as unknown as KindSchema<Status>;

const unnamedMetadata = {
  namespace: text,
  uid: text,
  resourceVersion: text,
  deletionTimestamp: text,
  finalizers: z.nullish(z.array(z.string())),
};
const metadata = { name: z.string(), ...unnamedMetadata };

/** A stored object of one kind. It strips no field. */
export function objectSchema(apiVersion: string, kind: string): z.ZodMiniObject {
  return z.looseObject({
    apiVersion: z.literal(apiVersion),
    kind: z.literal(kind),
    metadata: z.looseObject(metadata),
  });
}

// The output of those below is thrown away, so they spare the copying of unknown fields.

/** A stored object of any kind. */
export const STORED: z.ZodMiniType = z.object({ metadata: z.object(metadata) });

/** What may have no name: a bookmark, or the answer to a review such as TokenReview. */
export const UNNAMED: z.ZodMiniType = z.object({ metadata: z.object(unnamedMetadata) });

/** A list, apart from what its items hold. */
export const LIST: z.ZodMiniType = z.object({
  metadata: z.nullish(z.object({ resourceVersion: text, continue: text })),
  items: z.nullish(z.array(z.object({}))),
});
