import { checkOptions, FUNCTION, matching, type Rule, SIZE } from "../base/check.ts";
import { responseError, type Sent } from "../wire/answer.ts";
import { hasCode, type ResponseError } from "../wire/errors.ts";
import type { Query } from "../wire/paths.ts";
import { LIST } from "../wire/schemas.ts";
import { encodeSelectors, SELECTOR_RULES, type Selectors } from "../wire/selectors.ts";
import type { KubeObject, List, UnknownObject } from "../wire/types.ts";
import { kindIssues, schemaIssues } from "../wire/validate.ts";
import type { Answer } from "./attempt.ts";
import { readOf } from "./objects.ts";
import { type Call, call, type Handle } from "./send.ts";

/** What every read of many objects takes. */
export interface CollectionOptions extends Selectors {
  /** Told of each object that fails the schema, which is then skipped instead of thrown. */
  onInvalid?: (error: ResponseError, object: UnknownObject) => void;
  signal?: AbortSignal;
}

/** What `list` takes. */
export interface ListOptions extends CollectionOptions {
  /** Asks for one page of at most this many. `metadata.continue` leads to the next. */
  limit?: number;
  /** The `metadata.continue` of the page before. */
  continue?: string;
}

/** What `iterate` takes. */
export interface IterateOptions extends CollectionOptions {
  /** The default is 500. */
  pageSize?: number;
}

export const COLLECTION_RULES: Record<string, Rule> = { ...SELECTOR_RULES, onInvalid: FUNCTION };

const PAGE_SIZE = 500;
const TOKEN = matching(/^/, "a string");

/** The answer's list, with `apiVersion` and `kind` on each item. The user's schema is not asked. */
export function listIn({ sent, body }: Answer): List<KubeObject> {
  const { apiVersion, kind } = sent.address!.resource;
  if (body === undefined) throw responseError(sent, "is empty");
  const list = body as List<KubeObject>;
  // A CRD may give its lists any kind, and then the items have their own.
  const named = list?.items && list.kind;
  const issues = kindIssues({ apiVersion, kind: named || `${kind}List` }, body, LIST);
  if (issues) throw responseError(sent, issues, body);
  list.metadata ??= {};
  (list.items ??= []).forEach((item, index) => {
    item.apiVersion ??= apiVersion;
    item.kind ??= list.kind?.slice(0, -4);
    const wrong = kindIssues({ apiVersion, kind }, item)
      ?.map((issue) => ({ ...issue, path: ["items", index, ...issue.path] }));
    if (wrong) throw responseError(sent, wrong, body);
  });
  return list;
}

/** Whether an object passes the user's schema. One that fails is thrown, or given to `onInvalid`. */
export async function admits(
  sent: Sent,
  object: KubeObject,
  { onInvalid }: CollectionOptions,
): Promise<boolean> {
  const issues = await schemaIssues(sent.address!.resource, object);
  if (!issues) return true;
  const { name, namespace } = object.metadata;
  const address = { ...sent.address!, name, namespace };
  const error = responseError({ ...sent, address }, issues, object);
  if (!onInvalid) throw error;
  onInvalid(error, object as UnknownObject);
  return false;
}

/** The items that pass the user's schema. */
export async function admitted(
  sent: Sent,
  items: KubeObject[],
  options: CollectionOptions,
): Promise<KubeObject[]> {
  if (!sent.address!.resource.schema) return items;
  const valid: KubeObject[] = [];
  for (const item of items) if (await admits(sent, item, options)) valid.push(item);
  return valid;
}

/** Every object that the query selects, from one snapshot. The user's schema is not asked. */
export async function listAll(
  { config, scope }: Handle,
  what: Call & { query: Query },
): Promise<Answer & { body: List<KubeObject> }> {
  const read = (page: Query): Promise<Answer> =>
    call(config, "GET", scope, { ...what, query: { ...what.query, ...page } });
  // In pages, so that the text of a large list is never in memory beside its objects.
  let answer = await read({ limit: PAGE_SIZE });
  let list = listIn(answer);
  while (list.metadata.continue) {
    try {
      answer = await read({ limit: PAGE_SIZE, continue: list.metadata.continue });
    } catch (error) {
      if (!hasCode(error, 410) || what.query.continue) throw error;
      // The snapshot expired between two pages. One whole list cannot.
      answer = await read({});
      list.items = [];
    }
    const page = listIn(answer);
    list = { ...page, items: list.items.concat(page.items) };
  }
  return { ...answer, body: list };
}

/** Reads every selected object, or one page of them. */
export async function list(handle: Handle, options: ListOptions = {}): Promise<List<KubeObject>> {
  checkOptions("list", options, { ...COLLECTION_RULES, limit: SIZE, continue: TOKEN });
  const { config, scope } = handle;
  const { limit, signal } = options;
  const query = { ...encodeSelectors(options), limit, continue: options.continue || undefined };
  const found = limit
    ? listIn(await call(config, "GET", scope, { query, signal }))
    : (await listAll(handle, { query, signal })).body;
  found.items = await admitted(readOf(config, scope), found.items, options);
  return found;
}

/** Yields every selected object, with one page in memory at a time. */
export async function* iterate(
  handle: Handle,
  options: IterateOptions = {},
): AsyncGenerator<KubeObject, void, void> {
  checkOptions("iterate", options, { ...COLLECTION_RULES, pageSize: SIZE });
  const { pageSize: limit = PAGE_SIZE, ...rest } = options;
  let next: string | undefined;
  do {
    const { items, metadata } = await list(handle, { ...rest, limit, continue: next });
    next = metadata.continue;
    // Emptied as it goes, so that this page can be freed before the next one arrives.
    for (items.reverse(); items.length;) {
      options.signal?.throwIfAborted();
      yield items.pop()!;
    }
  } while (next);
}
