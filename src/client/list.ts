import { BOOLEAN, checkOptions, FUNCTION, type Rule, SIZE, STRING } from "../base/check.ts";
import { responseError, type Sent } from "../wire/answer.ts";
import type { ApiError, ResponseError } from "../wire/errors.ts";
import { encodeSelectors, SELECTOR_RULES, type Selectors } from "../wire/selectors.ts";
import type { KubeObject, List, UnknownObject } from "../wire/types.ts";
import { schemaIssues } from "../wire/validate.ts";
import { handleFor, readOf } from "./objects.ts";
import { type Listing, Pager, readSnapshot } from "./pages.ts";
import type { Handle } from "./send.ts";

/** What every call on many objects takes. */
export interface CollectionOptions extends Selectors {
  /** Told of each object that fails the schema, which is then skipped instead of thrown. */
  onInvalid?: (error: ResponseError, object: UnknownObject) => void;
  signal?: AbortSignal;
}

/** What every read of many objects takes. */
export interface PagingOptions extends CollectionOptions {
  /** How many objects one request asks for. The default is 500. */
  pageSize?: number;
  /** Gets the warnings of this call, in place of the client's `onWarning`. */
  onWarning?: (warning: string) => void;
}

/** What `list` takes. */
export interface ListOptions extends PagingOptions {
  /** Asks for one page of at most this many. `metadata.continue` leads to the next. */
  limit?: number;
  /** The `metadata.continue` of the page before. */
  continue?: string;
}

/** What `iterate` takes. */
export interface IterateOptions extends PagingOptions {
  /** Goes on in a newer snapshot where the first expires, instead of throwing the 410. */
  resumeExpired?: boolean;
}

/** The options of a read, as the verbs see them. `Api` ties `metadataOnly` to the result's type. */
export type Reading<Options> = Options & { metadataOnly?: boolean };

export const COLLECTION_RULES: Record<string, Rule> = { ...SELECTOR_RULES, onInvalid: FUNCTION };
export const READING_RULES: Record<string, Rule> = {
  ...COLLECTION_RULES,
  pageSize: SIZE,
  metadataOnly: BOOLEAN,
  onWarning: FUNCTION,
};

/** The requests that these options ask for. */
export function listingOf(options: Reading<PagingOptions>): Listing {
  const { pageSize, metadataOnly, onWarning, signal } = options;
  return { query: encodeSelectors(options), pageSize, metadataOnly, onWarning, signal };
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

/** The list as one of `T`: with the items that pass the user's schema. */
export async function admitted<T extends KubeObject>(
  sent: Sent,
  list: List<KubeObject>,
  options: CollectionOptions,
): Promise<List<T>> {
  if (sent.address!.resource.schema) {
    const valid: KubeObject[] = [];
    for (const item of list.items) if (await admits(sent, item, options)) valid.push(item);
    list.items = valid;
  }
  return list as List<T>;
}

/** Reads every selected object, or one page of them. */
export async function list<T extends KubeObject>(
  given: Handle,
  options: Reading<ListOptions> = {},
): Promise<List<T>> {
  checkOptions("list", options, { ...READING_RULES, limit: SIZE, continue: STRING });
  const handle = handleFor(given, options);
  const listing = listingOf(options);
  listing.query.continue = options.continue || undefined;
  const { body } = options.limit
    ? await new Pager(handle, { ...listing, pageSize: options.limit }).next()
    : await readSnapshot(handle, listing);
  return admitted(readOf(handle.config, handle.scope), body, options);
}

/** Yields every selected object, with one page in memory at a time. */
export async function* iterate<T extends KubeObject>(
  given: Handle,
  options: Reading<IterateOptions> = {},
): AsyncGenerator<T, void, void> {
  checkOptions("iterate", options, { ...READING_RULES, resumeExpired: BOOLEAN });
  const pager = new Pager(handleFor(given, options), listingOf(options));
  const resume = (error: ApiError): undefined => {
    const offered = pager.hasExpired(error) && error.status.metadata?.continue;
    if (!offered || !options.resumeExpired) throw error;
    pager.resume(offered);
  };
  while (!pager.done) {
    const page = await pager.next().catch(resume);
    if (!page) continue;
    const { items } = await admitted<T>(page.sent, page.body, options);
    // Emptied as it goes, so that this page can be freed before the next one arrives.
    for (items.reverse(); items.length;) {
      options.signal?.throwIfAborted();
      yield items.pop()!;
    }
  }
}
