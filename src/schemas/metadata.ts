// The metadata's types are written by hand in wire/types.ts, and so are their schemas.
import * as z from "zod/mini";
import type { DraftMeta, ManagedFieldsEntry, OwnerReference } from "../wire/types.ts";
import {
  int64,
  keyedList,
  optional,
  setList,
  struct,
  timestamp,
  type TypeSchema,
} from "./fields.ts";

/** Checks one of an object's `ownerReferences`. */
export const OwnerReferenceSchema: TypeSchema<OwnerReference> = /* @__PURE__ */ struct(() => ({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  uid: z.string(),
  controller: optional(z.boolean()),
  blockOwnerDeletion: optional(z.boolean()),
}), "atomic");

/** Checks one of an object's `managedFields`. */
export const ManagedFieldsEntrySchema: TypeSchema<ManagedFieldsEntry> = /* @__PURE__ */ struct(
  () => ({
    manager: optional(z.string()),
    operation: optional(z.string()),
    apiVersion: optional(z.string()),
    time: optional(timestamp()),
    fieldsType: optional(z.string()),
    fieldsV1: optional(z.record(z.string(), z.unknown())),
    subresource: optional(z.string()),
  }),
);

/** Checks metadata, of a stored object, a manifest or a template. Every field is optional. */
export const ObjectMetaSchema: TypeSchema<DraftMeta> = /* @__PURE__ */ struct(() => ({
  name: optional(z.string()),
  generateName: optional(z.string()),
  namespace: optional(z.string()),
  uid: optional(z.string()),
  resourceVersion: optional(z.string()),
  generation: optional(int64()),
  creationTimestamp: z.nullish(timestamp()),
  deletionTimestamp: optional(timestamp()),
  deletionGracePeriodSeconds: optional(int64()),
  labels: optional(z.record(z.string(), z.string())),
  annotations: optional(z.record(z.string(), z.string())),
  finalizers: optional(setList(z.string())),
  ownerReferences: optional(keyedList(OwnerReferenceSchema, "uid")),
  managedFields: optional(z.array(ManagedFieldsEntrySchema)),
  selfLink: optional(z.string()),
}));

/** The metadata of an object inside another, such as a claim template. */
export function namedMetadata(): TypeSchema<DraftMeta & { name: string }> {
  return z.intersection(ObjectMetaSchema, z.looseObject({ name: z.string() }));
}
