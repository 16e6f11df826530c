import type { StatusCause } from "../../../wire/types.ts";
import {
  duplicateField,
  forbiddenField,
  invalidField,
  quote,
  requiredField,
  unsupportedField,
} from "../../refusals.ts";
import { equal, type Loose, own } from "../../values.ts";

/** Says what is wrong with a text, if anything. */
export type TextRule = (text: string) => string | false | undefined;

/** One kind's checks. Each reports to the fields that it is given. */
export interface Checks {
  /** What holds for the object whenever it is written, its status apart. */
  object?(object: Field): void;
  /** What holds only for a new one. */
  create?(object: Field): void;
  /** What an update may not do. */
  change?(object: Field, old: Loose): void;
  /** What holds for a write to the status. */
  status?(status: Field, old: Loose): void;
}

/** A place in a decoded object, which collects what is wrong there. Only `required` minds it unset. */
export class Field {
  readonly value: Loose[string];
  readonly path: string;
  readonly causes: StatusCause[];

  constructor(value: unknown, path = "", causes: StatusCause[] = []) {
    this.value = value ?? undefined;
    this.path = path;
    this.causes = causes;
  }

  /** Go cannot tell an empty string or list from a missing one. */
  get isSet(): boolean {
    const { value } = this;
    return value !== undefined && value !== "" && !(Array.isArray(value) && !value.length);
  }

  /** The field at a path such as `spec.replicas`. */
  at(path: string): Field {
    const value = path.split(".").reduce(own, this.value);
    return new Field(value, this.path ? `${this.path}.${path}` : path, this.causes);
  }

  /** A map's entry or a list's item. */
  entry(key: string | number): Field {
    return new Field(own(this.value, String(key)), `${this.path}[${key}]`, this.causes);
  }

  /** Another value at this path, since the server often blames a field's parent or neighbour. */
  holding(value: unknown): Field {
    return new Field(value, this.path, this.causes);
  }

  items(): Field[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.entry(index)) : [];
  }

  keys(): string[] {
    return Object.keys(this.value ?? {});
  }

  /** Runs the checks of an optional part. */
  ifSet(check: (field: Field) => void): void {
    if (this.isSet) check(this);
  }

  required(why?: string): this {
    if (!this.isSet) this.missing(why);
    return this;
  }

  missing(why?: string): void {
    this.causes.push(requiredField(this.path, why));
  }

  invalid(why: string): void {
    this.causes.push(invalidField(this.path, this.value ?? null, why));
  }

  forbidden(why: string): void {
    if (this.isSet) this.causes.push(forbiddenField(this.path, why));
  }

  notFound(): void {
    const message = `Not found: ${quote(this.value)}`;
    this.causes.push({ reason: "FieldValueNotFound", message, field: this.path });
  }

  oneOf(...known: unknown[]): void {
    if (this.value === undefined || known.includes(this.value)) return;
    this.causes.push(unsupportedField(this.path, this.value, known));
  }

  /** Like `oneOf`, for a field that has no default. */
  mustBe(...known: unknown[]): void {
    this.required().ifSet(() => this.oneOf(...known));
  }

  follows(rule: TextRule): this {
    const fault = this.isSet && rule(this.value);
    if (fault) this.invalid(fault);
    return this;
  }

  atLeast(least: number): void {
    if (this.value < least) this.invalid(`must be greater than or equal to ${least}`);
  }

  between(least: number, most: number): void {
    if (this.value < least || this.value > most) {
      this.invalid(`must be between ${least} and ${most}, inclusive`);
    }
  }

  /** Refuses a value that is in `seen`, and adds it. */
  unique(seen: Set<unknown>, id: unknown = this.value): void {
    if (this.isSet && seen.has(id)) this.causes.push(duplicateField(this.path, this.value));
    seen.add(id);
  }

  unchanged(old: unknown, why = "field is immutable"): void {
    if (!equal(this.value, old ?? undefined)) this.invalid(why);
  }

  /** Exactly one of these fields must be set. It gives the first that is. */
  exactlyOne(keys: string[], what: string): Field | undefined {
    const [first, ...others] = keys.map((key) => this.at(key)).filter((it) => it.isSet);
    if (!first) this.missing(`must specify a ${what}`);
    for (const other of others) other.forbidden(`may not specify more than 1 ${what}`);
    return first;
  }
}

/** A copy of an object without these fields. */
export function without(object: Loose, ...keys: string[]): Loose {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}
