// The checks that every kind's metadata gets.
import type { StatusCause } from "../../wire/types.ts";
import { forbiddenField, invalidField, quote, requiredField } from "../refusals.ts";
import type { Served } from "../state/served.ts";
import type { Loose } from "../values.ts";
import { labelValueFault, NAME_RULES, qualifiedNameFault } from "./names.ts";

export const ORPHAN = "orphan";
export const FOREGROUND = "foregroundDeletion";

const MAX_ANNOTATION_BYTES = 2 ** 18;

function faultAt(field: string, value: unknown, fault?: string | false): StatusCause[] {
  return fault ? [invalidField(`metadata.${field}`, value, fault)] : [];
}

function ownerCauses(owners: Loose[]): StatusCause[] {
  const controllers = owners.filter((owner) => owner.controller).length;
  return [
    ...owners.flatMap((owner) =>
      ["apiVersion", "kind", "name", "uid"].flatMap((key) =>
        faultAt(`ownerReferences.${key}`, "", !owner[key] && "must not be empty")
      )
    ),
    ...faultAt(
      "ownerReferences",
      owners,
      owners.some(({ apiVersion, kind }) => apiVersion === "v1" && kind === "Event")
        ? "/v1, Kind=Event is disallowed from being an owner"
        : controllers > 1 && "Only one reference can have Controller set to true",
    ),
  ];
}

function finalizerCauses(finalizers: string[], strict?: boolean): StatusCause[] {
  const both = finalizers.includes(ORPHAN) && finalizers.includes(FOREGROUND);
  const unknown = (name: string): boolean =>
    !name.includes("/") && ![ORPHAN, FOREGROUND, "kubernetes"].includes(name);
  return [
    ...finalizers.flatMap((name) => faultAt("finalizers", name, qualifiedNameFault(name))),
    ...faultAt(
      "finalizers",
      finalizers,
      both && `finalizer ${ORPHAN} and ${FOREGROUND} cannot be both set`,
    ),
    ...finalizers.flatMap((name, index) =>
      faultAt(
        `finalizers[${index}]`,
        name,
        strict && unknown(name) &&
          "name is neither a standard finalizer name nor is it fully qualified",
      )
    ),
  ];
}

function annotationCauses(annotations: Record<string, string>): StatusCause[] {
  const causes = Object.keys(annotations)
    .flatMap((key) => faultAt("annotations", key, qualifiedNameFault(key.toLowerCase())));
  const text = Object.entries(annotations).flat().join("");
  if (text && new TextEncoder().encode(text).length > MAX_ANNOTATION_BYTES) {
    const message = `Too long: may not be more than ${MAX_ANNOTATION_BYTES} bytes`;
    causes.push({ reason: "FieldValueTooLong", message, field: "metadata.annotations" });
  }
  return causes;
}

/** What is wrong with an object's metadata. */
export function metadataCauses(served: Served, metadata: Loose): StatusCause[] {
  const { name, generateName, labels = {}, annotations = {} } = metadata;
  const nameFault = NAME_RULES[served.names ?? "subdomain"];
  return [
    ...faultAt(
      "generateName",
      generateName,
      generateName && nameFault(generateName.replace(/.-$/, "a")),
    ),
    ...name
      ? faultAt("name", name, nameFault(name))
      : [requiredField("metadata.name", "name or generateName is required")],
    ...Object.entries<string>(labels).flatMap(([key, value]) => [
      ...faultAt("labels", key, qualifiedNameFault(key)),
      ...faultAt("labels", value, labelValueFault(value)),
    ]),
    ...annotationCauses(annotations),
    ...ownerCauses(metadata.ownerReferences ?? []),
    ...finalizerCauses(metadata.finalizers ?? [], served.strictFinalizers),
  ];
}

/** What an update may not do to an object's metadata. */
export function metadataChangeCauses(old: Loose, next: Loose): StatusCause[] {
  const added = (next.finalizers as string[] ?? []).filter((it) => !old.finalizers?.includes(it));
  const causes = ["uid", "deletionTimestamp", "deletionGracePeriodSeconds"]
    .flatMap((key) => faultAt(key, next[key], next[key] !== old[key] && "field is immutable"));
  if (!old.deletionTimestamp || !added.length) return causes;
  const why = "no new finalizers can be added if the object is being deleted, found new " +
    `finalizers []string{${[...new Set(added)].sort().map(quote).join(", ")}}`;
  return [forbiddenField("metadata.finalizers", why), ...causes];
}
