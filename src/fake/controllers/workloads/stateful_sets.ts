import type { State } from "../../state/state.ts";
import { type Loose, withMeta } from "../../values.ts";
import { isReady } from "../../verbs/evict.ts";
import {
  availableAt,
  claim,
  hasEnded,
  isDeleted,
  isRunnable,
  makeOwned,
  MAX_PODS,
  nextAvailable,
  podOf,
  referenceTo,
} from "./owned.ts";
import type { Duty } from "./reconciler.ts";
import { recordRevision, REVISION_LABEL, templateIn } from "./revisions.ts";
import { discard, make, saveStatus } from "./writes.ts";

const CLAIMS = "persistentvolumeclaims";

const ordinalOf = ({ metadata }: Loose): number => Number(/-(\d+)$/.exec(metadata.name)?.[1]);
const revisionOf = ({ metadata }: Loose): string => metadata.labels?.[REVISION_LABEL];
const claimName = ({ metadata }: Loose, pod: string): string => `${metadata.name}-${pod}`;

/** The revision that a set is leaving, and the one that it is rolling out. They may be the same. */
interface Revisions {
  current: Loose;
  update: Loose;
}

function makePod(state: State, set: Loose, ordinal: number, revision: Loose): void {
  const { metadata: { namespace }, spec } = set;
  const name = `${set.metadata.name}-${ordinal}`;
  const claims: Loose[] = spec.volumeClaimTemplates ?? [];
  const goesWithSet = spec.persistentVolumeClaimRetentionPolicy.whenDeleted === "Delete";
  for (const template of claims) {
    if (state.store.get(CLAIMS, namespace, claimName(template, name))) continue;
    make(
      state,
      withMeta(template, {
        name: claimName(template, name),
        namespace,
        labels: { ...template.metadata.labels, ...spec.selector.matchLabels },
        ownerReferences: goesWithSet ? [referenceTo(set)] : [],
      }),
    );
  }
  const pod = podOf(set, templateIn(revision), {
    [REVISION_LABEL]: revision.metadata.name,
    "statefulset.kubernetes.io/pod-name": name,
    "apps.kubernetes.io/pod-index": String(ordinal),
  });
  const volumes = [
    ...claims.map((it) => ({
      name: it.metadata.name,
      persistentVolumeClaim: { claimName: claimName(it, name) },
    })),
    ...(pod.spec.volumes ?? []).filter((volume: Loose) =>
      !claims.some((it) => it.metadata.name === volume.name)
    ),
  ];
  const identity = { hostname: name, subdomain: spec.serviceName, volumes };
  makeOwned(state, set, { ...withMeta(pod, { name }), spec: { ...pod.spec, ...identity } });
}

function retire(state: State, { metadata, spec }: Loose, pod: Loose): void {
  discard(state, pod);
  if (spec.persistentVolumeClaimRetentionPolicy.whenScaled !== "Delete") return;
  for (const template of spec.volumeClaimTemplates ?? []) {
    const held = state.store.get(
      CLAIMS,
      metadata.namespace,
      claimName(template, pod.metadata.name),
    );
    if (held) discard(state, held);
  }
}

/** Fills the gaps from the lowest ordinal up, then scales down and updates from the highest down. */
function step(state: State, set: Loose, pods: Loose[], { current, update }: Revisions): void {
  const { replicas, ordinals, podManagementPolicy, updateStrategy } = set.spec;
  const first = ordinals?.start ?? 0;
  const end = first + Math.min(replicas, MAX_PODS);
  const partition = first + (updateStrategy.rollingUpdate?.partition ?? 0);
  const inOrder = podManagementPolicy !== "Parallel";
  const isSettled = (pod: Loose): boolean => !isDeleted(pod) && availableAt(set, pod) <= state.now;
  const byOrdinal = new Map(pods.map((pod) => [ordinalOf(pod), pod]));
  for (let ordinal = first; ordinal < end; ordinal++) {
    const pod = byOrdinal.get(ordinal);
    if (!pod) makePod(state, set, ordinal, ordinal < partition ? current : update);
    else if (hasEnded(pod)) discard(state, pod);
    if (inOrder && !(pod && isSettled(pod))) return;
  }
  for (const ordinal of [...byOrdinal.keys()].sort((a, b) => b - a)) {
    if (ordinal >= first && ordinal < end) continue;
    retire(state, set, byOrdinal.get(ordinal)!);
    if (inOrder) return;
  }
  if (updateStrategy.type === "OnDelete") return;
  for (let ordinal = end - 1; ordinal >= partition; ordinal--) {
    const pod = byOrdinal.get(ordinal);
    if (pod && revisionOf(pod) !== update.metadata.name) return discard(state, pod);
    if (!pod || !isSettled(pod)) return;
  }
}

function statusOf(
  { now }: State,
  set: Loose,
  pods: Loose[],
  { current, update }: Revisions,
): Loose {
  const countOf = ({ metadata }: Loose): number =>
    pods.filter((pod) => !isDeleted(pod) && revisionOf(pod) === metadata.name).length;
  const readyReplicas = pods.filter(isReady).length;
  const isDone = set.spec.updateStrategy.type === "RollingUpdate" &&
    [pods.length, readyReplicas, countOf(update)].every((it) => it === set.spec.replicas);
  const reached = isDone ? update : current;
  return {
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    readyReplicas,
    currentReplicas: countOf(reached),
    updatedReplicas: countOf(update),
    currentRevision: reached.metadata.name,
    updateRevision: update.metadata.name,
    collisionCount: 0,
    availableReplicas: pods.filter((pod) => availableAt(set, pod) <= now).length,
  };
}

/** Gives each StatefulSet its numbered pods and their claims. */
export function statefulSets(state: State): Duty {
  return {
    store: "statefulsets.apps",
    owns: ["pods"],
    sync(set) {
      if (!isRunnable(set)) return;
      const isMember = (pod: Loose): boolean =>
        pod.metadata.name === `${set.metadata.name}-${ordinalOf(pod)}`;
      const pods = claim(state, set, "pods", isMember);
      const isCurrent = ({ metadata }: Loose): boolean =>
        metadata.name === set.status.currentRevision;
      const all = recordRevision(state, set, {
        hashLabel: "controller.kubernetes.io/hash",
        isLive: (it) => isCurrent(it) || pods.some((pod) => revisionOf(pod) === it.metadata.name),
      });
      const update = all[all.length - 1];
      if (!update) return;
      const revisions = { current: all.find(isCurrent) ?? update, update };
      if (!isDeleted(set)) step(state, set, pods, revisions);
      saveStatus(state, set, statusOf(state, set, pods, revisions));
      return nextAvailable(state, set, pods);
    },
  };
}
