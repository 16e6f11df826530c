import { BOOLEAN, check, checkOptions, FUNCTION, NAME, POSITIVE, TEXT } from "../base/check.ts";
import { KubeError } from "../base/errors.ts";
import { stringifyJson } from "../base/json.ts";
import { backoff, sleep } from "../base/time.ts";
import { configOf } from "../client/client.ts";
import type { Client } from "../client/mod.ts";
import { resolveResource, UnknownResourceError } from "../discovery/mod.ts";
import { CustomResourceDefinition } from "../kinds/mod.ts";
import { hasCondition } from "../wire/conditions.ts";
import { hasCode, WaitTimeoutError } from "../wire/errors.ts";
import type { UnknownObject } from "../wire/types.ts";
import { checkManifests, type ManifestInput, type ManifestRef, type Named } from "./manifest.ts";
import { roleOf } from "./roles.ts";

/** What {@link applyAll} takes. */
export interface ApplyAllOptions {
  /** Owns the applied fields. A field that it applied before and now leaves out is removed. */
  fieldManager: string;
  /** Takes over fields that another manager owns, where it would be a conflict. */
  force?: boolean;
  /** For objects that name none; one that names another is refused. The default is the client's. */
  namespace?: string;
  /** Changes nothing. What needs a namespace or a CRD that does not exist yet is left out. */
  dryRun?: boolean;
  /** The limit on each wait for a namespace or a CRD. The default is five minutes. */
  timeoutMs?: number;
  /** Told of each object once it is applied. */
  onProgress?: (progress: ApplyProgress) => void;
  signal?: AbortSignal;
}

/** What became of one object. */
export interface ApplyProgress extends ManifestRef {
  /** `"unchecked"`: in a dry run, its namespace or CRD is in the set and does not exist yet. */
  state: "applied" | "unchecked";
}

const RULES = {
  fieldManager: TEXT,
  force: BOOLEAN,
  namespace: NAME,
  dryRun: BOOLEAN,
  timeoutMs: POSITIVE,
  onProgress: FUNCTION,
};

function isFoundation(manifest: Named): boolean {
  return ["namespace", "crd"].includes(roleOf(manifest));
}

/** Returns when the server serves each version of the CRD. */
async function waitUntilServed(
  kube: Client,
  applied: UnknownObject,
  { timeoutMs = 300_000, signal }: ApplyAllOptions,
): Promise<void> {
  const { name } = applied.metadata;
  const deadline = performance.now() + timeoutMs;
  const api = kube.api(CustomResourceDefinition);
  const { spec } = await api.waitUntil(name, (crd) => {
    if (hasCondition("Established")(crd)) return true;
    const clash = crd.status?.conditions
      ?.find(({ type, status }) => type === "NamesAccepted" && status === "False");
    if (clash) throw new KubeError(`The CRD "${name}" cannot be served: ${clash.message}`);
    return false;
  }, { timeoutMs, signal });
  // Discovery follows a moment later, also for a version that was added to an established CRD.
  for (const version of spec.versions.filter(({ served }) => served)) {
    const wanted = { apiVersion: `${spec.group}/${version.name}`, kind: spec.names.kind };
    for (let round = 0;; round++) {
      try {
        await resolveResource(kube, wanted, { signal });
        break;
      } catch (cause) {
        if (!(cause instanceof UnknownResourceError)) throw cause;
        if (performance.now() > deadline) {
          throw new WaitTimeoutError(`Waited ${timeoutMs} ms for the CRD "${name}"`, { cause });
        }
      }
      await sleep(backoff(round, 1000), signal);
    }
  }
}

async function applyOne(
  kube: Client,
  manifest: Named,
  { fieldManager, force, dryRun, timeoutMs, signal }: ApplyAllOptions,
  refresh: boolean,
): Promise<UnknownObject> {
  const { apiVersion, kind, metadata } = manifest;
  const resource = await resolveResource(kube, { apiVersion, kind }, { refresh, signal });
  const namespace = resource.namespaced ? metadata.namespace : undefined;
  const object = { ...manifest, metadata: { ...metadata, namespace } } as UnknownObject;
  const api = kube.api(resource);
  for (;;) {
    const applied = await api.apply(object, { fieldManager, force, dryRun, signal });
    if (dryRun || !isFoundation(manifest) || !applied.metadata.deletionTimestamp) return applied;
    // It takes the apply, and then refuses everything that would go into it.
    await api.waitUntilGone(applied, { timeoutMs, signal });
  }
}

/** Whether a dry run failed only because the namespaces and CRDs before it were not stored. */
function lacksFoundation(error: unknown, manifest: Named, foundations: UnknownObject[]): boolean {
  const { apiVersion, kind, metadata } = manifest;
  return foundations.some((object) => {
    if (object.kind === "Namespace") {
      return object.metadata.name === metadata.namespace && hasCode(error, 404) &&
        error.status.details?.kind === "namespaces";
    }
    const { group, names, versions } = object.spec as CustomResourceDefinition["spec"];
    return error instanceof UnknownResourceError && names.kind === kind &&
      versions?.some(({ name, served }) => served && `${group}/${name}` === apiVersion);
  });
}

/**
 * Applies objects on the server side, and gives the stored ones in the order of `objects`.
 *
 * Namespaces and CRDs go first, and are waited for; the rest follow in their own order. It stops at
 * the first failure and throws it. What was applied stays, and it is safe to run again.
 */
export async function applyAll(
  kube: Client,
  objects: Iterable<ManifestInput>,
  options: ApplyAllOptions,
): Promise<UnknownObject[]> {
  const config = configOf(kube);
  checkOptions("applyAll", options ?? {}, RULES);
  check("applyAll: fieldManager", options?.fieldManager, TEXT);
  const manifests = checkManifests("applyAll", objects, options, config.namespace);
  manifests.forEach(stringifyJson);
  const { dryRun, onProgress, signal } = options;
  signal?.throwIfAborted();

  const stored = new Map<Named, UnknownObject>();
  async function apply(manifest: Named, foundations: UnknownObject[]): Promise<void> {
    try {
      // Since discovery was cached, a CRD may have been removed or replaced.
      stored.set(manifest, await applyOne(kube, manifest, options, manifest === ordered[0]));
    } catch (error) {
      if (!dryRun || !lacksFoundation(error, manifest, foundations)) throw error;
    }
    const { apiVersion, kind, metadata: { namespace, name } } = stored.get(manifest) ?? manifest;
    const state = stored.has(manifest) ? "applied" : "unchecked";
    onProgress?.({ apiVersion, kind, ...namespace && { namespace }, name, state });
  }

  const first = manifests.filter(isFoundation);
  const ordered = [...first, ...manifests.filter((manifest) => !isFoundation(manifest))];
  for (const manifest of first) await apply(manifest, []);
  const foundations = [...stored.values()];
  for (const object of foundations) {
    if (!dryRun && roleOf(object) === "crd") await waitUntilServed(kube, object, options);
  }
  for (const manifest of ordered.slice(first.length)) await apply(manifest, foundations);
  return manifests.flatMap((manifest) => stored.get(manifest) ?? []);
}
