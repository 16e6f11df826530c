import { equal } from "@std/assert";

/** What must be the same on both sides. Uids, versions and times cannot be. */
export function essence(body, whole) {
  if (typeof body === "string") return body;
  if (body.items) {
    const { continue: token, remainingItemCount: left } = body.metadata;
    return {
      kind: body.kind,
      more: !!token,
      left,
      items: body.items.map((it) => essence(it, whole)),
    };
  }
  if (body.kind === "Status" && body.apiVersion === "v1") {
    const { uid, causes, ...details } = body.details ?? {};
    // The fake validates little of a spec, so the real server may give more causes there.
    const shared = causes?.filter(({ field }) => !field?.startsWith("spec"));
    const kinds = [...new Set(shared?.map(({ reason, field }) => `${reason} ${field}`))].sort();
    return { kind: "Status", reason: body.reason, code: body.code, details, uid: !!uid, kinds };
  }
  if (!body.metadata) return body;
  if (!body.metadata.name) return { kind: body.kind, blank: true };
  // The real server puts a Namespace's finalizers through a Go map, which shuffles them.
  if (body.kind === "Namespace") body.metadata.finalizers?.sort();
  const { finalizers, deletionTimestamp, deletionGracePeriodSeconds, generation } = body.metadata;
  const deleted = !!deletionTimestamp;
  if (!whole) {
    return { kind: body.kind, finalizers, deleted, deletionGracePeriodSeconds, generation };
  }
  const text = JSON.stringify(body, (key, value) => {
    if (key === "resourceVersion") return !!value;
    if (key !== "managedFields") return value;
    const rank = ({ manager, operation, subresource }) => `${manager} ${operation} ${subresource}`;
    return value.toSorted((a, b) => rank(a) < rank(b) ? -1 : 1);
  });
  return JSON.parse(
    text.replace(/\w{8}(-\w{4}){3}-\w{12}/g, "UID").replace(/[\d-]{10}T[\d:]{8}Z/g, "TIME"),
  );
}

/** Yields a line for each place where the two differ. */
export function* differences(real, fake, path = "") {
  if (equal(real, fake)) return;
  if (typeof real !== "object" || typeof fake !== "object" || !real || !fake) {
    return yield `${path}: real ${JSON.stringify(real)}, fake ${JSON.stringify(fake)}`;
  }
  for (const key of new Set([...Object.keys(real), ...Object.keys(fake)])) {
    yield* differences(real[key], fake[key], `${path}.${key}`);
  }
}
