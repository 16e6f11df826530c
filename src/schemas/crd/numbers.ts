// When the server checks a whole number, it first cuts the fraction off the bound or the step.
// So it would take 0 for "at least 0.5". What is written here makes up for that.
import type { JSONSchemaProps as Props } from "../../kinds/mod.ts";
import { cannotExpress, type JsonSchema } from "./from_zod.ts";

interface Bound {
  side: "minimum" | "maximum";
  limit: number;
  isExclusive: boolean;
}

/** In a CRD `exclusiveMinimum` is a boolean beside `minimum`. */
function keywordsOf({ side, limit, isExclusive }: Bound): Props {
  const flag = side === "minimum" ? "exclusiveMinimum" : "exclusiveMaximum";
  // Adding 0 turns -0 into 0.
  return { [side]: limit + 0, ...isExclusive && { [flag]: true } };
}

function boundRules(bound: Bound, isInteger: boolean): Props[] {
  const { side, limit, isExclusive } = bound;
  if (Number.isInteger(limit)) return [keywordsOf(bound)];
  if (isInteger) {
    const inward = side === "minimum" ? Math.ceil(limit) : Math.floor(limit);
    return [keywordsOf({ side, limit: inward, isExclusive: false })];
  }
  // This is the one whole number that the server may misjudge.
  const cut = Math.trunc(limit) + 0;
  const exactly = { minimum: cut, maximum: cut };
  const isInside = side === "minimum" ? cut > limit : cut < limit;
  if (isInside !== isExclusive) return [keywordsOf(bound)];
  return isInside
    ? [{ anyOf: [keywordsOf(bound), exactly] }]
    : [keywordsOf(bound), { not: exactly }];
}

function stepRules(step: number, isInteger: boolean, path: string): Props[] {
  if (Number.isInteger(step)) return [{ multipleOf: step }];
  if (!Number.isInteger(1 / step)) {
    cannotExpress(path, `a multiple of ${step}, which the server misjudges. Use a refinement`);
  }
  return isInteger ? [] : [{ anyOf: [{ multipleOf: 1 }, { multipleOf: step }] }];
}

/** A number's format, bounds and steps. */
export function numberRules(json: JsonSchema, path: string): Props {
  const isInteger = json.type === "integer";
  const bounds = [
    { side: "minimum", limit: json.minimum, isExclusive: false },
    { side: "minimum", limit: json.exclusiveMinimum, isExclusive: true },
    { side: "maximum", limit: json.maximum, isExclusive: false },
    { side: "maximum", limit: json.exclusiveMaximum, isExclusive: true },
  ].filter((bound): bound is Bound => typeof bound.limit === "number");
  const steps = [json, ...json.allOf ?? []].flatMap(({ multipleOf }) => multipleOf ?? []);
  const rules = [
    ...bounds.flatMap((bound) => boundRules(bound, isInteger)),
    ...steps.flatMap((step) => stepRules(step, isInteger, path)),
  ];
  const merged: Props = /^int(32|64)$/.test(json.format ?? "") ? { format: json.format } : {};
  for (const rule of rules) {
    const clashes = Object.keys(rule).some((keyword) => keyword in merged);
    Object.assign(merged, clashes ? { allOf: [...merged.allOf ?? [], rule] } : rule);
  }
  return merged;
}
