import { BOOLEAN, check, checkOptions, FUNCTION, type Rule, show, TEXT } from "../base/check.ts";
import { brand, KubeError } from "../base/errors.ts";
import { isRecord } from "../base/json.ts";
import { checkClient } from "../client/internal.ts";
import type { Client } from "../client/mod.ts";
import { cachedCatalog, loadCatalog } from "./cache.ts";
import { type Catalog, preferred, readGroupVersion } from "./catalog.ts";
import { type DiscoveredResource, isApiVersion } from "./documents.ts";
import { matchName } from "./match.ts";

/** The server surely does not serve the kind. A group that is merely broken gives another error. */
export class UnknownResourceError extends KubeError {
  static {
    brand(this, "UnknownResourceError");
  }
}

/** What {@link resolveResource} takes. */
export interface ResolveOptions {
  /** Asks the server even if the answer is cached, as after a CRD was removed or replaced. */
  refresh?: boolean;
  signal?: AbortSignal;
}

/** What {@link listResources} takes. */
export interface ListResourcesOptions {
  /** Told of each group version that did not answer. Its kinds are left out. */
  onBroken?: (apiVersion: string, error: Error) => void;
  signal?: AbortSignal;
}

const WANTED: Rule = [
  'a name such as "deploy", or { apiVersion, kind }',
  (value) => TEXT[1](value) || isRecord(value),
];

/** Refuses a kind and version that would make a wrong path. */
export function checkKind({ apiVersion, kind }: { apiVersion?: unknown; kind?: unknown }): void {
  check("apiVersion", apiVersion, ['like "v1" or "example.com/v1"', isApiVersion]);
  check("kind", kind, TEXT);
}

/** The kind in exactly this version. On a miss it asks the group, which knows a new CRD first. */
export async function resolveKind(
  kube: Client,
  catalog: Catalog,
  { apiVersion, kind }: { apiVersion: string; kind: string },
  signal?: AbortSignal,
): Promise<DiscoveredResource> {
  const wanted = (r: DiscoveredResource): boolean => r.kind === kind && r.apiVersion === apiVersion;
  const known = catalog.resources.find(wanted);
  if (known) return known;
  const found = (await readGroupVersion(kube, apiVersion, signal)).find(wanted);
  if (found) {
    if (!catalog.resources.some(wanted)) catalog.resources.push(found);
    return found;
  }
  const others = catalog.resources.filter((r) => r.kind.toLowerCase() === kind.toLowerCase());
  throw new UnknownResourceError(
    `The server does not serve the kind ${show(kind)} in ${apiVersion}: ` +
      (others.length
        ? `it has ${others.map((r) => `${r.kind} in ${r.apiVersion}`).join(", ")}`
        : "check the spelling, and that its CRD is installed"),
  );
}

/**
 * Finds a kind by `{ apiVersion, kind }`, or by any name that kubectl takes: `"deploy"`,
 * `"Deployment"`, `"deployments.apps"` or `"deployments.v1.apps"`.
 *
 * What the server said is cached with the client, and it is asked again when nothing matches.
 *
 * @example
 * ```ts
 * import { resolveResource } from "@kubefetch/client/discovery";
 * import { connect } from "@kubefetch/client/kubeconfig";
 *
 * const kube = await connect();
 * const { items } = await kube.api(await resolveResource(kube, "deploy")).list();
 * console.log(items.map(({ metadata }) => metadata.name));
 * ```
 */
export async function resolveResource(
  kube: Client,
  wanted: string | { apiVersion: string; kind: string },
  options: ResolveOptions = {},
): Promise<DiscoveredResource> {
  checkClient(kube);
  check("The resource", wanted, WANTED);
  if (typeof wanted !== "string") checkKind(wanted);
  checkOptions("resolveResource", options, { refresh: BOOLEAN });
  const { refresh, signal } = options;
  signal?.throwIfAborted();
  const cached = refresh ? undefined : cachedCatalog(kube);
  let catalog = cached ?? await loadCatalog(kube, { signal, share: !refresh });
  if (typeof wanted !== "string") return await resolveKind(kube, catalog, wanted, signal);

  let found = matchName(catalog.resources, wanted);
  if (!found && cached) {
    catalog = await loadCatalog(kube, { signal, share: true });
    found = matchName(catalog.resources, wanted);
  }
  if (found) return found;
  const missing = `The server has no resource named ${show(wanted)}`;
  const { broken } = catalog;
  if (!broken.length) {
    throw new UnknownResourceError(`${missing}: check the spelling, and that its CRD is installed`);
  }
  const silent = broken.map(({ apiVersion }) => apiVersion).join(", ");
  throw new KubeError(`${missing}, unless it is in ${silent}, which did not answer`, {
    cause: broken[0].error,
  });
}

/**
 * Lists each kind that the server has now, in its preferred version, as `kubectl api-resources`
 * does. It always asks the server, and renews the cache. A broken group is left out.
 *
 * @example
 * ```ts
 * import { listResources } from "@kubefetch/client/discovery";
 * import { connect } from "@kubefetch/client/kubeconfig";
 *
 * for (const { apiVersion, plural } of await listResources(await connect())) {
 *   console.log(apiVersion, plural);
 * }
 * ```
 */
export async function listResources(
  kube: Client,
  options: ListResourcesOptions = {},
): Promise<DiscoveredResource[]> {
  checkClient(kube);
  checkOptions("listResources", options, { onBroken: FUNCTION });
  const catalog = await loadCatalog(kube, { signal: options.signal });
  for (const { apiVersion, error } of catalog.broken) options.onBroken?.(apiVersion, error);
  return preferred(catalog);
}
