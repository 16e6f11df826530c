// Taking over from a plain `kubectl apply` needs a write, so a dry run does not show what it
// removes. That is worked out here, from the manifest that kubectl left on the object.
import { isRecord } from "../../base/json.ts";
import type { UnknownObject } from "../../wire/types.ts";
import { kubectlEntries, LAST_APPLIED } from "../apply/take_over.ts";
import { groupKindOf, type Placed } from "../manifest.ts";
import { byName } from "./fields.ts";

type Fields = Record<string, unknown>;

/** `live` without what `last` has and `next` lacks. It is `undefined` if nothing is left. */
function without(live: unknown, last: unknown, next: unknown): unknown {
  if (last === undefined || last === null) return live;
  if (isRecord(live) && isRecord(last)) {
    const left = Object.entries(live)
      .map((
        [key, value],
      ) => [key, without(value, last[key], isRecord(next) ? next[key] : undefined)])
      .filter(([, value]) => value !== undefined);
    return left.length || next ? Object.fromEntries(left) : undefined;
  }
  if (next === undefined) return undefined;
  const [stored, old, now] = [live, last, next].map((one) => Array.isArray(one) && byName(one));
  if (!stored || !old || !now) return live;
  return [...stored]
    .filter(([name]) => now.has(name) || !old.has(name))
    .map(([name, item]) => without(item, old.get(name), now.get(name)));
}

/** The fields of a manifest that an apply can remove, as the server stores them. */
function removable({ metadata, status: _status, ...fields }: Fields, isSecret: boolean): Fields {
  const { labels, annotations } = isRecord(metadata) ? metadata : {} as Fields;
  const data = isSecret && { data: Object.assign({}, fields.data, fields.stringData) };
  return { ...fields, ...data, metadata: { labels, annotations } };
}

function lastApplied({ metadata }: UnknownObject): unknown {
  try {
    return JSON.parse(metadata.annotations?.[LAST_APPLIED] ?? "");
  } catch {
    return undefined;
  }
}

/** The answer to a dry run, without the fields that kubectl applied and the manifest lacks. */
export function withoutKubectlFields(answer: UnknownObject, manifest: Placed): UnknownObject {
  const last = kubectlEntries(answer).length ? lastApplied(answer) : undefined;
  if (!isRecord(last)) return answer;
  const isSecret = groupKindOf(answer) === "Secret";
  const next = removable(manifest, isSecret);
  const trimmed = without(answer, removable(last, isSecret), next);
  const annotation = { metadata: { annotations: { [LAST_APPLIED]: "" } } };
  return without(trimmed, annotation, next) as UnknownObject;
}
