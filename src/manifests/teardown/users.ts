// Many finalizers hold an object for as long as another uses it. Then the user has to go first.
import { isRecord } from "../../base/json.ts";
import type { ManifestRef } from "../manifest.ts";
import type { Removal } from "./removal.ts";

/** A name in an object, and the kind or the field that says what it is the name of. */
interface Reference {
  of: string;
  name: string;
}

/** Finds `claimName: x`, `secretRef: { name: x }` and `{ kind: "VolumeSnapshot", name: x }`. */
function* referencesIn(value: unknown, field = ""): Generator<Reference> {
  const of = field.replace(/(Name|(Key)?Refs?|s)$/, "");
  if (typeof value === "string" && /.Name$/.test(field)) yield { of, name: value };
  if (Array.isArray(value)) { for (const item of value) yield* referencesIn(item, field); }
  if (!isRecord(value)) return;
  const { kind, name } = value;
  if (typeof name === "string") yield { of: typeof kind === "string" ? kind : of, name };
  for (const [key, item] of Object.entries(value)) yield* referencesIn(item, key);
}

function pointsAt({ of, name }: Reference, target: ManifestRef): boolean {
  const [said, kind] = [of.toLowerCase(), target.kind.toLowerCase()];
  return name === target.name && (kind.endsWith(said) || said.endsWith(kind));
}

/** The service accounts that the set gives rights to. A workload that has one may be an operator. */
function empoweredAccounts(removals: Removal[]): unknown[] {
  return removals.filter(({ role }) => role === "access").flatMap(({ object: { subjects } }) =>
    Array.isArray(subjects) ? subjects.map((subject) => subject?.name) : []
  );
}

/** The workloads and other plain objects of the set that refer to one of `held`. */
export function usersOf(held: Removal[], removals: Removal[]): Set<Removal> {
  const accounts = empoweredAccounts(removals);
  return new Set(removals.filter(({ role, ref, object: { spec } }) => {
    if (role !== "workload" && role !== "other") return false;
    const references = [...referencesIn(spec, "spec")];
    const account = references.find(({ of }) => of === "serviceAccount")?.name ?? "default";
    if (role === "workload" && accounts.includes(account)) return false;
    return held.some(({ ref: target }) =>
      (!target.namespace || target.namespace === ref.namespace) &&
      references.some((reference) => pointsAt(reference, target))
    );
  }));
}
