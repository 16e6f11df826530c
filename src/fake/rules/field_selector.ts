import { badRequest } from "../refusals.ts";
import { fieldShape } from "../schema/shape.ts";
import type { Served } from "../state/served.ts";
import { type Loose, own, valueAt } from "../values.ts";

/** One term of a field selector. */
export interface FieldTerm {
  field: string;
  value: string;
  negated: boolean;
}

/** Selectors of built-in kinds whose names are no path in the object. */
const ALIASES: Loose = {
  source: "source.component",
  "spec.host": "spec.nodeName",
  "status.successful": "status.succeeded",
};

/** What an unset field of a built-in kind is selected as, where that is not `""`. */
const UNSET: Loose = { boolean: "false", int32: "0" };

/** Reads a field selector, or refuses it with the server's 400. */
export function parseFieldSelector(text: string): FieldTerm[] {
  return (text.match(/(?:\\.?|[^\\,])+/gs) ?? []).flatMap((term) => {
    const [, field, operator, escaped] = /^(.*?)(!=|==|=)(.*)$/s.exec(term) ?? [];
    if (!operator) throw badRequest(`invalid selector: '${text}'; can't understand '${term}'`);
    const value = escaped.replace(/\\([\\,=])|[\\=]/g, (sign, plain) => {
      if (plain) return plain;
      throw badRequest(`invalid field selector: the "${sign}" in '${term}' needs an escape`);
    });
    return field || value ? [{ field, value, negated: operator === "!=" }] : [];
  });
}

/** A test for the objects that meet every term. A field that the kind lacks is refused. */
export function fieldTest(served: Served, terms: FieldTerm[]): (object: Loose) => boolean {
  const tests = terms.map(({ field, value, negated }) => {
    const general = field === "metadata.name" ||
      (field === "metadata.namespace" && (served.namespaced || !served.selectors?.length));
    if (!general && !served.selectors?.includes(field)) {
      throw badRequest(`field label not supported: ${field}`);
    }
    const path: string = (!served.custom && own(ALIASES, field)) || field;
    const { type } = path.split(".").reduce(fieldShape, served.shape);
    return (object: Loose): boolean =>
      (String(valueAt(object, path) ?? UNSET[type] ?? "") === value) !== negated;
  });
  return (object) => tests.every((test) => test(object));
}
