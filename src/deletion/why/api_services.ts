// The namespace controller does not finish while any API group fails discovery.
import { APIService } from "../../kinds/mod.ts";
import { groupOf } from "../../wire/resource.ts";
import type { Survey } from "../survey.ts";
import type { Blocker, Unchecked } from "../types.ts";

function unavailable(name: string, service: APIService | undefined, why?: string): Blocker {
  const backend = service?.spec?.service;
  const repair = backend ? `the Service ${backend.namespace}/${backend.name}` : "its server";
  const { apiVersion, kind } = APIService;
  return {
    type: "api-service",
    message: `APIService ${name} is unavailable, so no namespace can finish deleting: ${why}`,
    ...service && { object: { apiVersion, kind, name, uid: service.metadata.uid } },
    cause: `api-service:${name}`,
    advice: `Repair ${repair}. If it was uninstalled, remove what it left behind:`,
    command: ["kubectl", "delete", `apiservices/${name}`],
  };
}

/** The APIServices that do not answer, and the groups that fail with none to blame. */
export async function unavailableServices(survey: Survey): Promise<[Blocker[], Unchecked[]]> {
  // Discovery shows the same to a user who may not list these, so a gap here hides nothing.
  const services = [...(await survey.listWhole(APIService)).items.values()];
  const found = new Map<string, Blocker>();
  const gaps: Unchecked[] = [];
  for (const service of services) {
    const { metadata: { name }, status } = service;
    const condition = status?.conditions?.find(({ type }) => type === "Available");
    if (condition?.status !== "False") continue;
    found.set(name, unavailable(name, service, `${condition.reason}: ${condition.message}`));
  }
  for (const gap of await survey.brokenGroups()) {
    const name = `${gap.apiVersion.split("/").pop()}.${groupOf(gap.apiVersion)}`;
    const service = services.find(({ metadata }) => metadata.name === name);
    // A group that the API server serves itself has no backend to repair, and must not be removed.
    if (gap.forbidden || (service && !service.spec?.service)) gaps.push(gap);
    else if (!found.has(name)) found.set(name, unavailable(name, service, gap.message));
  }
  return [[...found.values()], gaps];
}
