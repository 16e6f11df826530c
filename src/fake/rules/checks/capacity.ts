// The checks of autoscalers, quotas and limit ranges.
import { amountOf } from "../../schema/quantity.ts";
import type { Checks, Field } from "./field.ts";

const METRICS = ["ContainerResource", "External", "Object", "Pods", "Resource"];
const QUOTA = new RegExp(
  "^((requests\\.|limits\\.)?(cpu|memory|ephemeral-storage)|requests\\.storage|(requests\\.)?hugepages-.*|" +
    "pods|services(\\.nodeports|\\.loadbalancers)?|replicationcontrollers|resourcequotas|secrets|configmaps|" +
    "persistentvolumeclaims)$|/",
);

function checkMetric(metric: Field): void {
  const { type } = metric.value;
  metric.at("type").mustBe(...METRICS);
  if (!METRICS.includes(type)) return;
  const source = metric.at(type[0].toLowerCase() + type.slice(1));
  if (!source.required("must populate information for the given metric source").isSet) return;
  const isResource = type.endsWith("Resource");
  source.at(isResource ? "name" : "metric.name").required();
  const target = source.at("target");
  target.at("type").mustBe("Utilization", "Value", "AverageValue");
  target.at("averageUtilization").atLeast(1);
  for (const key of ["value", "averageValue"]) {
    target.at(key).follows((it) => amountOf(it) <= 0 && "must be positive");
  }
  if (type === "Pods") target.at("averageValue").required();
  if (isResource && !target.value.averageValue) {
    target.at("averageUtilization").required(
      "must set either a target raw value or a target utilization",
    );
  }
}

function checkScaling(rules: Field): void {
  rules.at("stabilizationWindowSeconds").between(0, 3600);
  rules.at("selectPolicy").oneOf("Disabled", "Max", "Min");
  for (const policy of rules.at("policies").items()) {
    policy.at("type").oneOf("Percent", "Pods");
    policy.at("value").atLeast(1);
    policy.at("periodSeconds").between(1, 1800);
  }
}

function checkAutoscaler(spec: Field): void {
  const { minReplicas, maxReplicas, scaleTargetRef } = spec.value;
  spec.at("minReplicas").atLeast(1);
  spec.at("maxReplicas").atLeast(1);
  if (maxReplicas < minReplicas) {
    spec.at("maxReplicas").invalid("must be greater than or equal to `minReplicas`");
  }
  for (const key of ["kind", "name"]) spec.at(`scaleTargetRef.${key}`).required();
  if (
    scaleTargetRef.kind !== "ReplicationController" && !scaleTargetRef.apiVersion?.includes("/")
  ) {
    spec.at("scaleTargetRef.apiVersion").invalid("apiVersion must specify API group");
  }
  spec.at("metrics").items().forEach(checkMetric);
  for (const key of ["scaleUp", "scaleDown"]) checkScaling(spec.at(`behavior.${key}`));
}

function checkLimit(limit: Field): void {
  limit.at("type").required().follows((it) =>
    !/^(Pod|Container|PersistentVolumeClaim)$|\//.test(it) &&
    "must be a standard limit type or fully qualified"
  );
  // Each must be at most those that follow it.
  const bounds = ["min", "defaultRequest", "default", "max"].map((key) => limit.at(key));
  bounds.forEach((lower, index) => {
    for (const name of lower.keys()) {
      const isBelow = (upper: Field): boolean =>
        upper.entry(name).isSet && amountOf(upper.value[name]) < amountOf(lower.value[name]);
      const upper = bounds.slice(index + 1).find(isBelow);
      if (upper) lower.entry(name).invalid(`must not be greater than ${upper.entry(name).path}`);
    }
  });
}

export const CAPACITY_CHECKS: Record<string, Checks> = {
  "horizontalpodautoscalers.autoscaling": { object: (it) => checkAutoscaler(it.at("spec")) },
  limitranges: { object: (range) => range.at("spec.limits").items().forEach(checkLimit) },
  resourcequotas: {
    object(quota) {
      const hard = quota.at("spec.hard");
      for (const name of hard.keys()) {
        if (!QUOTA.test(name)) {
          hard.entry(name).holding(name).invalid("must be a standard resource for quota");
        }
        hard.entry(name).follows((it) => amountOf(it) < 0 && "must not be negative");
      }
    },
  },
};
