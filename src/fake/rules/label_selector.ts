import { badRequest } from "../refusals.ts";
import { type Loose, own } from "../values.ts";
import { labelValueFault, qualifiedNameFault } from "./names.ts";

/** One term of a selector, as `matchExpressions` writes it. */
export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

const TOKEN = /[!=]=|[!=(),<>]|[^ \t\r\n!=(),<>]+/g;
const OPERATORS: Loose = {
  "=": "In",
  "==": "In",
  "!=": "NotIn",
  in: "In",
  notin: "NotIn",
  ">": "Gt",
  "<": "Lt",
};

const isWord = (token?: string): token is string => !!token && !/[!=(),<>]/.test(token);

function fail(why: string): never {
  throw badRequest(`unable to parse requirement: ${why}`);
}

/** Reads a label selector, or refuses it with the server's 400. */
export function parseLabelSelector(text: string): Requirement[] {
  // To the server a NUL ends the token before it, and with none there it ends the selector.
  const [read] = text.replace(/(?<=[^ \t\r\n\0])\0/g, " ").split("\0");
  const tokens = (read.match(TOKEN) ?? []).reverse();
  const peek = (): string | undefined => tokens[tokens.length - 1];
  const accept = (token: string): boolean => peek() === token && !!tokens.pop();
  const expected = (what: string): never => fail(`found '${peek() ?? ""}', expected: ${what}`);

  function value(): string {
    const found = isWord(peek()) ? tokens.pop()! : "";
    const fault = labelValueFault(found);
    return fault ? fail(`Invalid value: "${found}": ${fault}`) : found;
  }

  function requirement(): Requirement {
    const negated = accept("!");
    const key = isWord(peek()) ? tokens.pop()! : expected("identifier");
    const fault = qualifiedNameFault(key);
    if (fault) fail(`Invalid value: "${key}": ${fault}`);
    if (negated) return { key, operator: "DoesNotExist" };
    if (!tokens.length || peek() === ",") return { key, operator: "Exists" };
    const operator = own(OPERATORS, peek()!) ?? expected(Object.keys(OPERATORS).join(", "));
    const isSet = isWord(tokens.pop());
    if (isSet && !accept("(")) expected("'('");
    const values = [value()];
    while (isSet && accept(",")) values.push(value());
    if (isSet && !accept(")")) expected("',' or ')'");
    if (/Gt|Lt/.test(operator) && !/^\d+$/.test(values[0])) {
      fail("for 'Gt', 'Lt' operators, the value must be an integer");
    }
    return { key, operator, values };
  }

  const requirements = tokens.length ? [requirement()] : [];
  while (accept(",")) requirements.push(requirement());
  return tokens.length ? expected("',' or 'end of string'") : requirements;
}

/** The terms of a `LabelSelector` object. */
export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: Loose): Requirement[] {
  const terms = Object.entries<string>(matchLabels)
    .map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...terms, ...matchExpressions];
}

/** Whether an object's labels meet every term. */
export function hasLabels({ metadata }: Loose, requirements: Requirement[]): boolean {
  return requirements.every(({ key, operator, values = [] }) => {
    const label = own(metadata.labels, key);
    if (operator === "In" || operator === "NotIn") {
      return values.includes(label) === (operator === "In");
    }
    if (operator === "Exists") return label !== undefined;
    if (operator === "DoesNotExist") return label === undefined;
    if (!/^\d+$/.test(label)) return false;
    return operator === "Gt" ? +label > +values[0] : operator === "Lt" && +label < +values[0];
  });
}

/** Terms in the syntax of a query. */
export function formatLabelSelector(requirements: Requirement[]): string {
  return requirements.map(({ key, operator, values = [] }) => {
    if (operator.endsWith("Exist") || operator === "Exists") {
      return operator === "Exists" ? key : `!${key}`;
    }
    if (operator === "In" && values.length === 1) return `${key}=${values[0]}`;
    return `${key} ${operator.toLowerCase()} (${[...values].sort()})`;
  }).sort().join();
}
