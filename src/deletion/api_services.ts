// The namespace controller does not finish while any API group fails discovery.
import type { APIService } from "../kinds/mod.ts";
import { groupOf } from "../wire/resource.ts";
import type { Survey } from "./survey.ts";
import type { Unchecked } from "./types.ts";

/** An API group that does not answer. */
export interface SilentService {
  /** That of its APIService, such as `v1beta1.metrics.k8s.io`. */
  name: string;
  /** Unset where APIServices could not be read. */
  service?: APIService;
  why: string;
}

/** The name of the APIService that registers a group version. */
export function serviceNameOf(apiVersion: string): string {
  return `${apiVersion.split("/").pop()}.${groupOf(apiVersion)}`;
}

/** Those among `services` that do not answer, and the groups that fail with none to blame. */
export async function silentServices(
  survey: Survey,
  services: APIService[],
): Promise<[SilentService[], Unchecked[]]> {
  const found = new Map<string, SilentService>();
  const gaps: Unchecked[] = [];
  for (const service of services) {
    const { metadata: { name }, status } = service;
    const condition = status?.conditions?.find(({ type }) => type === "Available");
    if (condition?.status !== "False") continue;
    found.set(name, { name, service, why: `${condition.reason}: ${condition.message}` });
  }
  for (const gap of await survey.brokenGroups()) {
    const name = serviceNameOf(gap.apiVersion);
    const service = services.find(({ metadata }) => metadata.name === name);
    // A group that the API server serves itself has no backend to repair, and must not be removed.
    if (gap.forbidden || (service && !service.spec?.service)) gaps.push(gap);
    else if (!found.has(name)) found.set(name, { name, service, why: gap.message });
  }
  return [[...found.values()], gaps];
}
