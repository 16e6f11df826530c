import { checkOptions, FUNCTION, NAME } from "../base/check.ts";
import { KubeError } from "../base/errors.ts";
import { inParallel } from "../base/pool.ts";
import { configOf } from "../client/client.ts";
import type { Client } from "../client/mod.ts";
import { type DiscoveredResource, listResources } from "../discovery/mod.ts";
import { DELETE_RULES, type PropagationPolicy } from "../wire/delete_options.ts";
import { hasCode } from "../wire/errors.ts";
import { checkManifests, label, type ManifestInput } from "./manifest.ts";
import {
  type DeleteProgress,
  fail,
  type Removal,
  remove,
  report,
  type Run,
  survivable,
  waitForRemovals,
  WIDTH,
} from "./removal.ts";
import { needsOperator, straysOf, survey } from "./survey.ts";

/** What {@link deleteAll} takes. */
export interface DeleteAllOptions {
  /**
   * Returns only when everything is gone. What needs its operator to go is waited for in any case.
   * `timeoutMs` is the limit on each wait, five minutes by default.
   */
  wait?: boolean | { timeoutMs?: number };
  /** For objects that name none; one that names another is refused. The default is the client's. */
  namespace?: string;
  /** As with kubectl, the default is `"Background"` for every kind, a Job too. */
  propagationPolicy?: PropagationPolicy;
  /** How long a pod has to stop. */
  gracePeriodSeconds?: number;
  /** Deletes nothing and does not wait. The states say what each delete would answer. */
  dryRun?: boolean;
  /** Told of each change in an object's state. */
  onProgress?: (progress: DeleteProgress) => void;
  signal?: AbortSignal;
}

/** An operator may answer a delete with new objects. One that never stops is reported. */
const MAX_SWEEPS = 5;

const hasFailed = ({ outcome }: Removal): boolean => outcome?.state === "failed";

/** A claim stays for as long as a pod uses it, so it cannot go before the workloads. */
function goesEarly({ role, ref, live }: Removal): boolean {
  return needsOperator(live) && role !== "crd" && role !== "namespace" &&
    !ref.kind.startsWith("PersistentVolume");
}

/** The objects of one `deleteAll`, and the order in which they go. */
class Teardown {
  readonly #run: Run;
  readonly removals: Removal[];

  constructor(run: Run, removals: Removal[]) {
    this.#run = run;
    this.removals = removals;
  }

  #pending(test: (removal: Removal) => unknown): Removal[] {
    // Backwards, since a file lists an object after what it depends on.
    return this.removals.filter((removal) => !removal.outcome && test(removal)).reverse();
  }

  /** Deletes the objects that pass the test, and gives them. */
  async remove(test: (removal: Removal) => unknown): Promise<Removal[]> {
    const batch = this.#pending(test);
    await inParallel(batch, WIDTH, (removal) => remove(this.#run, removal));
    return batch;
  }

  /** Deletes the objects that pass the test, and waits until they are gone. */
  async clear(test: (removal: Removal) => unknown): Promise<void> {
    await waitForRemovals(this.#run, await this.remove(test));
  }

  /** Leaves the objects that pass the test alone, if there is a `holder` that may need them. */
  keep(holder: Removal | undefined, test: (removal: Removal) => unknown = () => true): void {
    if (!holder) return;
    const message = `${label(holder.ref)} is still there, and may need it`;
    for (const removal of this.#pending(test)) report(this.#run, removal, "skipped", { message });
  }

  /** Clears the custom objects, with those that a CRD or a namespace would take along later. */
  async clearCustom(kube: Client, served: DiscoveredResource[]): Promise<void> {
    const run = this.#run;
    const hasOperator = this.#pending(({ role }) => role === "workload" || role === "access")[0];
    const isContainer = ({ role }: Removal): unknown =>
      role === "crd" || role === "namespace" && hasOperator;
    const known = new Set(this.removals.map(({ address }) => address?.uid));
    const isHolder = (removal: Removal): boolean =>
      hasFailed(removal) && (removal.role === "custom" || !!isContainer(removal));
    for (let sweep = 0; sweep <= MAX_SWEEPS; sweep++) {
      for (const container of this.#pending(isContainer)) {
        const found = await straysOf(kube, run, container, served, known)
          .catch((error) => survivable(run, error));
        if (found instanceof KubeError) {
          // A 404 says that the CRD has gone meanwhile.
          if (!hasCode(found, 404)) fail(run, container, found);
          continue;
        }
        const strays = found.filter(({ live }) => !sweep || needsOperator(live));
        if (strays.length && sweep === MAX_SWEEPS) {
          const message = `${label(strays[0].ref)} has a finalizer, and keeps being created again`;
          fail(run, container, new KubeError(message));
          continue;
        }
        for (const stray of strays) {
          known.add(stray.address!.uid);
          this.removals.push(stray);
        }
      }
      if (!this.#pending(({ role }) => role === "custom").length) break;
      await this.clear(({ role }) => role === "custom");
      if (run.options.dryRun || this.removals.some(isHolder)) break;
    }
    // Nothing says which workload is its operator, or which Secret its cleanup reads.
    this.keep(this.removals.find(isHolder));
  }

  /** Clears built-in objects that have an operator's finalizer, while that operator still runs. */
  async clearFinalized(): Promise<void> {
    await this.clear(goesEarly);
    const homes = new Set(
      this.#pending(({ role }) => role === "workload").map((r) => r.ref.namespace),
    );
    this.keep(
      this.removals.find((removal) => goesEarly(removal) && hasFailed(removal)),
      ({ role, ref }) =>
        role !== "other" || (ref.namespace ? homes.has(ref.namespace) : homes.size),
    );
  }

  /** Deletes the namespaces, but for those that would take along an object which has to stay. */
  async removeNamespaces(): Promise<void> {
    const stays = (removal: Removal): boolean =>
      hasFailed(removal) || removal.outcome?.state === "skipped";
    for (const namespace of this.#pending(({ role }) => role === "namespace")) {
      const holder = this.removals.find((r) => r.ref.namespace === namespace.ref.name && stays(r));
      this.keep(holder, (removal) => removal === namespace);
    }
    await this.remove(({ role }) => role === "namespace");
  }
}

/**
 * Deletes a set of objects in an order that leaves none stuck: custom objects first, and until they
 * are gone; then webhooks, workloads and the rest; CRDs and namespaces last.
 *
 * It does not throw for an object's failure. It carries on, leaves alone what that object may still
 * need, and gives each object's outcome in the order of `objects`. After those come the custom
 * objects that went with a CRD or a namespace of the set. It is safe to run again.
 */
export async function deleteAll(
  kube: Client,
  objects: Iterable<ManifestInput>,
  options: DeleteAllOptions = {},
): Promise<DeleteProgress[]> {
  const config = configOf(kube);
  checkOptions("deleteAll", options, { ...DELETE_RULES, namespace: NAME, onProgress: FUNCTION });
  const manifests = checkManifests("deleteAll", objects, options, config.namespace);
  const { propagationPolicy = "Background", gracePeriodSeconds, dryRun, signal, wait } = options;
  signal?.throwIfAborted();
  if (!manifests.length) return [];
  const run: Run = {
    config,
    options: { propagationPolicy, gracePeriodSeconds, dryRun, signal },
    timeoutMs: typeof wait === "object" && wait.timeoutMs || 300_000,
    onProgress: options.onProgress,
  };

  const served = await listResources(kube, { signal });
  const teardown = new Teardown(run, await survey(kube, run, manifests, served));
  const { removals } = teardown;
  await teardown.clearCustom(kube, served);
  await teardown.clearFinalized();
  // A webhook or an APIService that outlives its backend blocks deletes, a namespace's above all.
  await teardown.clear(({ role }) => role === "hook");
  teardown.keep(removals.find((r) => r.role === "hook" && r.address && hasFailed(r)));
  await teardown.remove(({ role }) => role === "workload");
  await teardown.remove(({ role }) => role === "other");
  await teardown.remove(({ role }) => role === "access");
  await teardown.remove(({ role }) => role === "crd");
  await teardown.removeNamespaces();
  if (wait) await waitForRemovals(run, removals);
  return removals.map(({ outcome }) => outcome!);
}
