// Whole objects cost far more than metadata, so evidence is read only where metadata shows some.
import { type Entry, fullName, isOf } from "../entry.ts";
import type { ScanSurvey } from "./survey.ts";

/** What `keyOf` makes of each object of a kind. */
function keysOf(
  survey: ScanSurvey,
  name: string,
  namespace: string | undefined,
  keyOf: (entry: Entry) => string,
): Promise<Set<string>> {
  return survey.once(`hints ${name}`, async () => {
    const kind = (await survey.kinds()).find((kind) => fullName(kind) === name);
    const found = kind && await survey.list(kind, namespace);
    return new Set(Array.from(found?.items.values() ?? [], keyOf));
  });
}

/** Event recorders name an Event for its object, with a dot and a time behind. */
function subjectOf({ namespace, name }: Entry): string {
  return `${namespace}/${name.slice(0, name.lastIndexOf("."))}`;
}

/** Whether an object has a status or Events, or its finalizer's manager may have a Deployment. */
export async function mayHaveEvidence(survey: ScanSurvey, entry: Entry): Promise<boolean> {
  // Every pod has a status, which says nothing of its deletion.
  if (!isOf(entry, "pods") && entry.writes?.some(({ status }) => status)) return true;
  const subjects = await keysOf(survey, "events", survey.namespace, subjectOf);
  if (subjects.has(`${entry.namespace ?? "default"}/${entry.name}`)) return true;
  const managers = entry.managers?.flat() ?? [];
  if (!managers.length) return false;
  // A controller mostly runs in another namespace than its objects.
  const deployments = await keysOf(survey, "deployments.apps", undefined, ({ name }) => name);
  return managers.some((manager) => deployments.has(manager));
}
