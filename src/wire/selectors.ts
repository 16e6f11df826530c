import {
  ANY,
  check,
  checkOptions,
  LIST,
  matching,
  OBJECT,
  oneOf,
  refuse,
  type Rule,
  show,
  STRING,
} from "../base/check.ts";
import { isRecord } from "../base/json.ts";
import type { LabelQuery, Selector } from "./types.ts";

/** Narrows a list, a watch or a collection delete. */
export interface Selectors {
  /** Such as `"app=web,tier!=db"`, `{ app: "web" }` or a Deployment's `spec.selector`. */
  labelSelector?: Selector | LabelQuery;
  /** Such as `"status.phase=Failed"` or `{ "spec.nodeName": "node-1" }`. */
  fieldSelector?: Selector;
}

const SELECTOR: Rule = [
  "a string or a record",
  (value) => typeof value === "string" || isRecord(value),
];
export const SELECTOR_RULES: Record<string, Rule> = {
  labelSelector: SELECTOR,
  fieldSelector: SELECTOR,
};

const KEY = matching(/^\w[\w./-]*$/);
const LABEL_VALUE = matching(/^[\w.-]*$/);

function terms(option: string, record: unknown, rule: Rule): string[] {
  check(option, record, OBJECT);
  return Object.entries(record as Record<string, string>).map(([key, value]) => {
    check(`A key of ${option}`, key, KEY);
    check(`${option}[${show(key)}]`, value, rule);
    return `${key}=${value.replace(/[,=\\]/g, "\\$&")}`;
  });
}

function expression(requirement: NonNullable<LabelQuery["matchExpressions"]>[number]): string {
  const option = "labelSelector.matchExpressions";
  checkOptions(option, requirement, { key: ANY, operator: ANY, values: ANY });
  const { key, operator } = requirement;
  const values = requirement.values ?? [];
  check(`${option}: key`, key, KEY);
  check(`${option}: operator`, operator, oneOf("In", "NotIn", "Exists", "DoesNotExist"));
  check(`${option}: values`, values, LIST);
  for (const value of values) check(`${option}: a value`, value, LABEL_VALUE);
  const isSet = operator.endsWith("In");
  if (isSet !== values.length > 0) {
    refuse(`${option}: ${operator} takes ${isSet ? "at least one value" : "no values"}`);
  }
  if (isSet) return `${key} ${operator.toLowerCase()} (${values.join()})`;
  return operator === "Exists" ? key : `!${key}`;
}

function labelTerms(selector: object): string[] {
  // A label may itself be named matchLabels, and then its value is a string.
  const isQuery = Object.entries(selector).every(([key, value]) =>
    /^match(Labels|Expressions)$/.test(key) && typeof value !== "string"
  );
  if (!isQuery) return terms("labelSelector", selector, LABEL_VALUE);
  const query: LabelQuery = selector;
  const expressions = query.matchExpressions ?? [];
  check("labelSelector.matchExpressions", expressions, LIST);
  return terms("labelSelector.matchLabels", query.matchLabels ?? {}, LABEL_VALUE)
    .concat(expressions.map(expression));
}

function encode(
  option: string,
  selector: string | object | undefined,
  termsOf: (selector: object) => string[],
): string | undefined {
  if (selector === undefined) return undefined;
  const text = typeof selector === "string" ? selector : termsOf(selector).join();
  // The server reads a selector with no key as "everything", and stops reading at a NUL.
  if (!/(^|,)[\s!]*\w/.test(text) || /[\0\p{Cs}]/u.test(text)) {
    refuse(`${option} ${show(text)} is empty or malformed`);
  }
  return text;
}

/** The selectors as query values. One that would match more than it says is refused. */
export function encodeSelectors({ labelSelector, fieldSelector }: Selectors): {
  labelSelector?: string;
  fieldSelector?: string;
} {
  const fieldTerms = (record: object): string[] => terms("fieldSelector", record, STRING);
  return {
    labelSelector: encode("labelSelector", labelSelector, labelTerms),
    fieldSelector: encode("fieldSelector", fieldSelector, fieldTerms),
  };
}

/** The one namespace that an encoded field selector confines a read to, if it does. */
export function namespaceIn(fieldSelector: unknown): string | undefined {
  return /(?:^|,)metadata\.namespace==?([a-z\d-]+)(?:,|$)/.exec(`${fieldSelector}`)?.[1];
}
