import { responseError } from "../wire/answer.ts";
import { hasCode, ResponseError } from "../wire/errors.ts";
import type { Query } from "../wire/paths.ts";
import { LIST } from "../wire/schemas.ts";
import { namespaceIn } from "../wire/selectors.ts";
import type { KubeObject, List } from "../wire/types.ts";
import { kindIssues } from "../wire/validate.ts";
import { type Answer, TOO_LARGE } from "./answer.ts";
import { metadataOf } from "./objects.ts";
import { type Call, call, type Handle } from "./send.ts";

/** What to list, and in pages of what size. */
export interface Listing extends Call {
  query: Query;
  pageSize?: number;
}

/** An answer that holds a list. */
export interface Page extends Answer {
  body: List<KubeObject>;
}

const PAGE_SIZE = 500;

/** The answer's list, with `apiVersion` and `kind` on each item. The user's schema is not asked. */
export function listIn({ sent, body }: Answer, metadataOnly?: boolean): List<KubeObject> {
  const { resource } = sent.address!;
  const { apiVersion, kind } = resource;
  if (body === undefined) throw responseError(sent, "is empty");
  const list = body as List<KubeObject>;
  if (metadataOnly && list?.kind === "PartialObjectMetadataList") {
    Object.assign(list, { apiVersion, kind: `${kind}List` });
  }
  // A CRD may give its lists any kind, and then the items have their own.
  const named = list?.items && list.kind;
  const issues = kindIssues({ apiVersion, kind: named || `${kind}List` }, body, LIST);
  if (issues) throw responseError(sent, issues, body);
  list.metadata ??= {};
  const items = list.items ??= [];
  items.forEach((item, index) => {
    item.apiVersion ??= apiVersion;
    item.kind ??= list.kind?.slice(0, -4);
    const object = metadataOnly ? metadataOf(resource, item) : item;
    const wrong = kindIssues(resource, object)
      ?.map((issue) => ({ ...issue, path: ["items", index, ...issue.path] }));
    if (wrong) throw responseError(sent, wrong, body);
    items[index] = object as KubeObject;
  });
  return list;
}

/** Reads a collection page by page. After a failure, `next` asks for the same page again. */
export class Pager {
  /** Set once the last page has been read. */
  done = false;
  #handle: Handle;
  #listing: Listing;
  #limit: number | undefined;
  #token: Query[string];
  #tokens = new Set<string>();

  constructor({ config, scope }: Handle, listing: Listing) {
    // Asked across namespaces for the objects of one, 1.34 gives pages that skip or repeat some.
    const selected = scope.resource.namespaced
      ? namespaceIn(listing.query.fieldSelector)
      : undefined;
    this.#handle = { config, scope: { ...scope, namespace: scope.namespace ?? selected } };
    this.#listing = listing;
    this.#limit = listing.pageSize ?? PAGE_SIZE;
    this.#token = listing.query.continue;
  }

  /** Whether a failure says that the snapshot of the pages so far has expired. */
  hasExpired(error: unknown): boolean {
    return hasCode(error, 410) && this.#tokens.size > 0;
  }

  /** Goes on from a token that the server offers after an expiry, or else from the start. */
  resume(token?: string): void {
    this.#token = token;
    this.#tokens.clear();
    // One whole list cannot expire.
    if (!token) this.#limit = undefined;
  }

  async next(): Promise<Page> {
    const { config, scope } = this.#handle;
    const query = { ...this.#listing.query, limit: this.#limit, continue: this.#token };
    let answer: Answer;
    try {
      answer = await call(config, "GET", scope, { ...this.#listing, query });
    } catch (error) {
      const isTooLarge = error instanceof ResponseError && error.message.includes(TOO_LARGE);
      if (!isTooLarge || this.#limit === 1) throw error;
      this.#limit = Math.ceil((this.#limit ?? PAGE_SIZE) / 4);
      return this.next();
    }
    const body = listIn(answer, this.#listing.metadataOnly);
    const token = body.metadata.continue;
    if (token && this.#tokens.has(token)) {
      throw responseError(answer.sent, "repeats its continue token, so the list would never end");
    }
    if (token) this.#tokens.add(token);
    this.#token = token;
    this.done = !token;
    return { ...answer, text: "", body };
  }

  /** As `next`, but where the snapshot has expired it starts anew. That makes earlier pages void. */
  async nextOrFirst(): Promise<Page & { isFirst: boolean }> {
    const isFirst = !this.#tokens.size;
    try {
      return { ...await this.next(), isFirst };
    } catch (error) {
      if (!this.hasExpired(error) || this.#listing.query.continue) throw error;
      this.resume();
      return this.nextOrFirst();
    }
  }
}

/** Reads every object from one snapshot. The user's schema is not asked. */
export async function readSnapshot(handle: Handle, listing: Listing): Promise<Page> {
  // In pages, so that the text of a large list is never in memory beside its objects.
  const pager = new Pager(handle, listing);
  const pages: KubeObject[][] = [];
  for (;;) {
    const { isFirst, ...page } = await pager.nextOrFirst();
    if (isFirst) pages.length = 0;
    pages.push(page.body.items);
    if (pager.done) return { ...page, body: { ...page.body, items: pages.flat() } };
  }
}
