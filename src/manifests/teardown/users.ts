// Many finalizers hold an object for as long as another uses it. Then the user has to go first.
import { isRecord } from "../../base/json.ts";
import type { Placed } from "../manifest.ts";
import type { Removal } from "./removal.ts";

/** Such as `claimName: x`. */
const NAMING_FIELD = /.Name$/;
/** Such as `secretRef: { name: x }`. */
const REFERENCE_FIELD = /(Refs?|Source|^configMap|^secret|Secrets)$/;

/** The names of other objects that a value refers to, going by Kubernetes' field names. */
function* namesIn(value: unknown, field = ""): Generator<string> {
  if (typeof value === "string" && NAMING_FIELD.test(field)) yield value;
  if (Array.isArray(value)) { for (const item of value) yield* namesIn(item, field); }
  if (!isRecord(value)) return;
  if (typeof value.name === "string" && REFERENCE_FIELD.test(field)) yield value.name;
  for (const [key, item] of Object.entries(value)) yield* namesIn(item, key);
}

function namesUsedBy(
  { apiVersion: _version, kind: _kind, metadata: _meta, status: _status, ...rest }: Placed,
): Set<string> {
  return new Set(namesIn(rest));
}

/** The service accounts that the set gives rights to. A workload that has one may be an operator. */
function empoweredAccounts(removals: Removal[]): string[] {
  return removals.filter(({ role }) => role === "access").flatMap(({ object: { subjects } }) =>
    Array.isArray(subjects) ? subjects.map((subject) => subject?.name) : []
  );
}

/** The workloads and other plain objects of the set that refer to one of `held`. */
export function usersOf(held: Removal[], removals: Removal[]): Set<Removal> {
  const accounts = empoweredAccounts(removals);
  return new Set(removals.filter(({ role, ref, object }) => {
    if (!held.length || (role !== "workload" && role !== "other")) return false;
    const names = namesUsedBy(object);
    // A pod that names no service account has the default one.
    const mayBeOperator = accounts.some((name) => names.has(name) || name === "default");
    if (role === "workload" && mayBeOperator) return false;
    return held.some(({ ref: { name, namespace } }) =>
      names.has(name) && (!namespace || namespace === ref.namespace)
    );
  }));
}
