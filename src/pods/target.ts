import { check, NAME } from "../base/check.ts";
import { configOf } from "../client/client.ts";
import type { Config } from "../client/config.ts";
import type { Client } from "../client/mod.ts";
import { Pod } from "../kinds/mod.ts";
import { addressOf, type ObjectAddress } from "../wire/paths.ts";
import type { DraftMeta, Target } from "../wire/types.ts";

/** What every call on a running pod takes. */
export interface PodOptions {
  /** The pod's namespace. The default is the object's own, or else the client's. */
  namespace?: string;
  /** Ends the call, and whatever it opened, with the signal's reason. */
  signal?: AbortSignal;
}

/** What a call on one container takes. */
export interface ContainerOptions extends PodOptions {
  /**
   * A pod with several containers needs it, unless it is given as an object that has the
   * annotation `kubectl.kubernetes.io/default-container`.
   */
  container?: string;
}

/** The client's settings, and the address of a pod or its subresource. */
export function podAddress(
  kube: Client,
  pod: Target,
  subresource: string | undefined,
  options: PodOptions,
): { config: Config; address: ObjectAddress } {
  const config = configOf(kube);
  // An unset variable must not pick the pod of another namespace.
  const pinned = "namespace" in options;
  if (pinned) check("The namespace", options.namespace, NAME);
  const scope = { resource: Pod, namespace: options.namespace ?? config.namespace, pinned };
  return { config, address: { ...addressOf(scope, pod), subresource } };
}

/** The container that a call is for. Where none is named, the server decides. */
export function containerOf(pod: Target, { container }: ContainerOptions): string | undefined {
  const metadata = typeof pod === "string" ? undefined : pod.metadata as DraftMeta;
  return container ?? metadata?.annotations?.["kubectl.kubernetes.io/default-container"];
}
