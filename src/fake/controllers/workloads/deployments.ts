import type { State } from "../../state/state.ts";
import { equal, type Loose, withMeta } from "../../values.ts";
import { deadlineOf, deploymentStatus, isComplete, type Sets } from "./deployment_status.ts";
import { claim, hasEnded, isDeleted, isRunnable, makeOwned, referenceTo } from "./owned.ts";
import { controllerRef, type Duty } from "./reconciler.ts";
import { REPLICA_SETS } from "./replica_sets.ts";
import { hashOf } from "./revisions.ts";
import { limitsOf, pausedStep, rollingStep, sum, wantedOf } from "./rollout.ts";
import { discard, save, saveStatus } from "./writes.ts";

const HASH = "pod-template-hash";
const PREFIX = "deployment.kubernetes.io/";
const REVISION = `${PREFIX}revision`;
const HISTORY = `${PREFIX}revision-history`;
const NOT_HANDED_ON =
  /^(deployment\.kubernetes\.io\/|kubectl\.kubernetes\.io\/last-applied-configuration$)/;

const revisionOf = ({ metadata }: Loose): number => Number(metadata.annotations?.[REVISION]) || 0;

const withHash = (template: Loose, hash?: string): Loose =>
  withMeta(template, { labels: { ...template.metadata?.labels, [HASH]: hash } });

function setsOf(state: State, deployment: Loose): Sets {
  const all = claim(state, deployment, REPLICA_SETS).sort((a, b) => revisionOf(a) - revisionOf(b));
  const template = withHash(deployment.spec.template);
  return { all, current: all.find(({ spec }) => equal(withHash(spec.template ?? {}), template)) };
}

/** The annotations of the current set: its Deployment's, and the newest revision. */
function annotationsFor({ metadata }: Loose, { all, current }: Sets): Loose {
  const handedOn = Object.entries(metadata.annotations ?? {}).filter(([key]) =>
    !NOT_HANDED_ON.test(key)
  );
  const annotations = { ...current?.metadata.annotations, ...Object.fromEntries(handedOn) };
  const next = Math.max(0, ...all.filter((set) => set !== current).map(revisionOf)) + 1;
  if (current && revisionOf(current) >= next) return annotations;
  const history = [annotations[HISTORY], annotations[REVISION]].filter(Boolean).join();
  return { ...annotations, [REVISION]: String(next), [HISTORY]: history || undefined };
}

function sized(deployment: Loose, set: Loose, replicas: number): Loose {
  const annotations = {
    ...set.metadata.annotations,
    [`${PREFIX}desired-replicas`]: String(deployment.spec.replicas),
    [`${PREFIX}max-replicas`]: String(deployment.spec.replicas + limitsOf(deployment).surge),
  };
  return { ...withMeta(set, { annotations }), spec: { ...set.spec, replicas } };
}

function makeSet(state: State, deployment: Loose, sets: Sets): void {
  const { metadata: { name, namespace }, spec } = deployment;
  let collisions = 0;
  while (state.store.get(REPLICA_SETS, namespace, `${name}-${hashOf(spec.template, collisions)}`)) {
    collisions++;
  }
  const hash = hashOf(spec.template, collisions);
  const template = withHash(spec.template, hash);
  const selector = {
    ...spec.selector,
    matchLabels: { ...spec.selector.matchLabels, [HASH]: hash },
  };
  const set = {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: {
      name: `${name}-${hash}`,
      namespace,
      labels: template.metadata.labels,
      annotations: annotationsFor(deployment, sets),
      ownerReferences: [referenceTo(deployment)],
    },
    spec: { minReadySeconds: spec.minReadySeconds, selector, template },
  };
  const room = spec.replicas + limitsOf(deployment).surge - sum(sets.all, wantedOf);
  makeOwned(state, deployment, sized(deployment, set, Math.max(Math.min(room, spec.replicas), 0)));
}

function hasPods({ store }: State, { metadata }: Loose): boolean {
  return store.all("pods", metadata.namespace).some((pod) =>
    controllerRef(pod)?.uid === metadata.uid && !hasEnded(pod)
  );
}

/** Takes the next step of a rollout, and says whether that is to wait for old pods to go. */
function roll(state: State, deployment: Loose, sets: Sets): boolean {
  const { paused, strategy, replicas, minReadySeconds } = deployment.spec;
  const old = sets.all.filter((set) => set !== sets.current);
  const recreates = strategy.type === "Recreate";
  const waits = !paused && recreates && old.some((set) => wantedOf(set) || hasPods(state, set));
  const { current } = sets;
  let sizes = new Map<Loose, number>();
  if (paused) sizes = pausedStep(deployment, sets.all);
  else if (waits) sizes = new Map(old.map((set) => [set, 0]));
  else if (!current) makeSet(state, deployment, sets);
  else sizes = recreates ? new Map([[current, replicas]]) : rollingStep(deployment, current, old);

  for (const set of sets.all) {
    const next = set !== current ? set : {
      ...withMeta(set, { annotations: annotationsFor(deployment, sets) }),
      spec: { ...set.spec, minReadySeconds },
    };
    const size = sizes.get(set) ?? wantedOf(set);
    save(state, size || wantedOf(set) ? sized(deployment, next, size) : next);
  }
  return waits;
}

/** Rolls each Deployment out through ReplicaSets. */
export function deployments(state: State): Duty {
  /** The Deployments that wait for pods to go, which changes no ReplicaSet. */
  const waiting = new Set<string>();
  return {
    store: "deployments.apps",
    owns: [REPLICA_SETS],
    minds: { store: "pods", when: ({ metadata }) => waiting.has(metadata.uid) },
    forget: (uid) => waiting.delete(uid),
    sync(deployment) {
      if (!isRunnable(deployment)) return;
      const { metadata, spec } = deployment;
      const before = setsOf(state, deployment);
      if (!isDeleted(deployment) && roll(state, deployment, before)) waiting.add(metadata.uid);
      else waiting.delete(metadata.uid);

      const { all, current } = setsOf(state, deployment);
      const status = deploymentStatus(deployment, {
        all,
        current,
        isNew: current && !before.current,
      }, state.now);
      const revision = current?.metadata.annotations?.[REVISION];
      const annotations = revision
        ? { ...metadata.annotations, [REVISION]: revision }
        : metadata.annotations;
      saveStatus(state, withMeta(deployment, { annotations }), status);
      if (isComplete(deployment, status)) {
        const history = all.filter((set) => set !== current && !isDeleted(set)).reverse();
        for (const set of history.slice(spec.revisionHistoryLimit)) {
          if (!wantedOf(set)) discard(state, set);
        }
      }
      return deadlineOf(deployment, status);
    },
  };
}
