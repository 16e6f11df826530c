import { TEMPLATE_GENERATION } from "../../rules/defaults/workloads.ts";
import type { State } from "../../state/state.ts";
import { ensure, type Loose } from "../../values.ts";
import { isReady } from "../../verbs/evict.ts";
import {
  availableAt,
  claim,
  hasEnded,
  isDeleted,
  isRunnable,
  makeOwned,
  nextAvailable,
  podOf,
  portion,
} from "./owned.ts";
import { fits, repels, selectsNode } from "./placement.ts";
import type { Duty } from "./reconciler.ts";
import { recordRevision, REVISION_LABEL } from "./revisions.ts";
import { discard, saveStatus } from "./writes.ts";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

const hashIn = ({ metadata }: Loose): string => metadata.labels?.[REVISION_LABEL];

function nodeOf({ spec }: Loose): string {
  const term = spec.affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms?.[0];
  return spec.nodeName ?? term?.matchFields?.[0]?.values?.[0];
}

/** A daemon's spec, with the tolerations that keep it on a node in trouble. */
function tolerant(spec: Loose): Loose {
  const of = (effect: string, ...names: string[]): Loose[] =>
    names.map((name) => ({ key: `node.kubernetes.io/${name}`, operator: "Exists", effect }));
  const added = [
    ...of("NoExecute", "not-ready", "unreachable"),
    ...of("NoSchedule", "disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"),
    ...spec.hostNetwork ? of("NoSchedule", "network-unavailable") : [],
  ];
  return { ...spec, tolerations: [...spec.tolerations ?? [], ...added] };
}

function makePod(state: State, set: Loose, node: string, hash: string): void {
  const pod = podOf(set, set.spec.template, {
    [REVISION_LABEL]: hash,
    "pod-template-generation": set.metadata.annotations?.[TEMPLATE_GENERATION],
  });
  const matchFields = [{ key: "metadata.name", operator: "In", values: [node] }];
  const nodeAffinity = {
    ...pod.spec.affinity?.nodeAffinity,
    [REQUIRED]: { nodeSelectorTerms: [{ matchFields }] },
  };
  makeOwned(state, set, {
    ...pod,
    spec: { ...tolerant(pod.spec), affinity: { ...pod.spec.affinity, nodeAffinity } },
  });
}

/** Gives each node its pod, and replaces old ones. `placed` has the pods of each node that should have one. */
function step(state: State, set: Loose, placed: Map<string, Loose[]>, hash: string): void {
  const { type, rollingUpdate } = set.spec.updateStrategy;
  const isUp = (pod: Loose): boolean => !isDeleted(pod) && availableAt(set, pod) <= state.now;
  const isNew = (pod: Loose): boolean => hashIn(pod) === hash;
  const surge = portion(rollingUpdate?.maxSurge, placed.size);
  const isChanging = (pods: Loose[]): boolean => surge ? pods.length > 1 : !pods.some(isUp);
  let allowed = (surge || portion(rollingUpdate?.maxUnavailable, placed.size) || 1) -
    [...placed.values()].filter(isChanging).length;
  for (const [node, pods] of placed) {
    const [fresh, ...twins] = pods.filter(isNew);
    const old = pods.filter((pod) => !isNew(pod));
    for (const pod of [...twins, ...pods.filter(hasEnded)]) discard(state, pod);
    if (!pods.length) makePod(state, set, node, hash);
    if (type === "OnDelete" || !old.length) continue;
    const isReplaced = fresh && isUp(fresh);
    if (isReplaced || !old.some(isUp)) old.forEach((pod) => discard(state, pod));
    else if (fresh || allowed-- <= 0) continue;
    else if (surge) makePod(state, set, node, hash);
    else old.forEach((pod) => discard(state, pod));
  }
}

/** Runs one pod of each DaemonSet on each node that it fits. */
export function daemonSets(state: State): Duty {
  return {
    store: "daemonsets.apps",
    owns: ["pods"],
    minds: { store: "nodes", when: () => true },
    sync(set) {
      if (!isRunnable(set)) return;
      const pods = claim(state, set, "pods");
      const newest = recordRevision(state, set, {
        hashLabel: REVISION_LABEL,
        isLive: (revision) => pods.some((pod) => hashIn(pod) === hashIn(revision)),
      }).pop();
      if (!newest) return;
      const spec = tolerant(set.spec.template.spec);
      const nodes = state.store.all("nodes").filter((node) => fits(spec, node));
      const placed = new Map<string, Loose[]>(nodes.map((node) => [node.metadata.name, []]));
      const misplaced = new Map<string, Loose[]>();
      for (const pod of pods) {
        (placed.get(nodeOf(pod)) ?? ensure(misplaced, nodeOf(pod), () => [])).push(pod);
      }
      if (!isDeleted(set)) {
        step(state, set, placed, hashIn(newest));
        for (const [name, strays] of misplaced) {
          const node = state.store.get("nodes", undefined, name);
          const mayStay = node && selectsNode(spec, node) && !repels(node, spec, ["NoExecute"]);
          if (!mayStay) strays.forEach((pod) => discard(state, pod));
        }
      }
      const oldest = [...placed.values()].flatMap((it) => it.slice(0, 1));
      const numberAvailable = oldest.filter((pod) => availableAt(set, pod) <= state.now).length;
      saveStatus(state, set, {
        currentNumberScheduled: oldest.length,
        numberMisscheduled: misplaced.size,
        desiredNumberScheduled: placed.size,
        numberReady: oldest.filter(isReady).length,
        observedGeneration: set.metadata.generation,
        updatedNumberScheduled: oldest.filter((pod) => hashIn(pod) === hashIn(newest)).length,
        numberAvailable,
        numberUnavailable: placed.size - numberAvailable,
      });
      return nextAvailable(state, set, pods);
    },
  };
}
