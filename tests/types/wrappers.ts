// Wrappers, mocks and hand-written clients, as people write them. Compiled by types_test.ts.
import type {
  Api,
  ApplyOptions,
  Client,
  CreateOptions,
  Draft,
  GetOptions,
  IterateOptions,
  KubeObject,
  List,
  ListOptions,
  ReplaceOptions,
  Resource,
  Scale,
  Target,
  WatchEvent,
  WatchOptions,
} from "../../mod.ts";
import type { ConfigMap } from "../../src/kinds/mod.ts";

declare const kube: Client;
declare const maps: Api<ConfigMap>;
declare const map: ConfigMap;
declare function log(...values: unknown[]): void;

export const handles: Api<ConfigMap>[] = [
  { ...maps, create: () => Promise.resolve(map) },
  { ...maps, create: (draft: Draft<ConfigMap>, how?: CreateOptions) => maps.create(draft, how) },
  {
    ...maps,
    create(draft, options) {
      log(draft.data, options?.dryRun);
      return maps.create(draft);
    },
    async list(options) {
      return { ...await maps.list(options), items: [map] };
    },
    async *watch(options) {
      for await (const event of maps.watch(options)) yield event;
    },
  },
];

export function rehearsing<T extends KubeObject>(api: Api<T>): Api<T> {
  return {
    ...api,
    create: (draft, options) => api.create(draft, { ...options, dryRun: true }),
    delete: (target, options) => api.delete(target, { ...options, dryRun: true }),
    list: (options) => api.list(options),
    iterate: (options) => api.iterate(options),
    watch: (options) => api.watch(options),
  };
}

export const clients: Client[] = [
  { ...kube, api: (resource) => rehearsing(kube.api(resource)) },
  {
    server: "",
    namespace: "",
    request: (path, init) => kube.request(path, init),
    api: <T extends KubeObject>(resource: Resource<T>, where?: string | { allNamespaces: true }) =>
      where ? kube.api(resource, where) : kube.api(resource),
  },
];

type Verb = "get" | "list" | "iterate" | "watch" | "create" | "replace";
export declare class ByHand<T extends KubeObject> implements Pick<Api<T>, Verb> {
  get(target: Target<T>, options: GetOptions & { subresource: "scale" }): Promise<Scale>;
  get(target: Target<T>, options?: GetOptions): Promise<T>;
  list(options?: ListOptions): Promise<List<T>>;
  iterate(options?: IterateOptions): AsyncGenerator<T, void, void>;
  watch(options?: WatchOptions): AsyncGenerator<WatchEvent<T>, void, void>;
  create(object: Draft<T>, options?: CreateOptions): Promise<T>;
  replace(scale: Draft<Scale>, options: ReplaceOptions & { subresource: "scale" }): Promise<Scale>;
  replace(object: Draft<T>, options?: ReplaceOptions): Promise<T>;
}

// One set of options serves several verbs, and a verb's types can be named.
declare const shared: ApplyOptions;
export const writes: Promise<ConfigMap>[] = [
  maps.create(map, shared),
  maps.replace(map, shared),
  maps.apply(map, shared),
];
export const draft: Parameters<typeof maps.create>[0] = { data: { a: "b" } };
export const where: Parameters<Client["api"]>[1] = { allNamespaces: true };
