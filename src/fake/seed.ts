import { check, OBJECT, refuse, show } from "../base/check.ts";
import { parseJson, stringifyJson } from "../base/json.ts";
import { Refusal } from "./refusals.ts";
import type { State } from "./state/state.ts";
import { type Loose, timestamp } from "./values.ts";
import { type Call, readObject } from "./verbs/call.ts";
import { initialize } from "./verbs/create.ts";

const NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];

/** A Namespace as the server stores a new one. */
function namespaceOf(state: State, name: string): Loose {
  const labels = { "kubernetes.io/metadata.name": name };
  return {
    kind: "Namespace",
    apiVersion: "v1",
    metadata: { name, uid: state.newUid(), creationTimestamp: timestamp(state.now), labels },
    spec: { finalizers: ["kubernetes"] },
    status: { phase: "Active" },
  };
}

/** Kinds that others depend on go first, so a test may list its objects in any order. */
const isFoundation = ({ apiVersion, kind }: Loose): boolean =>
  ["v1/Namespace", "apiextensions.k8s.io/v1/CustomResourceDefinition"].includes(
    `${apiVersion}/${kind}`,
  );

/**
 * Stores the objects that a cluster starts with. They keep their status, uid and deletion fields,
 * and a namespace that they name is created. `establish` makes the CRDs so far take effect.
 */
export function seed(state: State, objects: readonly unknown[], establish: () => void): void {
  const uids = new Set<string>();
  const isMissing = (namespace: string): boolean =>
    !state.store.get("namespaces", undefined, namespace);

  function plant(given: Loose): void {
    const served = state.registry.kindOf(given);
    if (!served || served.verbs?.includes("watch") === false) {
      refuse(
        `createFakeCluster: the kind ${show(given.kind)} of ${show(given.apiVersion)} is not ` +
          "stored here; give its descriptor in `resources`, or its CRD in `objects`",
      );
    }
    const namespace = served.namespaced ? given.metadata?.namespace || "default" : undefined;
    const call: Call = {
      state,
      served,
      namespace,
      name: "",
      manager: "",
      warnings: [],
      seeding: true,
    };
    try {
      const object = initialize(call, readObject({ ...call, fieldValidation: "Ignore" }, given));
      const { uid } = object.metadata;
      if (uids.has(uid)) refuse(`createFakeCluster: two objects have the uid ${show(uid)}`);
      uids.add(uid);
      if (namespace && isMissing(namespace)) plant(namespaceOf(state, namespace));
      state.store.put(served, object);
    } catch (cause) {
      if (!(cause instanceof Refusal)) throw cause;
      refuse(`createFakeCluster: ${given.kind} ${show(given.metadata?.name)}: ${cause.message}`);
    }
  }

  for (const object of objects) check("createFakeCluster: each of the objects", object, OBJECT);
  // As JSON, so that a Date becomes its text, and nothing is shared with the caller.
  const copies = objects.map((object) => parseJson(stringifyJson(object)) as Loose);
  for (const { metadata } of copies) state.reservedUids.add(metadata?.uid);
  copies.filter(isFoundation).forEach(plant);
  // These need no checks, which are most of the cost of a first start.
  for (const name of NAMESPACES.filter(isMissing)) {
    state.store.put(state.registry.get("v1", "namespaces")!, namespaceOf(state, name));
  }
  establish();
  for (const object of copies) if (!isFoundation(object)) plant(object);
}
