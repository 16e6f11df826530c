import * as z from "zod/mini";
import { isRecord } from "../base/json.ts";
import { responseError, type Sent } from "../wire/answer.ts";
import { RESOURCE, type Resource } from "../wire/resource.ts";
import type { UnknownObject } from "../wire/types.ts";
import { issuesOf } from "../wire/validate.ts";

/** A kind as the server describes it. `kube.api()` takes it. */
export interface DiscoveredResource extends Resource<UnknownObject> {
  /** Such as `deployment`. */
  readonly singular: string;
  /** Such as `["deploy"]`. */
  readonly shortNames: readonly string[];
  /** What the server can do with it, whether or not this user may. */
  readonly verbs: readonly string[];
  /** Such as `["all"]`. */
  readonly categories: readonly string[];
  /** Such as `["scale", "status"]`. */
  readonly subresources: readonly string[];
}

/** One version of one group. Its `resources` are unset until they have been read. */
export interface GroupVersion {
  apiVersion: string;
  resources?: DiscoveredResource[];
  /** Why they could not be read. */
  error?: Error;
}

/** Whether a text is safe as the `apiVersion` in a path. */
export function isApiVersion(value: unknown): value is string {
  return typeof value === "string" && /^(\w[\w.-]*\/)?\w[\w-]*$/.test(value);
}

const text = z.nullish(z.string());
const texts = z.nullish(z.array(z.string()));
const names = { verbs: texts, shortNames: texts, categories: texts };

const coreRoot = z.object({ versions: z.array(z.string()) });
const groupVersion = z.object({ groupVersion: z.string() });
const groupsRoot = z.object({
  groups: z.nullable(z.array(z.object({
    versions: z.nullish(z.array(groupVersion)),
    preferredVersion: z.nullish(z.object({ groupVersion: text })),
  }))),
});
const aggregatedRoot = z.object({
  items: z.nullish(z.array(z.object({
    metadata: z.nullish(z.object({ name: text })),
    versions: z.nullish(z.array(z.object({ version: z.string(), freshness: text }))),
  }))),
});
const aggregatedVersion = z.object({
  resources: z.nullish(z.array(z.object({
    ...names,
    resource: z.string(),
    singularResource: text,
    scope: text,
    responseKind: z.nullish(z.object({ kind: text })),
    subresources: z.nullish(z.array(z.object({ subresource: z.string() }))),
  }))),
});
const resourceList = z.object({
  resources: z.nullable(z.array(z.object({
    ...names,
    name: z.string(),
    singularName: text,
    kind: text,
    namespaced: z.nullish(z.boolean()),
  }))),
});

/** The body of an answer, unless it breaks the schema. */
export function checked<S extends z.ZodMiniType>(schema: S, sent: Sent, body: unknown): z.input<S> {
  const issues = issuesOf(schema, body);
  if (issues) throw responseError(sent, issues, body);
  return body as z.input<S>;
}

type Entry = z.input<typeof resourceList>["resources"] extends (infer E)[] | null ? E : never;

/** Nothing for an entry that makes no path: a subresource, or a parent that has no kind. */
function resourceOf(
  apiVersion: string,
  entry: Entry,
  subresources: string[],
): DiscoveredResource[] {
  const kind = entry.kind ?? "";
  // Frozen, since every caller gets the cached one.
  const resource = Object.freeze({
    apiVersion,
    kind,
    plural: entry.name,
    namespaced: !!entry.namespaced,
    singular: entry.singularName || kind.toLowerCase(),
    shortNames: Object.freeze(entry.shortNames ?? []),
    verbs: Object.freeze(entry.verbs ?? []),
    categories: Object.freeze(entry.categories ?? []),
    subresources: Object.freeze(subresources),
  });
  return RESOURCE[1](resource) ? [resource] : [];
}

/** Reads the answer of `/api/v1` or `/apis/GROUP/VERSION`. */
export function readResourceList(
  apiVersion: string,
  sent: Sent,
  body: unknown,
): DiscoveredResource[] {
  const entries = checked(resourceList, sent, body).resources ?? [];
  return entries.flatMap((entry) => {
    const prefix = `${entry.name}/`;
    const below = entries.filter(({ name }) => name.startsWith(prefix));
    return resourceOf(apiVersion, entry, below.map(({ name }) => name.slice(prefix.length)));
  });
}

function readAggregated(sent: Sent, body: unknown): GroupVersion[] {
  return (checked(aggregatedRoot, sent, body).items ?? []).flatMap(({ metadata, versions }) =>
    (versions ?? []).map((found) => {
      const apiVersion = metadata?.name ? `${metadata.name}/${found.version}` : found.version;
      if (found.freshness === "Stale" || issuesOf(aggregatedVersion, found)) return { apiVersion };
      const entries = (found as z.input<typeof aggregatedVersion>).resources ?? [];
      const resources = entries.flatMap((entry) =>
        resourceOf(apiVersion, {
          ...entry,
          name: entry.resource,
          singularName: entry.singularResource,
          kind: entry.responseKind?.kind,
          namespaced: entry.scope === "Namespaced",
        }, (entry.subresources ?? []).map(({ subresource }) => subresource))
      );
      return { apiVersion, resources };
    })
  );
}

function readVersions(sent: Sent, body: unknown): string[] {
  if (isRecord(body) && "versions" in body) return checked(coreRoot, sent, body).versions;
  return (checked(groupsRoot, sent, body).groups ?? []).flatMap((group) => {
    const all = (group.versions ?? []).map(({ groupVersion }) => groupVersion);
    const preferred = all.filter((version) => version === group.preferredVersion?.groupVersion);
    return [...new Set([...preferred, ...all])];
  });
}

/** Reads the answer of `/api` or `/apis`, aggregated or not, in the server's order of preference. */
export function readRoot(sent: Sent, body: unknown): GroupVersion[] {
  const versions = isRecord(body) && body.kind === "APIGroupDiscoveryList"
    ? readAggregated(sent, body)
    : readVersions(sent, body).map((apiVersion) => ({ apiVersion }));
  return versions.filter(({ apiVersion }) => isApiVersion(apiVersion));
}
