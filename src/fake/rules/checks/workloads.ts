import { equal, type Loose } from "../../values.ts";
import { hasLabels, requirementsOf } from "../label_selector.ts";
import { checkCountOrPercent, checkSelector, LABEL } from "./common.ts";
import { type Checks, type Field, without } from "./field.ts";
import { checkTemplate } from "./pods.ts";
import { checkClaimSpec } from "./volumes.ts";

/** A selector that is missing selects nothing. */
export function checkSelectsTemplate(spec: Field, selector: Loose | undefined): void {
  if (selector && hasLabels(spec.value.template, requirementsOf(selector))) return;
  spec.at("template.metadata.labels").invalid("`selector` does not match template `labels`");
}

function checkLongRunning(spec: Field, claims?: string[]): void {
  checkTemplate(spec.at("template"), claims);
  spec.at("template.spec.restartPolicy").oneOf("Always");
  spec.at("template.spec.activeDeadlineSeconds").forbidden("it is not supported in this kind");
  spec.at("minReadySeconds").atLeast(0);
}

function checkWorkload(spec: Field, claims?: string[]): void {
  const selector = spec.at("selector").required();
  checkSelector(selector);
  if (selector.isSet && !selector.keys().length) selector.invalid("empty selector is invalid");
  checkSelectsTemplate(spec, selector.value);
  checkLongRunning(spec, claims);
}

const isZero = ({ value }: Field): boolean => parseInt(value) === 0;

function checkDeployment(spec: Field): void {
  checkWorkload(spec);
  spec.at("revisionHistoryLimit").atLeast(0);
  const deadline = spec.at("progressDeadlineSeconds");
  if (deadline.value <= (spec.value.minReadySeconds ?? 0)) {
    deadline.invalid("must be greater than minReadySeconds");
  }
  const { type } = spec.value.strategy;
  const rolling = spec.at("strategy.rollingUpdate");
  spec.at("strategy").holding(type).oneOf("Recreate", "RollingUpdate");
  if (type === "Recreate") {
    rolling.forbidden("may not be specified when strategy `type` is 'Recreate'");
  }
  if (type !== "RollingUpdate") return;
  const [unavailable, surge] = [rolling.at("maxUnavailable"), rolling.at("maxSurge")];
  checkCountOrPercent(unavailable, 100);
  checkCountOrPercent(surge);
  if (isZero(unavailable) && isZero(surge)) {
    unavailable.invalid("may not be 0 when `maxSurge` is 0");
  }
}

function checkDaemonSet(spec: Field): void {
  checkWorkload(spec);
  spec.at("revisionHistoryLimit").atLeast(0);
  const strategy = spec.at("updateStrategy");
  strategy.holding(strategy.value.type).oneOf("RollingUpdate", "OnDelete");
  if (strategy.value.type !== "RollingUpdate") return;
  const [unavailable, surge] = ["maxUnavailable", "maxSurge"].map((it) =>
    strategy.at(`rollingUpdate.${it}`)
  );
  checkCountOrPercent(unavailable, 100);
  checkCountOrPercent(surge, 100);
  if (isZero(unavailable) && isZero(surge)) unavailable.missing("cannot be 0 when maxSurge is 0");
  if (!isZero(unavailable) && !isZero(surge)) {
    surge.invalid("may not be set when maxUnavailable is non-zero");
  }
}

function checkStatefulSet(spec: Field): void {
  const claims = spec.at("volumeClaimTemplates").items();
  checkWorkload(spec, claims.map((it) => it.value.metadata.name));
  for (const claim of claims) checkClaimSpec(claim.at("spec"));
  spec.at("serviceName").follows(LABEL);
  spec.at("podManagementPolicy").oneOf("OrderedReady", "Parallel");
  spec.at("ordinals.start").atLeast(0);
  for (const key of ["whenDeleted", "whenScaled"]) {
    spec.at(`persistentVolumeClaimRetentionPolicy.${key}`).oneOf("Retain", "Delete");
  }
  const strategy = spec.at("updateStrategy");
  strategy.holding(strategy.value.type).oneOf("RollingUpdate", "OnDelete");
  strategy.at("rollingUpdate.partition").atLeast(0);
  if (strategy.value.type === "OnDelete") {
    strategy.at("rollingUpdate").unchanged(
      undefined,
      "only allowed for updateStrategy 'RollingUpdate'",
    );
  }
}

/** The fields of a StatefulSet's spec that an update may change. */
const CHANGEABLE = [
  "replicas",
  "ordinals",
  "template",
  "updateStrategy",
  "revisionHistoryLimit",
  "persistentVolumeClaimRetentionPolicy",
  "minReadySeconds",
];

/** No count is negative, and none of `parts` is above the count of replicas. */
function counts(...parts: string[]): Checks["status"] {
  return (status) => {
    for (const key of status.keys()) status.at(key).atLeast(0);
    const count = (key: string): number => status.value[key] ?? 0;
    const atMost = (key: string, whole: string): void => {
      if (count(key) > count(whole)) {
        status.at(key).invalid(`cannot be greater than status.${whole}`);
      }
    };
    for (const key of parts) atMost(key, "replicas");
    atMost("availableReplicas", "readyReplicas");
  };
}

const READY = ["readyReplicas", "availableReplicas"];

export const WORKLOAD_CHECKS: Record<string, Checks> = {
  "deployments.apps": {
    object: (it) => checkDeployment(it.at("spec")),
    status: counts(...READY, "updatedReplicas"),
  },
  "replicasets.apps": {
    object: (it) => checkWorkload(it.at("spec")),
    status: counts(...READY, "fullyLabeledReplicas"),
  },
  "daemonsets.apps": { object: (it) => checkDaemonSet(it.at("spec")), status: counts() },
  "statefulsets.apps": {
    object: (it) => checkStatefulSet(it.at("spec")),
    change(set, old) {
      if (equal(without(set.value.spec, ...CHANGEABLE), without(old.spec, ...CHANGEABLE))) return;
      set.at("spec").forbidden(
        `updates to statefulset spec for fields other than ${CHANGEABLE.join(", ")} are forbidden`,
      );
    },
    status: counts(...READY, "currentReplicas", "updatedReplicas"),
  },
  replicationcontrollers: {
    object(controller) {
      const spec = controller.at("spec");
      spec.at("selector").required();
      if (!spec.at("template").required().isSet) return;
      checkSelectsTemplate(spec, { matchLabels: spec.value.selector });
      checkLongRunning(spec);
    },
    status: counts(...READY, "fullyLabeledReplicas"),
  },
};
