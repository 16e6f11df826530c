import { KubeError } from "../base/errors.ts";
import { inParallel } from "../base/pool.ts";
import { jsonOf } from "../client/internal.ts";
import type { Client, RequestOptions } from "../client/mod.ts";
import type { Sent } from "../wire/answer.ts";
import { hasCode, isTransient } from "../wire/errors.ts";
import { groupOf } from "../wire/resource.ts";
import {
  type DiscoveredResource,
  type GroupVersion,
  readResourceList,
  readRoot,
} from "./documents.ts";

/** Everything that a server serves, in its order of preference. */
export interface Catalog {
  /** Each kind in each of its versions. */
  resources: DiscoveredResource[];
  /** The group versions that did not answer. */
  broken: { apiVersion: string; error: Error }[];
}

const AGGREGATED = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .join("") + "application/json";

/** An API server that hangs must not hold up the rest for the client's whole timeout. */
const GROUP_TIMEOUT_MS = 15_000;

/** A discovery document, and its request for an error to name. */
interface Answer {
  sent: Sent;
  body: unknown;
}

async function readDocument(kube: Client, path: string, options: RequestOptions): Promise<Answer> {
  const sent = { method: "GET", url: kube.server + path, writes: false };
  const response = await kube.request(path, { ...options, buffer: true });
  return { sent, body: await jsonOf(response, sent) };
}

/** The kinds of one group version, as the server has them now. None where it has no such version. */
export async function readGroupVersion(
  kube: Client,
  apiVersion: string,
  signal?: AbortSignal,
): Promise<DiscoveredResource[]> {
  const ask = (): Promise<Answer> =>
    readDocument(kube, `/${groupOf(apiVersion) ? "apis" : "api"}/${apiVersion}`, {
      // A broken group stays broken, so it gets one more try below and no backoff.
      idempotent: false,
      timeoutMs: Math.min(kube.timeoutMs ?? Infinity, GROUP_TIMEOUT_MS),
      signal,
    });
  try {
    const { sent, body } = await ask().catch((error) => {
      if (kube.retries !== 0 && isTransient(error)) return ask();
      throw error;
    });
    return readResourceList(apiVersion, sent, body);
  } catch (error) {
    if (hasCode(error, 404)) return [];
    throw error;
  }
}

/** Asks the server: two requests where it has aggregated discovery, and one more a version else. */
export async function readCatalog(kube: Client, signal: AbortSignal): Promise<Catalog> {
  const roots: GroupVersion[][] = [];
  await inParallel(["/api", "/apis"].entries(), 2, async ([index, path]) => {
    const headers = { accept: AGGREGATED };
    const { sent, body } = await readDocument(kube, path, { headers, signal });
    roots[index] = readRoot(sent, body);
  });
  const versions = roots.flat();
  await inParallel(versions.filter(({ resources }) => !resources), 8, async (version) => {
    try {
      version.resources = await readGroupVersion(kube, version.apiVersion, signal);
    } catch (error) {
      if (signal.aborted || !(error instanceof KubeError)) throw error;
      version.error = error;
    }
  });
  return {
    resources: versions.flatMap(({ resources }) => resources ?? []),
    broken: versions.flatMap(({ apiVersion, error }) => error ? [{ apiVersion, error }] : []),
  };
}

/** Each kind once, in the best version that has it. */
export function preferred({ resources }: Catalog): DiscoveredResource[] {
  const seen = new Set<string>();
  return resources.filter(({ apiVersion, plural }) => {
    const key = `${plural}.${groupOf(apiVersion)}`;
    return !seen.has(key) && seen.add(key);
  });
}
