// Objects that are not in the set, but would go with one of its CRDs or namespaces, and by then
// have no operator left.
import { KubeError } from "../../base/errors.ts";
import { inParallel } from "../../base/pool.ts";
import { Survey } from "../../deletion/internal.ts";
import type { Unchecked } from "../../deletion/mod.ts";
import type { DiscoveredResource } from "../../discovery/mod.ts";
import type { ClusterRole, RoleBinding } from "../../kinds/mod.ts";
import { hasCode } from "../../wire/errors.ts";
import { groupOf } from "../../wire/resource.ts";
import { isConversionFailure, isDenied } from "../admission.ts";
import { WIDTH } from "../limits.ts";
import { identityOf, label } from "../manifest.ts";
import { roleOf } from "../roles.ts";
import { contentOf, errorOf, strayOf } from "./contents.ts";
import { hooksBehind } from "./hooks.ts";
import {
  apiOf,
  fail,
  isIn,
  needsOperator,
  type Removal,
  type Run,
  survivable,
  targetOf,
} from "./removal.ts";

/** An operator may answer a delete with new objects. One that never stops is reported. */
export const MAX_SWEEPS = 5;

/** What one look into the containers found. */
export interface Sweep {
  strays: Removal[];
  /** The CRDs whose objects cannot be listed, now or later. The server itself can still reach them. */
  opaque: Removal[];
}

const isCustom = (kind: DiscoveredResource): boolean => roleOf(kind) === "custom";

function isLasting(gap: Unchecked): boolean {
  const isUnserved = !gap.kind;
  return gap.forbidden || isUnserved || isConversionFailure(gap);
}

/** The refusal that its delete would meet, if any. */
async function tryDelete(run: Run, removal: Removal): Promise<KubeError | undefined> {
  const answer = await apiOf(run, removal)
    .delete(targetOf(removal), { dryRun: true, signal: run.options.signal })
    .catch((error) => survivable(run, error));
  return answer instanceof KubeError ? answer : undefined;
}

/** Why the server would not let this container be deleted, if so. */
async function refusalOf(run: Run, container: Removal, all: Removal[]): Promise<KubeError | void> {
  if (container.object.metadata.deletionTimestamp) return;
  const refusal = await tryDelete(run, container);
  if (!hooksBehind(refusal, all).length) return refusal;
}

/** Whether the set may give rights to an object's API group, as an operator's manifests do. */
function mayHaveOperatorOf({ ref }: Removal, all: Removal[]): boolean {
  const access = all.filter((one) => one.role === "access" && !isIn(one, "absent"));
  const groups = ["*", groupOf(ref.apiVersion)];
  return access.some(({ object }) => {
    const { rules, roleRef } = object as Partial<Pick<ClusterRole, "rules"> & RoleBinding>;
    if (!roleRef) return rules?.some((rule) => rule.apiGroups?.some((one) => groups.includes(one)));
    return !access.some(({ ref }) => ref.kind === roleRef.kind && ref.name === roleRef.name);
  });
}

/**
 * A namespace's strays, less those that the user may not delete and that need nothing of the set.
 * The namespace's own delete takes those.
 */
async function inReach(run: Run, strays: Removal[], all: Removal[]): Promise<Removal[]> {
  const barred = new Set<Removal>();
  const optional = strays.filter((stray) => run.continues || !mayHaveOperatorOf(stray, all));
  await inParallel(optional, WIDTH, async (stray) => {
    const refusal = await tryDelete(run, stray);
    // Admission would most likely refuse the namespace's controller too.
    const isForbidden = hasCode(refusal, 403) && !isDenied(refusal);
    if (isForbidden || (refusal && run.continues)) barred.add(stray);
  });
  return strays.filter((stray) => !barred.has(stray));
}

/** Looks into each container, and fails one that cannot be emptied or may not be deleted. */
export async function sweep(
  run: Run,
  containers: Removal[],
  removals: Removal[],
  round: number,
): Promise<Sweep> {
  const survey = new Survey(run.kube, run.options.signal);
  const known = new Set(removals.map(({ uid, ref }) => uid ?? identityOf(ref)));
  const isNew = ({ uid, ref }: Removal): boolean => !known.has(uid!) && !known.has(identityOf(ref));
  const opaque: Removal[] = [];
  const found: Removal[][] = [];
  async function look([index, container]: [number, Removal]): Promise<void> {
    const { items, gaps: [gap] } = await contentOf(survey, container, isCustom);
    const isCrd = container.role === "crd";
    // A kind in a namespace that cannot be listed is hardly this set's own.
    if (gap && isCrd) {
      if (isLasting(gap)) opaque.push(container);
      else fail(run, container, errorOf(gap));
      return;
    }
    const takesAll = isCrd && !round;
    const content = [...items.values()].map(strayOf).filter(isNew)
      .filter((stray) => takesAll || needsOperator(stray));
    const strays = isCrd ? content : await inReach(run, content, removals);
    if (!strays.length) return;
    const error = round < MAX_SWEEPS
      ? await refusalOf(run, container, removals)
      : new KubeError(`${label(strays[0].ref)} has a finalizer, and keeps being created again`);
    if (error) fail(run, container, error);
    else found[index] = strays;
  }
  for (const role of ["crd", "namespace"]) {
    await inParallel([...containers.entries()].filter(([, one]) => one.role === role), WIDTH, look);
  }
  // An object may be in a namespace of the set and of a CRD of the set.
  return { strays: [...new Map(found.flat().map((stray) => [stray.uid, stray])).values()], opaque };
}
