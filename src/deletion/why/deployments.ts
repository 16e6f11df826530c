// A field manager is named after its program, and so, often, is the Deployment that runs that.
import { Deployment } from "../../kinds/mod.ts";
import { type Entry, fullName, indexBy, kubectl, labelOf } from "../entry.ts";
import type { Inquiry, Remedy } from "./inquiry.ts";

/** A Deployment that may run a finalizer's controller. */
export interface Runner {
  running: boolean;
  /** Its state, as a line of evidence. */
  state: string;
  /** What to do if it is not running. */
  remedy: Remedy;
}

/** Many operators' programs have one of these names, so they lead to no Deployment. */
const NAMELESS = /^(manager|controller|operator|main|app)$/;

function runnerOf(entry: Entry, { spec, status }: Deployment): Runner {
  const named = `${labelOf(entry)}, which has its manager's name,`;
  const cause = `controller:${entry.namespace}/${entry.name}`;
  if (status?.readyReplicas) return { running: true, state: `${named} is running`, remedy: {} };
  if (spec?.replicas === 0) {
    const advice = "Its controller is stopped. Start it, and it can do the cleanup:";
    const command = kubectl("scale", entry, "--replicas=1");
    return { running: false, state: `${named} is scaled to 0`, remedy: { cause, advice, command } };
  }
  const advice = "Its controller is down. Repair that Deployment, and it can do the cleanup.";
  return { running: false, state: `${named} has no ready pod`, remedy: { cause, advice } };
}

/** The Deployment with the name of one of these managers. Of several, it is one that runs. */
export async function runnerNamed(
  { survey }: Inquiry,
  managers: string[],
): Promise<Runner | undefined> {
  const names = managers.filter((manager) => !NAMELESS.test(manager));
  if (!names.length) return undefined;
  const byName = await survey.once("deployments by name", async () => {
    const kind = (await survey.kinds()).find((kind) => fullName(kind) === fullName(Deployment));
    const entries = kind ? [...(await survey.list(kind)).items.values()] : [];
    return indexBy(entries, ({ name, deletionTimestamp }) => deletionTimestamp ? [] : [name]);
  });
  const runners: Runner[] = [];
  for (const entry of names.flatMap((name) => byName.get(name) ?? [])) {
    const { object } = await survey.get(Deployment, entry.name, entry.namespace);
    if (object) runners.push(runnerOf(entry, object));
  }
  return runners.find(({ running }) => running) ?? runners[0];
}
