import * as z from "zod/mini";
import type { Config } from "../client/config.ts";
import { call, send } from "../client/send.ts";
import { checked } from "../discovery/documents.ts";
import { hasCode, isNotFound } from "../wire/errors.ts";
import { type ObjectAddress, pathOf, type Scope } from "../wire/paths.ts";
import type { UnknownObject } from "../wire/types.ts";

const text = z.nullish(z.string());
const item = z.object({
  metadata: z.object({
    name: z.string(),
    uid: text,
    namespace: text,
    deletionTimestamp: text,
    finalizers: z.nullish(z.array(z.string())),
    ownerReferences: z.nullish(z.array(
      z.object({ apiVersion: z.string(), kind: z.string(), name: z.string(), uid: z.string() }),
    )),
    managedFields: z.nullish(z.array(z.object({ manager: text }))),
  }),
});
const page = z.object({
  metadata: z.nullish(z.object({ continue: text })),
  items: z.nullable(z.array(item)),
});

// The second choice is for an aggregated server that cannot leave the rest out.
const METADATA =
  "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const PAGE_SIZE = 500;

/** One object, unless it is missing, and the server's time, which may differ from this machine's. */
export async function readObject(
  config: Config,
  address: ObjectAddress,
  signal?: AbortSignal,
): Promise<{ object: UnknownObject; now: number } | undefined> {
  try {
    const { sent, body, response } = await call(config, "GET", address, { signal });
    const now = Date.parse(response.headers.get("date") ?? "") || Date.now();
    return { object: checked(item, sent, body) as UnknownObject, now };
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/** Hands each object of a collection to `take`, a page at a time. It may see one twice. */
export async function readPages(
  config: Config,
  address: Scope,
  { whole, signal }: { whole: boolean; signal?: AbortSignal },
  take: (object: UnknownObject) => void,
): Promise<void> {
  const headers = whole ? undefined : { accept: METADATA };
  let next: string | undefined;
  for (let expiries = 0;;) {
    const url = config.server + pathOf(address, { limit: PAGE_SIZE, continue: next });
    try {
      const request = { method: "GET", url, address, headers, writes: false, signal };
      const { sent, body } = await send(config, request);
      const { items, metadata } = checked(page, sent, body);
      for (const object of items ?? []) take(object as UnknownObject);
      if (!metadata?.continue) return;
      next = metadata.continue;
    } catch (error) {
      if (!next || !hasCode(error, 410) || ++expiries > 3) throw error;
      // The snapshot expired. The server offers a token that goes on in a newer one.
      next = error.status.metadata?.continue || undefined;
    }
  }
}
