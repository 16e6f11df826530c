// Takes out of a teardown what has to stay, and all that would take it along.
import { indexBy, isEvent, Survey } from "../../deletion/internal.ts";
import type { Unchecked } from "../../deletion/mod.ts";
import { hasCode } from "../../wire/errors.ts";
import { defines } from "../kinds.ts";
import { label, type Manifest, refOf } from "../manifest.ts";
import { contentOf, errorOf, holds, isContainer } from "./contents.ts";
import { fail, isIn, isPending, type Removal, report, type Run } from "./removal.ts";
import type { Surveyed } from "./survey.ts";

/** An object that exists, in the teardown or outside it. */
export type Existing = Pick<Removal, "ref" | "resource" | "object" | "uid">;

/** Says of an object that it has to stay. */
export type Keep = (object: Manifest) => boolean;

/** Leaves an object alone. */
export function skip(run: Run, removal: Removal, message: string): void {
  report(run, removal, "skipped", { message });
}

/** The whole objects in a container, since `keep` may look at any field. */
async function wholeContent(run: Run, survey: Survey, container: Removal): Promise<Existing[]> {
  const content = await contentOf(survey, container, (kind) => !isEvent(kind));
  const gaps: Unchecked[] = [...content.gaps];
  const namespace = container.role === "namespace" ? container.ref.name : undefined;
  const existing: Existing[] = [];
  for (const resource of new Set([...content.items.values()].map((entry) => entry.resource))) {
    const found = await survey.listWhole(resource, namespace);
    gaps.push(...found.gaps);
    for (const [uid, object] of found.items) {
      existing.push({ ref: refOf(object), resource, object, uid });
    }
  }
  // Few users may list every kind in a namespace, and what they cannot see is hardly theirs.
  const gap = gaps.find(({ forbidden }) => !forbidden || container.role === "crd");
  if (gap && isPending(container)) fail(run, container, errorOf(gap));
  return existing;
}

/** Skips the namespace, the CRD and the owners of each object that stays, and theirs in turn. */
export function spareHolders(
  run: Run,
  removals: Removal[],
  staying: Existing[],
  bystanders: Existing[] = [],
): void {
  const containers = removals.filter(isContainer);
  const byUid = indexBy([...bystanders, ...removals], ({ uid }) => uid ? [uid] : []);
  // The loop also visits what it adds.
  const causes = new Map(staying.map((one) => [one, one]));
  for (const [one, cause] of causes) {
    const orphans = run.options.propagationPolicy === "Orphan";
    const references = orphans ? [] : one.object.metadata.ownerReferences ?? [];
    const owners = references.flatMap(({ uid }) => byUid.get(uid) ?? []);
    const isNeeded = (container: Removal): boolean =>
      holds(container, one) || references.some((owner) => defines(container.object, owner));
    // A set may list an object twice.
    const copies = one.uid ? byUid.get(one.uid) ?? [] : [];
    for (const holder of [...copies, ...owners, ...containers.filter(isNeeded)]) {
      if (!causes.has(holder)) causes.set(holder, cause);
    }
  }
  for (const removal of removals.filter(isPending)) {
    const cause = causes.get(removal);
    if (cause) skip(run, removal, `${label(cause.ref)} stays, and would go with it`);
  }
}

/** Skips what `keep` chooses, and whatever would take along an object that it chooses. */
export async function spareKept(
  run: Run,
  removals: (Removal & Partial<Surveyed>)[],
  keep: Keep,
): Promise<void> {
  const staying: Existing[] = [];
  for (const removal of removals.filter(isPending)) {
    const { object, manifest, unread } = removal;
    if (keep(object) || (manifest && manifest !== object && keep(manifest))) {
      skip(run, removal, "The keep option chose it");
    } else if (unread && !hasCode(unread, 403)) {
      // The stored object may be marked where its manifest is not.
      fail(run, removal, unread);
    }
    if (removal.outcome) staying.push(removal);
  }
  spareHolders(run, removals, staying);

  const survey = new Survey(run.kube, run.options.signal);
  const content: Existing[][] = [];
  // Also those that stay: an object in one may have an owner in the set.
  const containers = removals.filter(isContainer)
    .filter((one) => isPending(one) || isIn(one, "skipped"));
  for (const container of removals.some(isPending) ? containers : []) {
    content.push(await wholeContent(run, survey, container));
  }
  const own = new Set(removals.map(({ uid }) => uid));
  const bystanders = content.flat().filter(({ uid }) => !own.has(uid));
  const chosen = bystanders.filter(({ object }) => keep(object));
  spareHolders(run, removals, [...staying, ...chosen], bystanders);
}
