// The reads that find every terminating object: the server's time, and each kind's metadata.
import type { DiscoveredResource } from "../../discovery/mod.ts";
import { Namespace } from "../../kinds/mod.ts";
import { KubeError } from "../../base/errors.ts";
import { conversionWebhook } from "../webhooks.ts";
import { timeOf } from "../reads.ts";
import { type Entry, entryOf, fullName } from "../entry.ts";
import type { Found } from "../survey.ts";
import type { ScanSurvey } from "./survey.ts";

/** The time by the server's clock, which wrote every `deletionTimestamp`. */
export async function serverTime({ kube, signal }: ScanSurvey): Promise<number> {
  // Whoever may list anything may read this, which discovery starts with too.
  return timeOf(await kube.request("/api", { buffer: true, signal }));
}

/** A kind's metadata. While its conversion webhook is down, the stored version may still list. */
async function listed(survey: ScanSurvey, kind: DiscoveredResource): Promise<Found> {
  const found = await survey.list(kind, survey.namespace);
  if (found.gaps.every(({ forbidden }) => forbidden)) return found;
  const { webhook } = await conversionWebhook(survey, fullName(kind));
  if (!webhook || webhook.storage === kind.apiVersion) return found;
  try {
    const stored = await survey.resolve({ apiVersion: webhook.storage, kind: kind.kind });
    return await survey.list(stored, survey.namespace);
  } catch (error) {
    if (survey.signal?.aborted || !(error instanceof KubeError)) throw error;
    return found;
  }
}

/** The scanned namespace itself, which is often what is stuck. */
async function ownNamespace(survey: ScanSurvey, name: string): Promise<Found> {
  const { object, gap } = await survey.get(Namespace, name);
  if (!object) return { items: new Map(), gaps: gap ? [gap] : [] };
  const entry = entryOf(await survey.resolve(Namespace), object.metadata);
  return { items: new Map([[entry.uid, entry]]), gaps: [] };
}

/** Every terminating object in the survey's scope, and what could not be listed. */
export async function findTerminating(survey: ScanSurvey): Promise<Found> {
  const { namespace } = survey;
  const kinds = (await survey.kinds()).filter(({ namespaced }) => namespaced || !namespace);
  const found = await survey.scan(kinds, async (kind) => {
    const { items, gaps } = await listed(survey, kind);
    const terminating = new Map<string, Entry>();
    for (const entry of items.values()) {
      if (entry.deletionTimestamp) terminating.set(entry.uid, entry);
    }
    return { items: terminating, gaps };
  });
  const own = namespace ? await ownNamespace(survey, namespace) : undefined;
  return {
    items: new Map([...own?.items ?? [], ...found.items]),
    gaps: [...await survey.brokenGroups(), ...own?.gaps ?? [], ...found.gaps],
  };
}
