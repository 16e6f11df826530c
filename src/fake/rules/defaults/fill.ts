import type { Loose } from "../../values.ts";

/** By the name of a type. Each changes the freshly decoded value that it is given. */
export type Defaults = Record<string, (value: Loose) => void>;

/** Sets those of the fields that are unset. */
export function fill(object: Loose, defaults: Loose): void {
  for (const key in defaults) if (defaults[key] !== undefined) object[key] ??= defaults[key];
}

/** Keeps an old field and the list that replaced it in step. The old one wins. */
export function alignFirst(object: Loose, single: string, list: string, key?: string): void {
  const first = key ? object[list]?.[0][key] : object[list]?.[0];
  fill(object, { [single]: first });
  const value = object[single];
  if (value && value !== first) object[list] = [key ? { [key]: value } : value];
}
