import { isRecord } from "../../base/json.ts";
import { badRequest, quote, Refusal } from "../refusals.ts";
import { ANYTHING, fieldShape, type Shape } from "../schema/shape.ts";
import { type Loose, own, put } from "../values.ts";

const ORDER = "$setElementOrder/";
const DELETE = "$deleteFromPrimitiveList/";

/** The server counts most mistakes in a strategic patch as its own. */
function fail(message: string): never {
  throw new Refusal(500, undefined, message);
}

function listIn(patch: Loose, directive: string): unknown[] | undefined {
  const list = own(patch, directive);
  if (list === undefined || Array.isArray(list)) return list;
  throw badRequest(`invalid patch format of ${directive}`);
}

function identify({ mergeKey }: Shape): (item: unknown) => unknown {
  return (item) => {
    if (!mergeKey) return item;
    const id = isRecord(item) ? own(item, mergeKey) : undefined;
    return id ?? fail(`map: ${quote(item)} does not contain declared merge key: ${mergeKey}`);
  };
}

/**
 * Puts the items that `wanted` names in its order. The others keep their place before a named
 * item that they came before, and else go last.
 */
function arrange(items: unknown[], wanted: unknown[], old: unknown[], shape: Shape): unknown[] {
  const idOf = identify(shape);
  const ranks = (list: unknown[]): (item: unknown) => number => {
    const byId = new Map(list.map((item, index) => [idOf(item), index] as const).reverse());
    return (item) => byId.get(idOf(item)) ?? -1;
  };
  const [wantedRank, oldRank] = [ranks(wanted), ranks(old)];
  const named = items.filter((it) => wantedRank(it) >= 0);
  const others = items.filter((it) => wantedRank(it) < 0);
  const arranged = [];
  let next = 0;
  for (const item of named.sort((a, b) => wantedRank(a) - wantedRank(b))) {
    while (next < others.length && oldRank(others[next]) < oldRank(item)) {
      arranged.push(others[next++]);
    }
    arranged.push(item);
  }
  return arranged.concat(others.slice(next));
}

function mergeList(old: unknown[], patch: unknown[], shape: Shape): unknown[] {
  if (!shape.mergeKey) return arrange([...new Set([...old, ...patch])], patch, old, shape);
  const idOf = identify(shape);
  const marked = (directive?: string): Loose[] =>
    (patch as Loose[]).filter((item) => item?.$patch === directive);
  const [plain, deletions, replacements] = [marked(), marked("delete"), marked("replace")];
  if (plain.length + deletions.length + replacements.length < patch.length) {
    fail("unknown patch type in a list");
  }
  if (replacements.length) return plain;
  const deleted = new Set(deletions.map(idOf));
  const kept = old.filter((item) => !deleted.has(idOf(item)));
  const merged = [...kept];
  for (const item of plain) {
    const id = idOf(item);
    const index = merged.findIndex((it) => idOf(it) === id);
    if (index < 0) merged.push(strategicPatch({}, item, shape.item));
    else merged[index] = strategicPatch(merged[index] as Loose, item, shape.item);
  }
  return arrange(merged, plain, kept, shape);
}

function mergeValue(old: unknown, patch: unknown, shape: Shape): unknown {
  if (isRecord(patch)) {
    if (isRecord(old)) return strategicPatch(old, patch, shape);
    return "$patch" in patch ? undefined : strategicPatch({}, patch, shape);
  }
  if (!Array.isArray(patch)) return patch ?? undefined;
  if (shape.mergeKey !== undefined && Array.isArray(old)) return mergeList(old, patch, shape);
  return old === undefined ? patch.filter((item) => !item?.$patch) : patch;
}

/** Applies a strategic merge patch with its directives. It changes neither argument. */
export function strategicPatch(target: Loose, patch: Loose, shape: Shape = ANYTHING): Loose {
  const { $patch, $retainKeys: _, ...changes } = patch;
  if ($patch === "replace") return changes;
  if ($patch === "delete") return {};
  if ($patch !== undefined) fail(`unknown patch type: ${quote($patch)}`);
  const retained = listIn(patch, "$retainKeys");
  const merged = { ...target };
  for (const key of retained ? Object.keys(merged) : []) {
    if (!retained!.includes(key)) put(merged, key, undefined);
  }
  const directives = [];
  for (const [key, value] of Object.entries(changes)) {
    if (key.startsWith(ORDER) || key.startsWith(DELETE)) directives.push(key);
    else if (retained && value !== null && !retained.includes(key)) {
      throw badRequest("invalid patch format of retainKeys");
    } else put(merged, key, mergeValue(own(merged, key), value, fieldShape(shape, key)));
  }
  for (const directive of directives) {
    const key = directive.slice(directive.indexOf("/") + 1);
    const [named, list, old] = [listIn(patch, directive)!, own(merged, key), own(target, key)];
    if (!Array.isArray(list)) continue;
    const changed = directive.startsWith(DELETE)
      ? list.filter((item) => !named.includes(item))
      : arrange(list, named, Array.isArray(old) ? old : [], fieldShape(shape, key));
    put(merged, key, changed);
  }
  return merged;
}
