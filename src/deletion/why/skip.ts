// The commands that take a finalizer off by hand.
import type { Namespace } from "../../kinds/mod.ts";
import { type Entry, kubectl } from "../entry.ts";
import type { Blocker } from "../types.ts";

/** Removes one finalizer, and fails if another has taken its place in the list since. */
export function removal(entry: Entry, index: number): string[] {
  const path = `/metadata/finalizers/${index}`;
  const patch = [{ op: "test", path, value: entry.finalizers[index] }, { op: "remove", path }];
  return kubectl("patch", entry, "--type=json", "-p", JSON.stringify(patch));
}

/** Where a Namespace's `spec.finalizers` are written. No patch can change them. */
export function finalizePath({ name }: Entry): string {
  return `/api/v1/namespaces/${name}/finalize`;
}

/** Leaves only these finalizers in a Namespace's `spec`. The uid keeps it from hitting a successor. */
export function finalization(
  entry: Entry,
  { metadata: { name, uid, labels, finalizers, ownerReferences } }: Namespace,
  left: string[],
): Pick<Blocker, "command" | "stdin"> {
  const metadata = { name, uid, labels, finalizers, ownerReferences };
  const body = { apiVersion: "v1", kind: "Namespace", metadata, spec: { finalizers: left } };
  return {
    command: ["kubectl", "replace", "--raw", finalizePath(entry), "-f", "-"],
    stdin: JSON.stringify(body),
  };
}
