// What the control plane deletes along with an object under every policy, though it names no owner.
import { APIService, IPAddress, Pod, Secret } from "../../kinds/mod.ts";
import type { ObjectMeta } from "../../wire/types.ts";
import { serviceNameOf } from "../api_services.ts";
import { crdInstances } from "../contents.ts";
import { CRDS, type Entry, entryOf, fullName, indexBy, isOf } from "../entry.ts";
import type { Findings, Whole } from "./findings.ts";

/** The metadata of the objects that a field selector picks. */
async function selected(
  findings: Findings,
  kind: typeof Pod | typeof Secret,
  namespace: string | undefined,
  fieldSelector: Record<string, string>,
): Promise<{ entry: Entry; annotations: ObjectMeta["annotations"] }[]> {
  const served = await findings.served(kind);
  if (!served) return [];
  const { items, gaps } = await findings.survey.select(served, namespace, fieldSelector);
  findings.miss(gaps);
  return [...items.values()].map((metadata) => {
    return { entry: entryOf(served, metadata), annotations: metadata.annotations };
  });
}

/** The token controller deletes the Secrets that hold an account's tokens. */
async function tokensOf(findings: Findings, { namespace, name, uid }: Entry): Promise<Entry[]> {
  const type = "kubernetes.io/service-account-token";
  return (await selected(findings, Secret, namespace, { type })).filter(({ annotations }) => {
    const sameUid = (annotations?.["kubernetes.io/service-account.uid"] || uid) === uid;
    return sameUid && annotations?.["kubernetes.io/service-account.name"] === name;
  }).map(({ entry }) => entry);
}

/** The cluster IPs of each Service, by its namespace and name. The API server releases them. */
async function addressesByService(findings: Findings): Promise<Map<string, Whole<IPAddress>[]>> {
  return indexBy(await findings.whole(IPAddress), ({ object: { spec } }) => {
    const { group, resource, namespace, name } = spec?.parentRef ?? {};
    return !group && resource === "services" ? [`${namespace}/${name}`] : [];
  });
}

/** The API server keeps an APIService for each group version that some CRD serves. */
async function registrationsOf(
  findings: Findings,
  crd: Entry,
  goes: (crd: string) => boolean,
): Promise<Entry[]> {
  const { resources } = await findings.survey.catalog();
  const abandoned = resources.filter((kind) => fullName(kind) === crd.name)
    .filter(({ apiVersion }) =>
      resources.every((kind) => kind.apiVersion !== apiVersion || goes(fullName(kind)))
    )
    .map(({ apiVersion }) => serviceNameOf(apiVersion));
  if (!abandoned.length) return [];
  return (await findings.entries(APIService)).filter(({ name, labels }) =>
    abandoned.includes(name) && labels?.["kube-aggregator.kubernetes.io/automanaged"] === "true"
  );
}

/** Makes the function that gives an object's followers. It is to be told of each doomed object. */
export function followersAmong(
  findings: Findings,
  entries: Map<string, Entry>,
): (entry: Entry) => Promise<Iterable<Entry>> {
  const inNamespace = indexBy(entries.values(), ({ namespace }) => namespace ? [namespace] : []);
  const endpoints = indexBy(entries.values(), (entry) => {
    return isOf(entry, "endpoints") ? [`${entry.namespace}/${entry.name}`] : [];
  });
  const [namespaces, crds] = [new Set<string | undefined>(), new Set<string>()];
  let addresses: Map<string, Whole<IPAddress>[]> | undefined;

  return async (entry) => {
    const { namespace, name } = entry;
    switch (fullName(entry.resource)) {
      case "namespaces":
        namespaces.add(name);
        return inNamespace.get(name) ?? [];
      case "services": {
        addresses ??= await addressesByService(findings);
        const own = addresses.get(`${namespace}/${name}`)?.map(({ entry }) => entry);
        return [...endpoints.get(`${namespace}/${name}`) ?? [], ...own ?? []];
      }
      case "serviceaccounts":
        return namespaces.has(namespace) ? [] : await tokensOf(findings, entry);
      case "nodes": {
        const pods = await selected(findings, Pod, undefined, { "spec.nodeName": name });
        return pods.map(({ entry }) => entry);
      }
      case CRDS: {
        crds.add(name);
        const { items, gaps } = await crdInstances(findings.survey, entry);
        findings.miss(gaps);
        return [...items.values(), ...await registrationsOf(findings, entry, (n) => crds.has(n))];
      }
      default:
        return [];
    }
  };
}
