// What every workload does with the objects that it controls.
import type { Refusal } from "../../refusals.ts";
import { hasLabels, requirementsOf } from "../../rules/label_selector.ts";
import type { State } from "../../state/state.ts";
import { type Loose, withMeta } from "../../values.ts";
import { isReady } from "../../verbs/evict.ts";
import { controllerRef } from "./reconciler.ts";
import { make, save } from "./writes.ts";

/** A workload gets no more pods than this, so that a slip in a test cannot fill the memory. */
export const MAX_PODS = 5000;

export const isDeleted = ({ metadata }: Loose): boolean => !!metadata.deletionTimestamp;
export const hasEnded = ({ status }: Loose): boolean => /^(Succeeded|Failed)$/.test(status.phase);
export const isActive = (pod: Loose): boolean => !isDeleted(pod) && !hasEnded(pod);

/** Whether a workload selects its own pods. One that is only sketched may not, and is left alone. */
export function isRunnable({ kind, spec }: Loose): boolean {
  // Pods that end would be replaced for ever.
  if (kind !== "Job" && spec?.template?.spec?.restartPolicy !== "Always") return false;
  const terms = requirementsOf(spec?.selector ?? {});
  return terms.length > 0 && !!spec.template?.spec?.containers?.length &&
    hasLabels({ metadata: spec.template.metadata ?? {} }, terms);
}

/** Makes an object, unless its owner would not select it, and so would make it again and again. */
export function makeOwned(state: State, owner: Loose, object: Loose): Refusal | undefined {
  return hasLabels(object, requirementsOf(owner.spec.selector)) ? make(state, object) : undefined;
}

export function referenceTo({ apiVersion, kind, metadata: { name, uid } }: Loose): Loose {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/** What an owner controls, once it has adopted the orphans that it selects and released the rest. */
export function claim(
  state: State,
  owner: Loose,
  store: string,
  fits: (object: Loose) => boolean = () => true,
): Loose[] {
  const { uid, namespace } = owner.metadata;
  const terms = requirementsOf(owner.spec.selector);
  for (const object of isDeleted(owner) ? [] : state.store.all(store, namespace)) {
    const controller = controllerRef(object);
    if (controller && controller.uid !== uid) continue;
    const selected = hasLabels(object, terms) && fits(object);
    if (selected === !!controller || isDeleted(object)) continue;
    const others = (object.metadata.ownerReferences ?? []).filter((it: Loose) => it.uid !== uid);
    const ownerReferences = selected ? [...others, referenceTo(owner)] : others;
    save(state, withMeta(object, { ownerReferences }));
  }
  return state.store.all(store, namespace).filter((it) => controllerRef(it)?.uid === uid);
}

/** A new pod of a workload, with more labels than its template has. */
export function podOf(owner: Loose, template: Loose, labels?: Loose): Loose {
  const { name, namespace } = owner.metadata;
  const { annotations, finalizers } = template.metadata;
  const metadata = {
    generateName: `${name}-`,
    namespace,
    labels: { ...template.metadata.labels, ...labels },
    annotations,
    finalizers,
    ownerReferences: [referenceTo(owner)],
  };
  return { apiVersion: "v1", kind: "Pod", metadata, spec: template.spec };
}

/** When a pod has been ready for its workload's `minReadySeconds`. */
export function availableAt({ spec }: Loose, pod: Loose): number {
  if (!isReady(pod)) return Infinity;
  if (!spec.minReadySeconds) return 0;
  const { lastTransitionTime } = pod.status.conditions.find((it: Loose) => it.type === "Ready");
  return Date.parse(lastTransitionTime) + spec.minReadySeconds * 1000 || Infinity;
}

/** When the next of these pods becomes available. */
export function nextAvailable({ now }: State, owner: Loose, pods: Loose[]): number {
  return Math.min(...pods.map((pod) => availableAt(owner, pod)).filter((time) => time > now));
}

/** The pods in the order in which a workload gives them up: the least useful, then the newest. */
export function leastUsefulFirst(pods: Loose[]): Loose[] {
  const worth = (pod: Loose): number =>
    [pod.spec.nodeName, pod.status.phase === "Running", isReady(pod)].filter(Boolean).length;
  return [...pods].reverse().sort((a, b) => worth(a) - worth(b));
}

/** A number, or a percentage of `total`. */
export function portion(value: number | string = 0, total: number, round = Math.ceil): number {
  return typeof value === "string" ? round((parseInt(value) || 0) * total / 100) : Number(value);
}
