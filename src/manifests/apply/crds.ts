// Waits for a CRD that has been applied.
import { KubeError } from "../../base/errors.ts";
import { backoff, sleep } from "../../base/time.ts";
import type { Client } from "../../client/mod.ts";
import { resolveResource, UnknownResourceError } from "../../discovery/mod.ts";
import { CustomResourceDefinition } from "../../kinds/mod.ts";
import { hasCondition } from "../../wire/conditions.ts";
import { WaitTimeoutError } from "../../wire/errors.ts";
import { DEFAULT_TIMEOUT_MS } from "../limits.ts";
import { awaitsCaBundle, crdFailure } from "../ready/built_in.ts";
import type { ApplyAllOptions } from "./options.ts";

/**
 * Returns when the server serves each version of the CRD. If that has to wait for something else,
 * such as a controller that fills in its certificate, it gives the reason instead.
 */
export async function waitUntilServed(
  kube: Client,
  name: string,
  { timeoutMs = DEFAULT_TIMEOUT_MS, signal }: ApplyAllOptions,
): Promise<KubeError | undefined> {
  const deadline = performance.now() + timeoutMs;
  const isEstablished = hasCondition("Established");
  const crd = await kube.api(CustomResourceDefinition).waitUntil(
    name,
    (crd) => isEstablished(crd) || crdFailure(crd) || awaitsCaBundle(crd),
    { timeoutMs, signal },
  );
  if (!isEstablished(crd)) {
    const failure = crdFailure(crd);
    if (failure) throw new KubeError(`The CRD "${name}" cannot be served: ${failure}`);
    return new KubeError(`The CRD "${name}" is not served yet: ${awaitsCaBundle(crd)}`);
  }
  // Discovery follows a moment later, also for a version that was added to an established CRD.
  const { group, names, versions } = crd.spec;
  for (const version of versions.filter(({ served }) => served)) {
    const wanted = { apiVersion: `${group}/${version.name}`, kind: names.kind };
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
