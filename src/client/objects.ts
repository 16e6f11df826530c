import { isRecord } from "../base/json.ts";
import { apiError, responseError, type Sent } from "../wire/answer.ts";
import { madeUpStatus } from "../wire/deletion.ts";
import { type ApiError, hasCode, isNotFound } from "../wire/errors.ts";
import { type Address, type ObjectAddress, pathOf } from "../wire/paths.ts";
import type { Resource, Schema } from "../wire/resource.ts";
import type { KubeObject, TypeMeta } from "../wire/types.ts";
import { kindIssues, schemaIssues } from "../wire/validate.ts";
import type { Answer } from "./answer.ts";
import type { Config } from "./config.ts";
import { type Call, call, type Handle } from "./send.ts";

const SCALE = { apiVersion: "autoscaling/v1", kind: "Scale" };

/** The kind that an address serves: its own, or Scale. */
export function servedAt({ resource, subresource }: Address): TypeMeta & Pick<Resource, "schema"> {
  return subresource === "scale" ? SCALE : resource;
}

/** The objects that `metadataOnly` gave. Written back whole, one would erase the rest. */
export const PARTIAL: WeakSet<object> = new WeakSet();

/** Gives the copy, which is as unfit to be written back whole as its original. */
export function asCopyOf<T>(original: object, copy: T): T {
  if (PARTIAL.has(original) && isRecord(copy)) PARTIAL.add(copy);
  return copy;
}

/** What a read with `metadataOnly` gives for a value: its metadata, under its own kind. */
export function metadataOf({ apiVersion, kind }: TypeMeta, value: unknown): unknown {
  if (!isRecord(value)) return value;
  const isOfKind = [kind, "PartialObjectMetadata", undefined].includes(value.kind as string);
  if (!isOfKind) return value;
  const partial = { apiVersion, kind, metadata: value.metadata };
  PARTIAL.add(partial);
  return partial;
}

/** The handle for a read. The user's schema cannot judge metadata alone. */
export function handleFor(handle: Handle, { metadataOnly }: { metadataOnly?: boolean }): Handle {
  if (!metadataOnly) return handle;
  const { config, scope } = handle;
  return { config, scope: { ...scope, resource: { ...scope.resource, schema: undefined } } };
}

/** The answer's object, once it is known to be of the right kind. The user's schema is not asked. */
export function objectIn({ sent, body }: Answer, schema?: Schema): KubeObject {
  if (body === undefined) throw responseError(sent, "is empty");
  const issues = kindIssues(servedAt(sent.address!), body, schema);
  if (issues) throw responseError(sent, issues, body);
  return body as KubeObject;
}

/** The object as a `T`, once it has passed the user's schema. */
export async function checked<T>(sent: Sent, object: KubeObject): Promise<T> {
  const issues = await schemaIssues(servedAt(sent.address!), object);
  if (issues) throw responseError(sent, issues, object);
  return object as T;
}

/** How an error speaks of a read of this address. */
export function readOf(config: Config, address: Address): Sent {
  return { method: "GET", url: config.server + pathOf(address), address, writes: false };
}

/** A refusal that the client worked out itself, in the server's own form. */
export function refusal(sent: Sent, code: number, reason: string, message: string): ApiError {
  const details = { name: sent.address!.name, kind: sent.address!.resource.plural };
  return apiError(sent, code, madeUpStatus({ status: "Failure", code, reason, message, details }));
}

/** For `catch`: gives `undefined` for a missing object, and throws any other failure. */
export function ifMissing(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
}

/** The object that has this name now, if any, whether or not it passes the user's schema. */
export function lookUp(
  config: Config,
  address: ObjectAddress,
  { signal }: { signal?: AbortSignal },
): Promise<KubeObject | undefined> {
  return call(config, "GET", { ...address, subresource: undefined }, { signal }).then(
    objectIn,
    ifMissing,
  );
}

/** As `lookUp`, but `"unknown"` where it cannot be told. Only an abort is thrown. */
export function tryLookUp(
  config: Config,
  address: ObjectAddress,
  options: { signal?: AbortSignal },
): Promise<KubeObject | undefined | "unknown"> {
  return lookUp(config, address, options).catch(() => {
    options.signal?.throwIfAborted();
    return "unknown";
  });
}

/** As `call`, but a 404 says whether the object or only its subresource is missing. */
export async function callAt(
  config: Config,
  method: string,
  address: Address,
  what: Call,
): Promise<Answer> {
  try {
    return await call(config, method, address, what);
  } catch (error) {
    // A missing subresource answers just as a missing object does. The object's own 404 is clear.
    if (address.subresource && hasCode(error, 404) && error.status.details?.name) {
      const whole = { ...address, subresource: undefined } as ObjectAddress;
      if (await tryLookUp(config, whole, what) === undefined) {
        throw apiError({ ...readOf(config, whole), method }, 404, error.status);
      }
      error.message += `, or it has no subresource ${address.subresource}`;
    }
    throw error;
  }
}

/** Sends a request that answers with one object, and checks the answer. */
export async function callObject<T>(
  config: Config,
  method: string,
  address: Address,
  what: Call,
): Promise<T> {
  const answer = await callAt(config, method, address, what);
  if (what.metadataOnly) answer.body = metadataOf(servedAt(address), answer.body);
  return checked(answer.sent, objectIn(answer));
}
