// Applies the manifests of a set in an order that works.
import { KubeError } from "../../base/errors.ts";
import { inParallel } from "../../base/pool.ts";
import { backoff, sleep } from "../../base/time.ts";
import { WaitTimeoutError } from "../../wire/errors.ts";
import { isBehind, isWebhookDown } from "../admission.ts";
import { defines } from "../kinds.ts";
import { DEFAULT_TIMEOUT_MS, WIDTH } from "../limits.ts";
import { label, type Named, refOf } from "../manifest.ts";
import { roleOf } from "../roles.ts";
import { waitUntilServed } from "./crds.ts";
import { type Applied, applyOne, type Run } from "./one.ts";
import { isFoundation, stagesOf } from "./stages.ts";
import { unchecked } from "./unchecked.ts";

/** The longest pause before the objects that were put off are tried again. */
const MAX_PAUSE_MS = 2000;

/**
 * An object that has to wait for a part of its own set is put off, and the rest go on: they may be
 * the backend of the webhook that refused it, or what fills in its CRD's certificate.
 */
export class Applier {
  readonly results = new Map<Named, Applied>();
  readonly #run: Run;
  readonly #manifests: Named[];
  readonly #foundations: Named[];
  /** Each manifest that was put off, and why. */
  readonly #putOff = new Map<Named, KubeError>();
  /** Each CRD that is applied and not known to be served, and why if it was waited for. */
  readonly #unserved = new Map<Named, KubeError | undefined>();

  constructor(run: Run, manifests: Named[]) {
    this.#run = run;
    this.#manifests = manifests;
    this.#foundations = manifests.filter(isFoundation);
  }

  /** Why a manifest cannot be sent yet: its namespace or CRD is not there, if so. */
  #obstacleTo(manifest: Named): KubeError | undefined {
    if (isFoundation(manifest)) return undefined;
    for (const foundation of this.#foundations) {
      const isHome = foundation.kind === "Namespace" &&
        foundation.metadata.name === manifest.metadata.namespace;
      if (!isHome && !defines(foundation, manifest)) continue;
      const obstacle = this.#putOff.get(foundation) ?? this.#unserved.get(foundation);
      if (obstacle) return obstacle;
    }
  }

  /** Applies a manifest, or gives the reason to try it later. */
  async #send(manifest: Named): Promise<Applied | KubeError> {
    try {
      return this.#obstacleTo(manifest) ?? await applyOne(this.#run, manifest);
    } catch (error) {
      if (this.#run.options.dryRun) {
        const result = await unchecked(this.#run, manifest, error, [...this.results.values()]);
        if (result) return result;
      } else if (isWebhookDown(error) && this.#manifests.some((hook) => isBehind(hook, error))) {
        return error as KubeError;
      }
      throw error;
    }
  }

  async #apply(manifest: Named): Promise<void> {
    const { dryRun, onProgress } = this.#run.options;
    const result = await this.#send(manifest);
    if (result instanceof KubeError) {
      this.#putOff.set(manifest, result);
      return;
    }
    this.#putOff.delete(manifest);
    this.results.set(manifest, result);
    if (!dryRun && roleOf(manifest) === "crd") this.#unserved.set(manifest, undefined);
    const { stored, change, message } = result;
    onProgress?.({
      ...refOf(result.manifest),
      state: stored ? "applied" : "unchecked",
      ...change && { change },
      ...message && { message },
    });
  }

  async #applyInStages(manifests: Named[]): Promise<void> {
    const { concurrency = 1 } = this.#run.options;
    for (const chains of stagesOf(manifests, concurrency > 1)) {
      await inParallel(chains, Math.min(concurrency, chains.length), async (chain) => {
        for (const manifest of chain) await this.#apply(manifest);
      });
    }
  }

  /** Applies or puts off each of these manifests: namespaces and CRDs, and then the rest. */
  async pass(manifests: Named[]): Promise<void> {
    const { kube, options } = this.#run;
    await this.#applyInStages(manifests.filter(isFoundation));
    await inParallel(this.#unserved.keys(), WIDTH, async (crd) => {
      const obstacle = await waitUntilServed(kube, crd.metadata.name, options);
      if (obstacle) this.#unserved.set(crd, obstacle);
      else this.#unserved.delete(crd);
    });
    await this.#applyInStages(manifests.filter((manifest) => !isFoundation(manifest)));
  }

  /** Tries what was put off until all of it is applied, or the time is up. */
  async finish(): Promise<void> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS, signal } = this.#run.options;
    const deadline = performance.now() + timeoutMs;
    for (let round = 0; this.#putOff.size; round++) {
      const leftMs = deadline - performance.now();
      if (leftMs <= 0) {
        const [[first, cause], ...others] = this.#putOff;
        const what = label(refOf(first)) + (others.length ? ` (and ${others.length} more)` : "");
        const message = `Waited ${timeoutMs} ms to apply ${what}: ${cause.message}`;
        throw new WaitTimeoutError(message, { cause });
      }
      await sleep(Math.min(backoff(round, MAX_PAUSE_MS), leftMs), signal);
      await this.pass(this.#manifests.filter((manifest) => this.#putOff.has(manifest)));
    }
  }
}
