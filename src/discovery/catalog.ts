import { KubeError } from "../base/errors.ts";
import { inParallel } from "../base/pool.ts";
import type { Answer } from "../client/attempt.ts";
import type { Config } from "../client/config.ts";
import { isUncertain, send } from "../client/send.ts";
import { hasCode } from "../wire/errors.ts";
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

/** The kinds of one group version, as the server has them now. None where it has no such version. */
export async function readGroupVersion(
  config: Config,
  apiVersion: string,
  signal?: AbortSignal,
): Promise<DiscoveredResource[]> {
  const ask = (): Promise<Answer> =>
    send(config, {
      method: "GET",
      url: `${config.server}/${groupOf(apiVersion) ? "apis" : "api"}/${apiVersion}`,
      writes: false,
      // A broken group stays broken, so it gets one more try below and no backoff.
      repeatable: false,
      timeoutMs: Math.min(config.timeoutMs, GROUP_TIMEOUT_MS),
      signal,
    });
  try {
    const { sent, body } = await ask().catch((error) => {
      if (config.retries && isUncertain(error)) return ask();
      throw error;
    });
    return readResourceList(apiVersion, sent, body);
  } catch (error) {
    if (hasCode(error, 404)) return [];
    throw error;
  }
}

/** Asks the server: two requests where it has aggregated discovery, and one more a version else. */
export async function readCatalog(config: Config, signal: AbortSignal): Promise<Catalog> {
  const roots: GroupVersion[][] = [];
  await inParallel(["/api", "/apis"].entries(), 2, async ([index, path]) => {
    const request = { method: "GET", url: config.server + path, writes: false, signal };
    const { sent, body } = await send(config, { ...request, headers: { accept: AGGREGATED } });
    roots[index] = readRoot(sent, body);
  });
  const versions = roots.flat();
  await inParallel(versions.filter(({ resources }) => !resources), 8, async (version) => {
    try {
      version.resources = await readGroupVersion(config, version.apiVersion, signal);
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
