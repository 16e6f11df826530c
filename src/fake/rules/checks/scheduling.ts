// The checks of where a pod may run.
import { labelValueFault, qualifiedNameFault } from "../names.ts";
import { checkLabels, checkSelector } from "./common.ts";
import type { Field } from "./field.ts";

export const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

function checkNodeTerm(term: Field): void {
  for (const requirement of term.at("matchExpressions").items()) {
    const [operator, values] = [requirement.at("operator"), requirement.at("values")];
    const why = `when \`operator\` is '${operator.value}'`;
    if (["In", "NotIn"].includes(operator.value)) values.required(`must be specified ${why}`);
    else if (["Exists", "DoesNotExist"].includes(operator.value)) {
      values.forbidden(`may not be specified ${why}`);
    } else if (!["Gt", "Lt"].includes(operator.value)) {
      operator.invalid("not a valid selector operator");
    } else if (values.items().length !== 1) values.missing(`must be a single value ${why}`);
    requirement.at("key").required().follows(qualifiedNameFault);
  }
}

export function checkNodeSelector(selector: Field): void {
  const terms = selector.at("nodeSelectorTerms").required(
    "must have at least one node selector term",
  );
  terms.items().forEach(checkNodeTerm);
}

function checkPodTerm(term: Field): void {
  checkSelector(term.at("labelSelector"));
  checkSelector(term.at("namespaceSelector"));
  term.at("topologyKey").required("can not be empty").follows(qualifiedNameFault);
}

function checkAffinity(affinity: Field): void {
  for (const key of affinity.keys()) {
    const required = affinity.at(`${key}.requiredDuringSchedulingIgnoredDuringExecution`);
    if (key === "nodeAffinity") required.ifSet(checkNodeSelector);
    else required.items().forEach(checkPodTerm);
    for (
      const term of affinity.at(`${key}.preferredDuringSchedulingIgnoredDuringExecution`).items()
    ) {
      term.at("weight").between(1, 100);
      if (key === "nodeAffinity") checkNodeTerm(term.at("preference"));
      else checkPodTerm(term.at("podAffinityTerm"));
    }
  }
}

function checkToleration(toleration: Field): void {
  const { key, value, effect, tolerationSeconds } = toleration.value;
  const operator = toleration.at("operator");
  toleration.at("key").follows(qualifiedNameFault);
  operator.oneOf("Equal", "Exists");
  if (operator.value === "Exists") {
    if (value) operator.holding(value).invalid("value must be empty when `operator` is 'Exists'");
  } else if (!key) operator.invalid("operator must be Exists when `key` is empty");
  else operator.holding(value).follows(labelValueFault);
  toleration.at("effect").oneOf(...EFFECTS);
  if (tolerationSeconds !== undefined && effect !== "NoExecute") {
    toleration.at("effect").invalid("effect must be 'NoExecute' when `tolerationSeconds` is set");
  }
}

export function checkScheduling(spec: Field): void {
  checkLabels(spec.at("nodeSelector"));
  checkAffinity(spec.at("affinity"));
  spec.at("tolerations").items().forEach(checkToleration);
  for (const spread of spec.at("topologySpreadConstraints").items()) {
    spread.at("maxSkew").atLeast(1);
    spread.at("minDomains").atLeast(1);
    spread.at("topologyKey").required("can not be empty");
    spread.at("whenUnsatisfiable").mustBe("DoNotSchedule", "ScheduleAnyway");
    checkSelector(spread.at("labelSelector"));
  }
  const gates = new Set();
  for (const gate of spec.at("schedulingGates").items()) {
    gate.holding(gate.value.name).follows(qualifiedNameFault).unique(gates);
  }
}
