import { inParallel } from "../../base/pool.ts";
import { isKindGone } from "../../client/internal.ts";
import { UnknownResourceError } from "../../discovery/mod.ts";
import { groupOf } from "../../wire/resource.ts";
import type { Survey } from "../survey.ts";
import { namesOf, readSubject, type Subject } from "../target.ts";
import type { DeletionTarget } from "../types.ts";
import type { CombinedPlan } from "./types.ts";

/** How many targets are read at a time. */
const WIDTH = 8;

/** A kind that can be addressed. Any of its versions leads to the same objects. */
interface Served {
  apiVersion: string;
  namespaced: boolean;
}

/** Where a manifest's kind is served. Nowhere, if its CRD is surely gone. */
function servedAs(
  survey: Survey,
  { apiVersion, kind }: DeletionTarget,
): Promise<Served | undefined> {
  return survey.once(`target ${apiVersion} ${kind}`, async () => {
    try {
      return await survey.resolve({ apiVersion, kind });
    } catch (error) {
      if (!(error instanceof UnknownResourceError)) throw error;
      const other = (await survey.catalog()).resources
        .find((one) => one.kind === kind && groupOf(one.apiVersion) === groupOf(apiVersion));
      const { kube, signal } = survey;
      if (other || await isKindGone(kube, { apiVersion, kind }, { signal })) return other;
      throw error;
    }
  });
}

/** Reads each of several targets, which may be manifests that were never applied. */
export async function readTargets(
  survey: Survey,
  targets: readonly DeletionTarget[],
): Promise<{ subjects: Subject[]; absent: CombinedPlan["absent"] }> {
  const names = targets.map(namesOf);
  const found: (Subject | CombinedPlan["absent"][number])[] = [];
  await inParallel(targets.entries(), WIDTH, async ([index, target]) => {
    const { name, uid } = names[index];
    const served = await servedAs(survey, target);
    let { namespace } = names[index];
    if (served) namespace = served.namespaced ? namespace ?? survey.kube.namespace : undefined;
    const { apiVersion, kind } = target;
    const ref = { apiVersion, kind, ...namespace && { namespace }, name };
    const subject = served &&
      await readSubject(survey, { ...ref, apiVersion: served.apiVersion, uid });
    found[index] = subject ?? ref;
  });
  const subjects = found.filter((one) => "entry" in one);
  return {
    subjects: [...new Map(subjects.map((subject) => [subject.entry.uid, subject])).values()],
    absent: found.filter((one) => "kind" in one),
  };
}
