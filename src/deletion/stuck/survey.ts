import type { Client } from "../../client/mod.ts";
import type { DiscoveredResource } from "../../discovery/mod.ts";
import type { Resource } from "../../wire/resource.ts";
import type { KubeObject } from "../../wire/types.ts";
import { CRDS, fullName, indexBy } from "../entry.ts";
import { type Found, Survey } from "../survey.ts";
import type { Unchecked } from "../types.ts";

/**
 * The kinds that are read once for each webhook, controller or custom kind, however much is stuck. Whole lists
 * of them would be far larger than the few objects that are needed.
 */
const READ_BY_NAME = [
  "services",
  "endpoints",
  "endpointslices.discovery.k8s.io",
  "leases.coordination.k8s.io",
  CRDS,
];

/**
 * A survey for explaining many objects. What an explanation would ask for by name or by namespace
 * is taken from one list of the kind, so requests do not grow with the number of objects.
 */
export class ScanSurvey extends Survey {
  /** The namespace that is scanned. Unset for the whole cluster. */
  readonly namespace: string | undefined;
  /** A namespace that is read by itself, since all that is stuck is in it. */
  focus: string | undefined;
  /** Each list that has been divided by namespace, with its parts. */
  readonly #parts = new Map<Found<unknown>, Map<string, [string, unknown][]>>();

  constructor(kube: Client, namespace: string | undefined, signal?: AbortSignal) {
    super(kube, signal);
    this.namespace = this.focus = namespace;
  }

  override list(resource: DiscoveredResource, namespace?: string): Promise<Found> {
    if (this.namespace || !namespace || !resource.namespaced) {
      return super.list(resource, namespace);
    }
    return this.#part(super.list(resource), namespace, (entry) => entry.namespace);
  }

  override listWhole<T extends KubeObject>(
    resource: Resource<T>,
    namespace?: string,
  ): Promise<Found<T>> {
    const isNarrow = this.namespace || namespace === this.focus ||
      READ_BY_NAME.includes(fullName(resource));
    if (isNarrow || !namespace || !resource.namespaced) return super.listWhole(resource, namespace);
    return this.#part(super.listWhole(resource), namespace, ({ metadata }) => metadata.namespace);
  }

  override async get<T extends KubeObject>(
    resource: Resource<T>,
    name: string,
    namespace?: string,
  ): Promise<{ object?: T; gap?: Unchecked }> {
    const kind = fullName(resource);
    // A user of one namespace may often get it, but not list namespaces.
    const isOwnNamespace = kind === "namespaces" && name === this.namespace;
    if (isOwnNamespace || READ_BY_NAME.includes(kind)) {
      return await super.get(resource, name, namespace);
    }
    const { byName, gaps } = await this.once(`by name ${kind} ${namespace}`, async () => {
      const { items, gaps } = await this.listWhole(resource, namespace);
      return { byName: indexBy(items.values(), ({ metadata }) => [metadata.name]), gaps };
    });
    const object = byName.get(name)?.[0];
    return object ? { object } : { gap: gaps[0] };
  }

  async #part<T>(
    list: Promise<Found<T>>,
    namespace: string,
    namespaceOf: (item: T) => string | undefined,
  ): Promise<Found<T>> {
    const found = await list;
    if (!this.#parts.has(found)) {
      this.#parts.set(found, indexBy(found.items, ([, item]) => [namespaceOf(item) ?? ""]));
    }
    const part = this.#parts.get(found)!.get(namespace) as [string, T][] | undefined;
    return { items: new Map(part), gaps: found.gaps };
  }
}
