import { notModelled } from "../refusals.ts";
import type { Served } from "../state/served.ts";
import type { Loose } from "../values.ts";

/** The fields of a core Event, and what `events.k8s.io` calls them. */
const EVENT_FIELDS = [
  ["involvedObject", "regarding"],
  ["message", "note"],
  ["reportingComponent", "reportingController"],
  ["source", "deprecatedSource"],
  ["firstTimestamp", "deprecatedFirstTimestamp"],
  ["lastTimestamp", "deprecatedLastTimestamp"],
  ["count", "deprecatedCount"],
];

/** A stored object in the API version that a request asked for. */
export function convert(object: Loose, { apiVersion, kind, store, converts }: Served): Loose {
  if (object.apiVersion === apiVersion) return object;
  if (!converts) {
    throw notModelled(`converting a ${kind} from ${object.apiVersion} to ${apiVersion}`);
  }
  const converted: Loose = { ...object, apiVersion };
  for (const names of store === "events" ? EVENT_FIELDS : []) {
    const [to, from] = apiVersion === "v1" ? names : [...names].reverse();
    converted[to] = object[from];
    delete converted[from];
  }
  return converted;
}

/** An object as a metadata-only request gets it, which needs no conversion. */
export function metadataOnly({ metadata }: Loose): Loose {
  return { kind: "PartialObjectMetadata", apiVersion: "meta.k8s.io/v1", metadata };
}
