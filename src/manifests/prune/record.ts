// The record of a set, as Kubernetes' ApplySet specification (KEP-3659) has it: a Secret whose
// annotations say in which kinds and namespaces the members are to be looked for.
import { show } from "../../base/check.ts";
import { KubeError } from "../../base/errors.ts";
import type { Api, Client } from "../../client/mod.ts";
import { Secret } from "../../kinds/mod.ts";
import { isConflict } from "../../wire/errors.ts";
import { ownersOf } from "../apply/managers.ts";
import type { ApplyAllOptions, PruneOptions } from "../apply/options.ts";
import { isNamespaced } from "../kinds.ts";
import { groupKindOf, label, type ManifestRef, type Named, type Placed } from "../manifest.ts";
import { roleOf } from "../roles.ts";

const ID = "applyset.kubernetes.io/id";
const TOOLING = "applyset.kubernetes.io/tooling";
const KINDS = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES = "applyset.kubernetes.io/additional-namespaces";
const TOOL = "kubefetch";

/** How often the record is read again because it changed before it could be written. */
const MAX_RACES = 5;

/** Where a set's members may be. */
export interface Reach {
  kinds: Set<string>;
  namespaces: Set<string>;
}

async function idOf(name: string, namespace: string): Promise<string> {
  const text = new TextEncoder().encode(`${name}.${namespace}.Secret.`);
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", text));
  const base64 = btoa(String.fromCharCode(...hash));
  return `applyset-${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}-v1`;
}

function itemsOf(list = ""): string[] {
  return list.split(",").map((item) => item.trim()).filter(Boolean);
}

/** A named set of objects, and its record in the cluster. */
export class ApplySet {
  readonly id: string;
  /** The Secret that is the record. */
  readonly ref: Required<ManifestRef>;
  /** It covers every member, of this run and of all before. */
  readonly reach: Reach;
  /** The field managers that have applied this set. Each of them owns the record's id label. */
  readonly managers: Set<string>;
  /** The part of `reach` that may have members: what was on record, and what has been sent. */
  readonly #used: Reach = { kinds: new Set(), namespaces: new Set() };
  readonly #kube: Client;
  readonly #api: Api<Secret>;
  readonly #options: ApplyAllOptions;
  #resourceVersion: string | undefined;

  private constructor(
    kube: Client,
    ref: Required<ManifestRef>,
    id: string,
    options: ApplyAllOptions,
  ) {
    this.id = id;
    this.ref = ref;
    this.reach = { kinds: new Set(), namespaces: new Set([ref.namespace]) };
    this.managers = new Set([options.fieldManager]);
    this.#kube = kube;
    this.#api = kube.api(Secret, ref.namespace);
    this.#options = options;
  }

  /** The set that these options name. Nothing is sent yet. */
  static async named(
    kube: Client,
    prune: PruneOptions,
    options: ApplyAllOptions,
  ): Promise<ApplySet> {
    const { name, namespace = options.namespace ?? kube.namespace } = prune;
    const ref = { apiVersion: "v1", kind: "Secret", namespace, name };
    return new ApplySet(kube, ref, await idOf(name, namespace), options);
  }

  /** Whether a manifest is that of the record's namespace. */
  isHome(manifest: Named): boolean {
    return roleOf(manifest) === "namespace" && manifest.metadata.name === this.ref.namespace;
  }

  #checkOwnership({ metadata: { annotations, labels } }: Secret): void {
    const tool = annotations?.[TOOLING]?.replace(/\/[^/]*$/, "");
    const refuse = (why: string): never => {
      throw new KubeError(`${label(this.ref)} ${why}. Give prune another name`);
    };
    if (!tool) refuse("exists, and is not the record of a set");
    if (tool !== TOOL) refuse(`is the record of a set that ${show(tool)} manages`);
    if (labels?.[ID] !== this.id) refuse(`is the record of another set: its label ${ID} is wrong`);
  }

  /** Takes in what the record says, if there is one. It throws if that is not ours to change. */
  async read(): Promise<void> {
    const record = await this.#api.find(this.ref.name, { signal: this.#options.signal });
    this.#resourceVersion = record?.metadata.resourceVersion;
    if (!record) return;
    this.#checkOwnership(record);
    const { annotations = {} } = record.metadata;
    for (const { kinds, namespaces } of [this.reach, this.#used]) {
      for (const kind of itemsOf(annotations[KINDS])) kinds.add(kind);
      for (const name of itemsOf(annotations[NAMESPACES])) namespaces.add(name);
    }
    for (const { manager } of ownersOf(record, "Apply", "labels", ID)) this.managers.add(manager!);
  }

  /** Writes the record, and says whether it was still as last seen. */
  async #write({ kinds, namespaces }: Reach): Promise<boolean> {
    const { fieldManager, dryRun, signal } = this.#options;
    if (dryRun) return true;
    const metadata = {
      name: this.ref.name,
      resourceVersion: this.#resourceVersion,
      labels: { [ID]: this.id },
      annotations: {
        [TOOLING]: `${TOOL}/v1`,
        [KINDS]: [...kinds].sort().join(),
        [NAMESPACES]: [...namespaces].filter((name) => name !== this.ref.namespace).sort().join(),
      },
    };
    try {
      const record = await this.#api.apply({ metadata }, { fieldManager, force: true, signal });
      this.#resourceVersion = record.metadata.resourceVersion;
      return true;
    } catch (error) {
      if (isConflict(error)) return false;
      throw error;
    }
  }

  /** Adds the kinds and namespaces of these manifests to the record. */
  async widen(manifests: Named[]): Promise<void> {
    const { kinds, namespaces } = this.reach;
    const crds = manifests.filter((manifest) => roleOf(manifest) === "crd");
    for (const manifest of manifests) {
      const { namespace } = manifest.metadata;
      kinds.add(groupKindOf(manifest));
      if (namespaces.has(namespace)) continue;
      if (await isNamespaced(this.#kube, manifest, crds, this.#options.signal)) {
        namespaces.add(namespace);
      }
    }
    for (let races = 0; !await this.#write(this.reach); races++) {
      if (races === MAX_RACES) throw new KubeError(`Another run keeps changing ${label(this.ref)}`);
      await this.read();
    }
  }

  /** Notes that a member is about to be sent, and so may exist from now on. */
  willSend(manifest: Placed): void {
    this.#used.kinds.add(groupKindOf(manifest));
    if (manifest.metadata.namespace) this.#used.namespaces.add(manifest.metadata.namespace);
  }

  /**
   * After a failed apply, takes back what `widen` added for members that were never sent. A kind or
   * namespace that is closed to this user would otherwise fail every later prune.
   */
  async retract(): Promise<void> {
    // The failure of the apply matters more, and a record that is too wide loses nothing.
    await this.narrow(this.#used).catch(() => {});
  }

  /** Makes the record cover no more than this. If another run has widened it since, it stays. */
  async narrow(reach: Reach): Promise<void> {
    await this.#write(reach);
  }
}
