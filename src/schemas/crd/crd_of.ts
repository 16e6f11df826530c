import {
  check,
  checkOptions,
  COUNT,
  matching,
  OBJECT,
  oneOf,
  refuse,
  type Rule,
  TEXT,
} from "../../base/check.ts";
import type {
  CustomResourceColumnDefinition,
  CustomResourceDefinitionSpec,
  CustomResourceDefinitionVersion,
  CustomResourceSubresources,
  CustomResourceSubresourceScale,
} from "../../kinds/mod.ts";
import { groupOf, RESOURCE, type Resource } from "../../wire/resource.ts";
import type { ObjectMeta } from "../../wire/types.ts";
import { keepsField, rootSchemaOf } from "./root.ts";

/** What {@link crdOf} takes besides the resource. */
export interface CrdOptions {
  /** Other names that kubectl takes for the kind, such as `["wd"]`. */
  shortNames?: readonly string[];
  /** The groups of kinds that it belongs to: `["all"]` puts it in `kubectl get all`. */
  categories?: readonly string[];
  /** The columns of `kubectl get`, in every version. */
  printerColumns?: readonly CustomResourceColumnDefinition[];
  /** The fields that a `fieldSelector` may name, such as `[".spec.color"]`. It needs 1.31. */
  selectableFields?: readonly string[];
  /** Serves the `scale` subresource. The paths default to `.spec.replicas` and `.status.replicas`. */
  scale?: Partial<CustomResourceSubresourceScale>;
}

/** A CustomResourceDefinition that is ready to be applied, or written to a file. */
export interface CrdManifest {
  apiVersion: "apiextensions.k8s.io/v1";
  kind: "CustomResourceDefinition";
  metadata: Partial<ObjectMeta> & { name: string };
  spec: CustomResourceDefinitionSpec;
}

const LABEL = matching(/^[a-z]([a-z\d-]{0,61}[a-z\d])?$/, "a lower-case name");
const LABELS: Rule = ["a list of lower-case names", (v) => Array.isArray(v) && v.every(LABEL[1])];
const GROUP = matching(/^[a-z\d-]+(\.[a-z\d-]+)+$/, 'a domain, such as "example.com"');
const JSON_PATH = matching(/^\./, 'a path such as ".spec.size"');
const JSON_PATHS: Rule = [
  'a list of paths such as ".spec.color"',
  (paths) => Array.isArray(paths) && paths.every(JSON_PATH[1]),
];

const COLUMN = {
  name: TEXT,
  type: oneOf("string", "integer", "number", "boolean", "date"),
  jsonPath: JSON_PATH,
  description: TEXT,
  format: TEXT,
  priority: COUNT,
};

const SCALE = {
  specReplicasPath: matching(/^\.spec\./, "a path under .spec"),
  statusReplicasPath: matching(/^\.status\./, "a path under .status"),
  labelSelectorPath: matching(/^\.(spec|status)\./, "a path under .spec or .status"),
};

const versionOf = ({ apiVersion }: Resource): string => apiVersion.split("/")[1];

function checkCrdOptions(options: CrdOptions): void {
  checkOptions("crdOf", options, {
    shortNames: LABELS,
    categories: LABELS,
    printerColumns: ["a list", Array.isArray],
    selectableFields: JSON_PATHS,
    scale: OBJECT,
  });
  checkOptions("crdOf: scale", options.scale ?? {}, SCALE);
  options.printerColumns?.forEach((column, at) => {
    checkOptions(`crdOf: printerColumns[${at}]`, column, COLUMN);
    for (const key of ["name", "type", "jsonPath"] as const) {
      check(`crdOf: printerColumns[${at}]: ${key}`, column[key], COLUMN[key]);
    }
  });
}

function checkVersions(resources: Resource[]): void {
  if (!resources.length) refuse("crdOf: the list of versions is empty");
  for (const resource of resources) {
    check("crdOf: the resource", resource, RESOURCE);
    check("crdOf: the group", groupOf(resource.apiVersion), GROUP);
    check("crdOf: the version", versionOf(resource), LABEL);
    check("crdOf: the plural", resource.plural, LABEL);
    for (const name of resource.subresources ?? []) {
      check("crdOf: a subresource", name, oneOf("status", "scale"));
    }
  }
  const kinds = resources.map(({ apiVersion, kind, plural, namespaced }) =>
    `${kind} (${plural}.${groupOf(apiVersion)}, ${namespaced ? "namespaced" : "cluster-wide"})`
  );
  const other = kinds.find((kind) => kind !== kinds[0]);
  if (other) refuse(`crdOf: ${kinds[0]} and ${other} are not versions of one kind`);
  const twice = resources.map(versionOf).find((name, at, all) => all.indexOf(name) < at);
  if (twice) refuse(`crdOf: the version ${twice} is given twice`);
}

/** One version, which is not yet marked as stored. `path` is what errors call its objects. */
function servedVersion(
  resource: Resource,
  { printerColumns, selectableFields, scale }: CrdOptions,
  path: string,
): Omit<CustomResourceDefinitionVersion, "storage"> {
  const openAPIV3Schema = rootSchemaOf(resource, path);
  const subresources: CustomResourceSubresources = {};
  if (resource.subresources?.includes("status")) subresources.status = {};
  if (scale || resource.subresources?.includes("scale")) {
    subresources.scale = {
      ...scale,
      specReplicasPath: scale?.specReplicasPath ?? ".spec.replicas",
      statusReplicasPath: scale?.statusReplicasPath ?? ".status.replicas",
    };
    // The server takes such a CRD, and scaling then does nothing.
    const { specReplicasPath } = subresources.scale;
    if (!keepsField(openAPIV3Schema, specReplicasPath)) {
      refuse(`crdOf: scale: the schema of ${path} has no field ${specReplicasPath}`);
    }
  }
  return {
    name: versionOf(resource),
    served: true,
    schema: { openAPIV3Schema },
    ...Object.keys(subresources).length > 0 && { subresources },
    ...printerColumns && { additionalPrinterColumns: printerColumns.map((one) => ({ ...one })) },
    ...selectableFields && { selectableFields: selectableFields.map((jsonPath) => ({ jsonPath })) },
  };
}

/**
 * Makes the CustomResourceDefinition of a resource, from its zod schema.
 *
 * A list gives several versions of one kind, of which the first is stored. A schema that a CRD
 * cannot express is refused with a `UsageError` that names the field. Refinements are left out.
 *
 * @example
 * ```ts
 * import { defineResource } from "@kubefetch/client";
 * import { CustomResourceDefinition } from "@kubefetch/client/kinds";
 * import { connect } from "@kubefetch/client/kubeconfig";
 * import { crdOf } from "@kubefetch/client/schemas";
 * import * as z from "zod/mini";
 *
 * const Widget = defineResource({
 *   apiVersion: "example.com/v1",
 *   kind: "Widget",
 *   plural: "widgets",
 *   namespaced: true,
 *   schema: z.object({ spec: z.object({ size: z.int().check(z.positive()) }) }),
 * });
 * const crd = crdOf(Widget, { shortNames: ["wd"] });
 * await (await connect()).api(CustomResourceDefinition).create(crd);
 * ```
 */
export function crdOf(
  resource: Resource | readonly Resource[],
  options: CrdOptions = {},
): CrdManifest {
  const resources = [resource].flat();
  checkVersions(resources);
  checkCrdOptions(options);
  const [{ apiVersion, kind, plural, namespaced }] = resources;
  const { shortNames, categories } = options;
  const group = groupOf(apiVersion);
  const versions = resources.map((one, at) => {
    const path = resources.length > 1 ? `${versionOf(one)} ${kind}` : kind;
    return { ...servedVersion(one, options, path), storage: at === 0 };
  });
  const names = {
    kind,
    listKind: `${kind}List`,
    plural,
    singular: kind.toLowerCase(),
    ...shortNames && { shortNames: [...shortNames] },
    ...categories && { categories: [...categories] },
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, names, scope: namespaced ? "Namespaced" : "Cluster", versions },
  };
}
