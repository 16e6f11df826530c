import { check, matching, refuse, type Rule, show } from "../base/check.ts";
import { isRecord } from "../base/json.ts";
import type { Selector } from "./types.ts";

/** Narrows a list, a watch or a collection delete. */
export interface Selectors {
  /** Such as `"app=web,tier!=db"` or `{ app: "web" }`. */
  labelSelector?: Selector;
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
const FIELD_VALUE = matching(/^[^,=\\]*$/);

function encode(option: string, selector: Selector | undefined, rule: Rule): string | undefined {
  if (selector === undefined) return undefined;
  const text = typeof selector === "string" ? selector : Object.entries(selector).map(([k, v]) => {
    check(`A key of ${option}`, k, KEY);
    check(`${option}[${show(k)}]`, v, rule);
    return `${k}=${v}`;
  }).join();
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
  return {
    labelSelector: encode("labelSelector", labelSelector, LABEL_VALUE),
    fieldSelector: encode("fieldSelector", fieldSelector, FIELD_VALUE),
  };
}

/** The field selector that matches one name, whatever it holds. */
export function selectName(name: string): string {
  return `metadata.name=${name.replace(/[,=\\]/g, "\\$&")}`;
}
