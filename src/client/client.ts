import { check, NAME, refuse } from "../base/check.ts";
import { isRecord } from "../base/json.ts";
import type { Scope } from "../wire/paths.ts";
import { RESOURCE, type Resource } from "../wire/resource.ts";
import type { KubeObject } from "../wire/types.ts";
import type { Api } from "./api.ts";
import { type ClientOptions, type Config, configure } from "./config.ts";
import { deleteObject } from "./delete.ts";
import { deleteCollection } from "./delete_collection.ts";
import { iterate, list } from "./list.ts";
import { patch } from "./patch.ts";
import { find, get } from "./read.ts";
import { request, type RequestOptions } from "./request.ts";
import type { Handle } from "./send.ts";
import { waitUntil, waitUntilGone } from "./wait.ts";
import { watch } from "./watch.ts";
import { apply, create, replace } from "./write.ts";

/** A connection to one cluster. It holds no open resource, so there is nothing to close. */
export interface Client {
  /** The server's URL, with no final slash. */
  readonly server: string;
  /** The namespace of `kube.api(resource)`. */
  readonly namespace: string;

  /** A handle on a resource: in the client's namespace, or of the cluster. */
  api<T extends KubeObject>(resource: Resource<T>): Api<T>;
  /** A handle on a resource in one namespace, or across all of them. */
  api<T extends KubeObject>(resource: Resource<T>, where: string | { allNamespaces: true }): Api<T>;

  /** Sends a request to any other path, with the same credentials and errors. */
  request(path: string, init?: RequestOptions): Promise<Response>;
}

/** Where the other entries find a client's settings, from either the ESM or the CommonJS copy. */
const CONFIG = Symbol.for("kubefetch.config");

/** The settings behind a client or one of its handles. */
export function configOf(owner: Client | Api<never> | object): Config {
  const read = (owner as Record<symbol, (() => Config) | undefined> | undefined)?.[CONFIG];
  return read?.() ?? refuse("Expected a client from createClient() or connect(), or its handle");
}

function scopeOf(config: Config, resource: Resource, rest: unknown[]): Scope {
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

function bind(handle: Handle): Api {
  const { resource, namespace } = handle.scope;
  const api: Record<PropertyKey, unknown> = {
    resource,
    namespace,
    [CONFIG]: () => handle.config,
  };
  for (const name in VERBS) api[name] = VERBS[name].bind(undefined, handle);
  return api as unknown as Api;
}

const VERBS: Record<string, (handle: Handle, ...args: never[]) => unknown> = {
  get,
  find,
  list,
  iterate,
  create,
  replace,
  patch,
  apply,
  delete: deleteObject,
  deleteCollection,
  watch,
  waitUntil,
  waitUntilGone,
};

/** Makes a client. It sends nothing yet, and reads nothing from the environment. */
export function createClient(options: ClientOptions): Client {
  const config = configure(options);
  return {
    server: config.server,
    namespace: config.namespace,
    api: (resource: Resource, ...rest: unknown[]) =>
      bind({ config, scope: scopeOf(config, resource, rest) }),
    request: (path: string, init?: RequestOptions) => request(config, path, init),
    // A function, so that logging the client does not print its token.
    [CONFIG]: () => config,
  } as Client;
}
