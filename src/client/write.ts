import {
  BOOLEAN,
  check,
  checkOptions,
  NAME,
  OBJECT,
  oneOf,
  refuse,
  type Rule,
  TEXT,
} from "../base/check.ts";
import { stringifyJson } from "../base/json.ts";
import { type Address, addressOf, addressOfDraft, type Query } from "../wire/paths.ts";
import { UNNAMED } from "../wire/schemas.ts";
import type { KubeObject } from "../wire/types.ts";
import { callObject, servedAt } from "./objects.ts";
import type { Call, Handle } from "./send.ts";

/** What `create` takes. */
export interface CreateOptions {
  /** Changes nothing, and answers what would have been stored. */
  dryRun?: boolean;
  /** The name under which the server records who set the fields. */
  fieldManager?: string;
  signal?: AbortSignal;
}

/** What `replace` takes. */
export interface ReplaceOptions extends CreateOptions {
  /** Such as `"status"`. `"scale"` takes and gives a Scale, and any other the object itself. */
  subresource?: string;
}

/** What `apply` takes. */
export interface ApplyOptions extends ReplaceOptions {
  /** Owns the applied fields. A field that it applied before and now leaves out is removed. */
  fieldManager: string;
  /** Takes over fields that another manager owns, where it would be a conflict. */
  force?: boolean;
}

const CREATE_RULES: Record<string, Rule> = { dryRun: BOOLEAN, fieldManager: TEXT };
export const REPLACE_RULES: Record<string, Rule> = { ...CREATE_RULES, subresource: NAME };

/** The request for a write with this body. */
export function writeOf(body: unknown, options: CreateOptions, more?: Query): Call {
  const { dryRun, fieldManager, signal } = options;
  const query = { dryRun: dryRun ? "All" : undefined, fieldManager, ...more };
  return { query, body: stringifyJson(body), signal };
}

/** The object with its `apiVersion` and `kind`, which the caller may leave out. */
function typed(address: Address, object: object): object {
  const { apiVersion, kind } = servedAt(address);
  // Another version of the kind may have other fields.
  check(
    "The object's apiVersion",
    (object as KubeObject).apiVersion ?? apiVersion,
    oneOf(apiVersion),
  );
  return { ...object, apiVersion, kind };
}

function addressFor({ scope }: Handle, object: object, { subresource }: ReplaceOptions): Address {
  check("The object", object, OBJECT);
  return { ...addressOf(scope, object, servedAt({ ...scope, subresource })), subresource };
}

/** Stores a new object. It is never sent again after a lost answer. */
export async function create(
  { config, scope }: Handle,
  object: object,
  options: CreateOptions = {},
): Promise<KubeObject> {
  checkOptions("create", options, CREATE_RULES);
  const address = { ...addressOfDraft(scope, object), creating: true };
  const write = writeOf(typed(address, object), options);
  return await callObject(config, "POST", address, write, UNNAMED);
}

/** Overwrites an object, provided that its resourceVersion, if it has one, is still current. */
export async function replace(
  handle: Handle,
  object: object,
  options: ReplaceOptions = {},
): Promise<KubeObject> {
  checkOptions("replace", options, REPLACE_RULES);
  const address = addressFor(handle, object, options);
  return await callObject(handle.config, "PUT", address, writeOf(typed(address, object), options));
}

/** Creates or updates an object by server-side apply. */
export async function apply(
  handle: Handle,
  object: object,
  options: ApplyOptions,
): Promise<KubeObject> {
  checkOptions("apply", options ?? {}, { ...REPLACE_RULES, force: BOOLEAN });
  if (!options?.fieldManager) refuse("apply needs a fieldManager");
  const address = addressFor(handle, object, options);
  const write = writeOf(typed(address, object), options, { force: options.force || undefined });
  return await callObject(handle.config, "PATCH", address, {
    ...write,
    // The server reads this JSON as YAML, which folds or refuses these characters.
    body: write.body!.replace(
      /[\x7f-\x9f\u2028\u2029\ufeff-\uffff]/g,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
    ),
    contentType: "application/apply-patch+yaml",
  });
}
