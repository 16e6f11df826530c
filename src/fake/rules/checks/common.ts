// The checks that many kinds share.
import { isCidr, isIp } from "../../schema/formats.ts";
import { labelValueFault, NAME_RULES, qualifiedNameFault } from "../names.ts";
import type { Field, TextRule } from "./field.ts";

export const { label: LABEL, subdomain: SUBDOMAIN } = NAME_RULES;
export const PROTOCOLS = ["SCTP", "TCP", "UDP"];

export const IP: TextRule = (text) => !isIp(text) && "must be a valid IP address";
export const CIDR: TextRule = (text) => !isCidr(text) && "must be a valid CIDR value";

export const DATA_KEY: TextRule = (text) =>
  !/^(?!\.$|\.\.)[-.\w]{1,253}$/.test(text) &&
  "a valid config key must consist of alphanumeric characters, '-', '_' or '.'";

export const NO_PARENT: TextRule = (path) =>
  path.split("/").includes("..") && "must not contain '..'";
export const RELATIVE: TextRule = (path) =>
  path.startsWith("/") ? "must be a relative path" : NO_PARENT(path);

export const PORT_NAME: TextRule = (text) => {
  if (text.length > 15) return "must be no more than 15 characters";
  if (!/^[a-z\d]+(-[a-z\d]+)*$/.test(text)) {
    return "must contain only a-z and 0-9, with single hyphens between them";
  }
  return !/[a-z]/.test(text) && "must contain at least one letter (a-z)";
};

/** A port's number, or its name. */
export function checkPort(port: Field): void {
  if (typeof port.value === "string") port.required().follows(PORT_NAME);
  else port.between(1, 65_535);
}

export function checkLabels(labels: Field): void {
  for (const key of labels.keys()) {
    labels.holding(key).follows(qualifiedNameFault);
    labels.holding(labels.value[key]).follows(labelValueFault);
  }
}

export function checkSelector(selector: Field): void {
  checkLabels(selector.at("matchLabels"));
  for (const term of selector.at("matchExpressions").items()) {
    const [operator, values] = [term.at("operator"), term.at("values")];
    if (["In", "NotIn"].includes(operator.value)) {
      values.required("must be specified when `operator` is 'In' or 'NotIn'");
    } else if (["Exists", "DoesNotExist"].includes(operator.value)) {
      values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
    } else operator.invalid("not a valid selector operator");
    term.at("key").required().follows(qualifiedNameFault);
    for (const value of values.items()) value.follows(labelValueFault);
  }
}

/** A count, or a percentage that is at most `most`. */
export function checkCountOrPercent(field: Field, most = Infinity): void {
  if (typeof field.value !== "string") field.atLeast(0);
  else if (!/^\d+%$/.test(field.value)) field.invalid("must be a number, or digits and then '%'");
  else if (parseInt(field.value) > most) field.invalid(`must not be greater than ${most}%`);
}

/** The usual conditions, of the type `metav1.Condition`. */
export function checkConditions(conditions: Field): void {
  const types = new Set();
  for (const condition of conditions.items()) {
    condition.at("type").required().follows(qualifiedNameFault).unique(types);
    condition.at("status").mustBe("False", "True", "Unknown");
    condition.at("lastTransitionTime").required();
    condition.at("reason").required().follows((text) =>
      !/^[A-Za-z]([\w,:]*\w)?$/.test(text) && "must be one word, such as 'MyReason'"
    );
  }
}
