// What would go along with a CRD or a namespace of the set.
import { KubeError } from "../../base/errors.ts";
import {
  crdInstances,
  type Entry,
  type Found,
  fullName,
  namespaceContent,
  type Survey,
} from "../../deletion/internal.ts";
import type { Unchecked } from "../../deletion/mod.ts";
import type { DiscoveredResource } from "../../discovery/mod.ts";
import { refOf } from "../manifest.ts";
import { roleOf } from "../roles.ts";
import type { Removal } from "./removal.ts";

/** Whether deleting it deletes other objects. */
export function isContainer({ role }: Removal): boolean {
  return role === "crd" || role === "namespace";
}

/** Whether `removal` goes when `container` does. */
export function holds(container: Removal, removal: Pick<Removal, "ref" | "resource">): boolean {
  if (container.role === "namespace") return removal.ref.namespace === container.ref.name;
  return container.role === "crd" && !!removal.resource &&
    fullName(removal.resource) === container.ref.name;
}

/** The objects of a CRD, or those in a namespace whose kind is wanted. */
export function contentOf(
  survey: Survey,
  { role, ref }: Removal,
  wanted: (kind: DiscoveredResource) => boolean,
): Promise<Found> {
  return role === "crd" ? crdInstances(survey, ref) : namespaceContent(survey, ref.name, wanted);
}

/** The removal of an object that a container holds. */
export function strayOf({ resource, namespace, name, uid, finalizers }: Entry): Removal {
  const { apiVersion, kind } = resource;
  const metadata = { namespace, name, uid, finalizers: [...finalizers] };
  const object = { apiVersion, kind, metadata };
  return { ref: refOf(object), role: roleOf(object), resource, uid, object, stray: true };
}

/** The failure of a container whose content could not be listed. */
export function errorOf({ message }: Unchecked): KubeError {
  return new KubeError(message);
}
