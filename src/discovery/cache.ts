import { onAbort } from "../base/time.ts";
import type { Config } from "../client/config.ts";
import { type Catalog, readCatalog } from "./catalog.ts";

/** A read that is under way, and how many callers wait for it. */
interface Reading {
  result: Promise<Catalog>;
  controller: AbortController;
  waiting: number;
}

const catalogs = new WeakMap<Config, Catalog>();
const readings = new WeakMap<Config, Reading>();

/** What this client last learned, if anything. */
export function cachedCatalog(config: Config): Catalog | undefined {
  return catalogs.get(config);
}

function startReading(config: Config): Reading {
  const controller = new AbortController();
  const result = readCatalog(config, controller.signal).then((catalog) => {
    if (readings.get(config) === reading) catalogs.set(config, catalog);
    return catalog;
  });
  const reading = { result, controller, waiting: 0 };
  readings.set(config, reading);
  return reading;
}

/**
 * Reads the catalog and caches it. With `share` it joins a read that is under way, whose answer may
 * be older than this call. A read ends when the last of its callers has left.
 */
export async function loadCatalog(
  config: Config,
  { signal, share }: { signal?: AbortSignal; share?: boolean },
): Promise<Catalog> {
  signal?.throwIfAborted();
  const reading = share && readings.get(config) || startReading(config);
  reading.waiting++;
  let forget = (): void => {};
  try {
    return await new Promise<Catalog>((resolve, reject) => {
      forget = onAbort(signal, () => reject(signal!.reason));
      reading.result.then(resolve, reject);
    });
  } finally {
    forget();
    if (!--reading.waiting) {
      reading.controller.abort();
      if (readings.get(config) === reading) readings.delete(config);
    }
  }
}
