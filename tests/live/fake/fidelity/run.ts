// Puts a case to a cluster, and reduces the answer to what two clusters must agree on.
import { BUILT_IN } from "../../../../src/fake/state/served.ts";
import { WIDGETS } from "./objects.ts";

export function collectionOf({ apiVersion, kind }) {
  const { plural, namespaced } =
    [...BUILT_IN.values()].find((it) => it.apiVersion === apiVersion && it.kind === kind) ??
      { plural: `${kind.toLowerCase()}s`, namespaced: true };
  const base = `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}`;
  return `${base}${namespaced ? "/namespaces/default" : ""}/${plural}`;
}

/** Defines the custom kind that the cases use, and waits until it is served. */
export async function prepare(send) {
  await send("POST", collectionOf(WIDGETS), WIDGETS);
  while ((await send("GET", "/apis/example.com/v1/widgets")).status !== 200) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

const TIMES = ["creationTimestamp", "time", "lastPhaseTransitionTime", "lastTransitionTime"];
const ALLOCATED = ["clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort"];

/** A copy with a mark in place of each uid, time, version, address and node port. */
export function comparable(object) {
  const text = JSON.stringify(object, (key, value) => {
    const varies = [...TIMES, ...ALLOCATED, "resourceVersion"].includes(key);
    return varies && value && String(value) !== "None" ? "*" : value;
  });
  return JSON.parse(text.replaceAll(object.metadata.uid, "*"));
}

/** A create is a dry run. For an update the object is really made, under a name from `index`. */
export async function outcomeOf(send, given, index) {
  const [sent, patch, subresource = ""] = Array.isArray(given) ? given : [given];
  const object = { ...sent, metadata: { name: `case-${index}`, ...sent.metadata } };
  const path = collectionOf(object);
  const created = await send("POST", patch ? path : `${path}?dryRun=All`, object);
  if (patch && created.status !== 201) throw new Error(created.body.message);
  const address = `${path}/${object.metadata.name}${subresource && "/"}${subresource}`;
  const { status, body, headers } = patch ? await send("PATCH", address, patch) : created;
  const warning = headers.get("warning");
  if (status >= 400) {
    const fields = [...new Set(body.details?.causes?.map(({ field }) => field))].sort();
    return { status, fields, message: body.message };
  }
  const written = !patch || body.metadata.resourceVersion !== created.body.metadata.resourceVersion;
  return { status, written, object: comparable(body), warning };
}
