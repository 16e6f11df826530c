import { KubeError } from "../base/errors.ts";
import { type DiscoveredResource, isApiVersion } from "../discovery/documents.ts";
import { resolveKind } from "../discovery/resolve.ts";
import { CustomResourceDefinition } from "../kinds/mod.ts";
import { type Entry, fullName } from "./entry.ts";
import type { Found, Survey } from "./survey.ts";

/** Everything in a namespace. */
export async function namespaceContent(survey: Survey, namespace: string): Promise<Found> {
  const kinds = (await survey.kinds()).filter(({ namespaced }) => namespaced);
  return await survey.scan(kinds, (kind) => survey.list(kind, namespace));
}

/** The kind of a CRD that discovery does not show: it may be too new, or have no served version. */
async function unlistedKind(survey: Survey, crd: Entry): Promise<DiscoveredResource | undefined> {
  const { object } = await survey.get(CustomResourceDefinition, crd.name);
  const version = object?.spec?.versions?.find(({ served }) => served)?.name;
  const apiVersion = `${object?.spec?.group}/${version}`;
  if (!version || !isApiVersion(apiVersion)) return undefined;
  const wanted = { apiVersion, kind: String(object!.spec.names?.kind) };
  try {
    const kind = await resolveKind(survey.config, await survey.catalog(), wanted, survey.signal);
    // A CRD whose names clash with another's is never served.
    return fullName(kind) === crd.name ? kind : undefined;
  } catch (error) {
    if (survey.signal?.aborted || !(error instanceof KubeError)) throw error;
  }
}

/** Every object of a CRD's kind. */
export async function crdInstances(survey: Survey, crd: Entry): Promise<Found> {
  const kind = (await survey.kinds()).find((kind) => fullName(kind) === crd.name) ??
    await unlistedKind(survey, crd);
  if (kind) return await survey.list(kind);
  const message = `Could not list ${crd.name}: no version of it is served, but it may have objects`;
  const apiVersion = crd.name.slice(crd.name.indexOf(".") + 1);
  return {
    items: new Map(),
    gaps: [{ apiVersion, resource: crd.name, forbidden: false, message }],
  };
}
