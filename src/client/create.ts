import { check, checkOptions, OBJECT } from "../base/check.ts";
import { responseError } from "../wire/answer.ts";
import { readStatus } from "../wire/delete_answer.ts";
import { addressOf, addressOfDraft } from "../wire/paths.ts";
import { isStatus, UNNAMED } from "../wire/schemas.ts";
import type { KubeObject, TypeMeta } from "../wire/types.ts";
import { issuesOf } from "../wire/validate.ts";
import { callAt, checked, objectIn } from "./objects.ts";
import { call, type Handle } from "./send.ts";
import { type ReplaceOptions, typed, WRITE_RULES, writeOf } from "./write.ts";

/** What the built-in subresources take, where the caller does not say. */
const TAKES: Record<string, TypeMeta | undefined> = {
  token: { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest" },
  binding: { apiVersion: "v1", kind: "Binding" },
  eviction: { apiVersion: "policy/v1", kind: "Eviction" },
};

async function createSubresource(
  { config, scope }: Handle,
  object: Partial<KubeObject>,
  subresource: string,
  options: ReplaceOptions,
): Promise<unknown> {
  const { metadata } = object;
  const address = { ...addressOf(scope, { metadata }), subresource };
  const usual = TAKES[subresource] ?? scope.resource;
  const { apiVersion = usual.apiVersion, kind = usual.kind } = object;
  const write = writeOf(config, { ...object, apiVersion, kind }, options);
  const { sent, body } = await callAt(config, "POST", address, write);
  if (body === undefined || isStatus(body)) return readStatus(sent, body);
  const issues = issuesOf(UNNAMED, body);
  if (issues) throw responseError(sent, issues, body);
  return body;
}

/** Stores a new object, or posts one to a subresource. It is never sent again after a lost answer. */
export async function create<T>(
  handle: Handle,
  object: unknown,
  options: ReplaceOptions = {},
): Promise<T> {
  checkOptions("create", options, WRITE_RULES);
  check("The object", object, OBJECT);
  const { subresource } = options;
  if (subresource) return await createSubresource(handle, object!, subresource, options) as T;
  const { config, scope } = handle;
  const address = { ...addressOfDraft(scope, object), creating: true };
  const draft = typed(scope.resource, object);
  const answer = await call(config, "POST", address, writeOf(config, draft, options));
  // What is acted on and not stored, such as a Binding, is answered with a Status.
  if (isStatus(answer.body) && answer.body.status === "Success") return draft as T;
  return checked(answer.sent, objectIn(answer, UNNAMED));
}
