import { onAbort } from "../base/time.ts";
import type { Client } from "../client/mod.ts";
import { type Catalog, readCatalog } from "./catalog.ts";

/** A read that is under way, and how many callers wait for it. */
interface Reading {
  result: Promise<Catalog>;
  controller: AbortController;
  waiting: number;
}

const catalogs = new WeakMap<Client, Catalog>();
const readings = new WeakMap<Client, Reading>();

/** What this client last learned, if anything. */
export function cachedCatalog(kube: Client): Catalog | undefined {
  return catalogs.get(kube);
}

function startReading(kube: Client): Reading {
  const controller = new AbortController();
  const result = readCatalog(kube, controller.signal).then((catalog) => {
    if (readings.get(kube) === reading) catalogs.set(kube, catalog);
    return catalog;
  });
  const reading = { result, controller, waiting: 0 };
  readings.set(kube, reading);
  return reading;
}

/**
 * Reads the catalog and caches it. With `share` it joins a read that is under way, whose answer may
 * be older than this call. A read ends when the last of its callers has left.
 */
export async function loadCatalog(
  kube: Client,
  { signal, share }: { signal?: AbortSignal; share?: boolean },
): Promise<Catalog> {
  signal?.throwIfAborted();
  const reading = (share ? readings.get(kube) : undefined) ?? startReading(kube);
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
      if (readings.get(kube) === reading) readings.delete(kube);
    }
  }
}
