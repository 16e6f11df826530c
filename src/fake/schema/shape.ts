import type { Loose } from "../values.ts";

/** What a value looks like, and how patches merge it. */
export interface Shape {
  /** `object`, `list`, `any`, or a scalar such as `string`. */
  type: string;
  /** An object's declared fields. */
  fields?: Map<string, Shape>;
  /** A list's items, or the values of an object's other keys. Without it those are dropped. */
  item?: Shape;
  /** Owned and replaced as a whole by server-side apply. */
  atomic?: boolean;
  /** The fields that identify a list's items for server-side apply. */
  keys?: string[];
  /** A list of distinct scalars, each of which has its own owner. */
  set?: boolean;
  /** The field by which a strategic patch merges a list: `""` for a list of scalars. */
  mergeKey?: string;
  /** An empty list or map, `false`, `0` or `""` counts as unset. */
  omitEmpty?: boolean;
  /** What the schema gives as its default. For a built-in type that is mostly Go's zero value. */
  default?: unknown;
  /** What the server gives it when it is unset, where that is not `default`. */
  fill?: unknown;
  /** Gives a decoded object the defaults that no table can state. */
  complete?: (object: Loose) => void;
  /** What a value that may be anything must look like, if it is an object. */
  ifObject?: Shape;
  /** The part of a CRD's schema that this came from. */
  schema?: Loose;
}

/** Any JSON. Its objects merge key by key, and its lists are atomic. */
export const ANYTHING: Shape = { type: "any" };
ANYTHING.item = ANYTHING;

/** The shape of what an object holds under `key`. */
export function fieldShape(shape: Shape, key: string): Shape {
  return shape.fields?.get(key) ?? shape.item ?? ANYTHING;
}
