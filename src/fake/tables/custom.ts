// The columns that a CRD asks for.
import { isRecord, stringifyJson } from "../../base/json.ts";
import { type Loose, own } from "../values.ts";
import { AGE, type Column, NAME, since } from "./column.ts";

/** One step of a JSONPath: `.name`, `['name']`, `[0]`, `[*]` or `[?(@.key=="value")]`. */
const STEP =
  /\.((?:\\.|[^.[\\])+)|\[(?:'([^']*)'|(-?\d+|\*)|\?\(@\.(\w+) *== *["']([^"']*)["']\))\]/gy;

/** The first value at a path. A path with any other kind of step finds nothing. */
function valueAtPath(object: Loose, path: string): unknown {
  const steps = [...path.matchAll(STEP)];
  if (steps.map(([text]) => text).join("") !== path) return undefined;
  let found: unknown[] = [object];
  for (const [, dotted, quoted, index, key, wanted] of steps) {
    const name = dotted?.replace(/\\(.)/g, "$1") ?? quoted;
    found = found.flatMap((value) => {
      if (name !== undefined) return isRecord(value) ? [own(value, name)] : [];
      if (!Array.isArray(value)) return [];
      if (key) return value.filter((item) => own(item, key) === wanted);
      return index === "*" ? value : value.slice(Number(index)).slice(0, 1);
    }).filter((value) => value !== undefined);
  }
  return found[0];
}

function cellOf(value: unknown, type: string, now: number): unknown {
  if (value === undefined || value === null) return null;
  if (type === "string") return typeof value === "object" ? stringifyJson(value) : String(value);
  if (type === "date") return typeof value === "string" ? since(value, now) : null;
  if (type === "boolean") return typeof value === "boolean" ? value : null;
  if (typeof value === "number") return type === "integer" ? Math.trunc(value) : value;
  return typeof value === "bigint" ? value : null;
}

/** The columns of one version of a CRD. */
export function customColumns({ additionalPrinterColumns: asked }: Loose = {}): Column[] {
  if (!asked) return [NAME, AGE];
  const columns = asked.map(({ name, type, priority, jsonPath }: Loose): Column => (
    { name, type, priority, cell: (it, now) => cellOf(valueAtPath(it, jsonPath), type, now) }
  ));
  return [NAME, ...columns];
}
