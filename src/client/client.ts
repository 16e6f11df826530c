import { check, NAME, refuse } from "../base/check.ts";
import { isRecord } from "../base/json.ts";
import type { Scope } from "../wire/paths.ts";
import { RESOURCE, type Resource } from "../wire/resource.ts";
import type { KubeObject, NamespaceName, Target } from "../wire/types.ts";
import type { Api } from "./api.ts";
import { type ClientOptions, type Config, configure, type Hooks } from "./config.ts";
import { create } from "./create.ts";
import { deleteObject } from "./delete.ts";
import { deleteCollection } from "./delete_collection.ts";
import { iterate, type IterateOptions, list, type ListOptions } from "./list.ts";
import { patch, type PatchOptions } from "./patch.ts";
import { find, get, type GetOptions } from "./read.ts";
import { requesterOf, type RequestOptions } from "./request.ts";
import type { Handle } from "./send.ts";
import { waitUntil, waitUntilGone } from "./wait.ts";
import { watch, type WatchOptions } from "./watch.ts";
import { apply, replace } from "./write.ts";

/** A connection to one cluster. It holds no open resource, so there is nothing to close. */
export interface Client {
  /** The server's URL, with no final slash. */
  readonly server: string;
  /** The namespace of `kube.api(resource)`. */
  readonly namespace: string;
  /** The limit on each attempt. A client written by hand may leave it out. */
  readonly timeoutMs?: number;
  /** How often a failed request is repeated. A client written by hand may leave it out. */
  readonly retries?: number;
  /** The largest answer that is read. A client written by hand may leave it out. */
  readonly maxResponseBytes?: number;

  // The overloads all have the same type parameters, or a wrapper's `api` would get no types.
  /**
   * A handle on a resource: in the client's namespace, or of the cluster.
   *
   * @example
   * ```ts
   * import { Pod } from "@kubefetch/client/kinds";
   * import { connect } from "@kubefetch/client/kubeconfig";
   *
   * const kube = await connect();
   * const here = kube.api(Pod);
   * const everywhere = kube.api(Pod, { allNamespaces: true });
   * ```
   */
  api<T extends KubeObject, _Name extends string | undefined = NamespaceName>(
    resource: Resource<T>,
  ): Api<T>;
  /** A handle on a resource in the namespace of another object: `pod.metadata.namespace`. */
  api<T extends KubeObject, Name extends string | undefined = NamespaceName>(
    resource: Resource<T>,
    namespace: Name & NamespaceOfObject<Name>,
  ): Api<T>;
  /** A handle on a resource in one namespace, or across all of them. */
  api<T extends KubeObject, _Name extends string | undefined = NamespaceName>(
    resource: Resource<T>,
    where: string | { allNamespaces: true },
  ): Api<T>;

  /**
   * Sends a request to any other path, with the same credentials and errors.
   *
   * @example
   * ```ts
   * import { connect } from "@kubefetch/client/kubeconfig";
   *
   * const response = await (await connect()).request("/version");
   * console.log((await response.json()).gitVersion);
   * ```
   */
  request(path: string, init?: RequestOptions): Promise<Response>;
}

/** Lets `metadata.namespace` through, and no other value that may be `undefined`. */
export type NamespaceOfObject<Name> = [Name] extends [undefined] ? never
  : "~namespace" extends keyof NonNullable<Name> ? unknown
  : never;

/** Refuses what lacks a client's public members. */
export function checkClient(kube: unknown): void {
  const { api, request } = (kube ?? {}) as Client;
  if (typeof api !== "function" || typeof request !== "function") {
    refuse("Expected a client, such as one from createClient() or connect()");
  }
}

function scopeOf<T extends KubeObject>(
  config: Config,
  resource: Resource<T>,
  rest: unknown[],
): Scope<T> {
  check("The resource", resource, RESOURCE);
  const [where] = rest;
  if (!rest.length) {
    return { resource, namespace: resource.namespaced ? config.namespace : undefined };
  }
  if (isRecord(where) && where.allNamespaces === true && Object.keys(where).length === 1) {
    return { resource };
  }
  check("The namespace", where, NAME);
  if (!resource.namespaced) refuse(`${resource.kind} is cluster-scoped: it has no namespace`);
  return { resource, namespace: where as string, pinned: true };
}

function apiOf<T extends KubeObject>(handle: Handle<T>): Api<T> {
  return {
    resource: handle.scope.resource,
    namespace: handle.scope.namespace,
    get: <R>(target: Target, options?: GetOptions) => get<R>(handle, target, options),
    find: <R>(target: Target, options?: GetOptions) => find<R>(handle, target, options),
    list: <R extends KubeObject>(options?: ListOptions) => list<R>(handle, options),
    iterate: <R extends KubeObject>(options?: IterateOptions) => iterate<R>(handle, options),
    watch: <R>(options?: WatchOptions) => watch<R>(handle, options),
    create: (object, options) => create(handle, object, options),
    replace: (object, options) => replace(handle, object, options),
    patch: <R>(target: Target, changes: unknown, options?: PatchOptions) =>
      patch<R>(handle, target, changes, options),
    apply: (object, options) => apply(handle, object, options),
    delete: (target, options) => deleteObject(handle, target, options),
    deleteCollection: (options) => deleteCollection(handle, options),
    waitUntil: (target, test, options) => waitUntil(handle, target, test, options),
    waitUntilGone: (target, options) => waitUntilGone(handle, target, options),
  };
}

/** As {@link createClient}, with what only `connect()` supplies. */
export function createClientWith(options: ClientOptions, hooks?: Hooks): Client {
  const config = configure(options, hooks);
  const { server, namespace, timeoutMs, retries, maxResponseBytes } = config;
  return {
    server,
    namespace,
    timeoutMs,
    retries,
    maxResponseBytes,
    api: <T extends KubeObject>(resource: Resource<T>, ...rest: unknown[]) =>
      apiOf({ config, scope: scopeOf(config, resource, rest) }),
    ...requesterOf(config),
  };
}

/**
 * Makes a client. It sends nothing yet, and reads nothing from the environment.
 *
 * @example
 * ```ts
 * import { createClient } from "@kubefetch/client";
 * import { ConfigMap } from "@kubefetch/client/kinds";
 *
 * const kube = createClient({ server: "https://cluster.example.com", token: "my-token" });
 * const { state } = await kube.api(ConfigMap, "default").delete("settings");
 * ```
 */
export function createClient(options: ClientOptions): Client {
  return createClientWith(options);
}
