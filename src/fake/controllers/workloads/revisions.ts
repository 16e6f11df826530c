import { isRecord, stringifyJson } from "../../../base/json.ts";
import type { State } from "../../state/state.ts";
import { compare, equal, type Loose } from "../../values.ts";
import { claim, isDeleted, referenceTo } from "./owned.ts";
import { discard, make, save } from "./writes.ts";

const REVISIONS = "controllerrevisions.apps";
export const REVISION_LABEL = "controller-revision-hash";

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isRecord(value)) return value;
  return Object.keys(value).sort(compare).map((key) => [key, sorted(value[key])]);
}

/** A short name for a template. It looks like a real controller's, but is not the same one. */
export function hashOf(template: Loose, collisions = 0): string {
  let hash = 0x811c9dc5;
  for (const letter of stringifyJson(sorted(template)) + collisions) {
    hash = Math.imul(hash ^ letter.codePointAt(0)!, 0x01000193);
  }
  return String(hash >>> 0).replace(/\d/g, (digit) => "456789bcdf"[+digit]);
}

/** The pod template that a ControllerRevision holds. */
export function templateIn({ data }: Loose): Loose {
  const { $patch: _, ...template } = data?.spec?.template ?? {};
  return template;
}

/**
 * Makes a workload's template its newest ControllerRevision, and drops those past its history limit.
 * Gives all that it has, the newest last, or none if the template could not be recorded.
 */
export function recordRevision(
  state: State,
  owner: Loose,
  { hashLabel, isLive }: { hashLabel: string; isLive(revision: Loose): boolean },
): Loose[] {
  const { metadata: { name, namespace, annotations }, spec: { template, revisionHistoryLimit } } =
    owner;
  const read = (): Loose[] =>
    claim(state, owner, REVISIONS).sort((a, b) => Number(a.revision) - Number(b.revision));
  const known = read();
  if (isDeleted(owner)) return known;
  const newest = known[known.length - 1];
  const revision = Number(newest?.revision ?? 0) + 1;
  const same = known.filter((it) => equal(templateIn(it), template)).pop();
  if (!same) {
    let collisions = 0;
    while (state.store.get(REVISIONS, namespace, `${name}-${hashOf(template, collisions)}`)) {
      collisions++;
    }
    const hash = hashOf(template, collisions);
    const refusal = make(state, {
      apiVersion: "apps/v1",
      kind: "ControllerRevision",
      metadata: {
        name: `${name}-${hash}`,
        namespace,
        labels: { ...template.metadata.labels, [hashLabel]: hash },
        annotations,
        ownerReferences: [referenceTo(owner)],
      },
      data: { spec: { template: { ...template, $patch: "replace" } } },
      revision,
    });
    if (refusal) return [];
  } else if (same !== newest) save(state, { ...same, revision });
  const all = read();
  const history = all.slice(0, -1).filter((it) => !isLive(it));
  for (const old of history.reverse().slice(revisionHistoryLimit)) discard(state, old);
  return all;
}
