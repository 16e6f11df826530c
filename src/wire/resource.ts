import {
  ANY,
  BOOLEAN,
  check,
  checkOptions,
  NAME,
  OBJECT,
  refuse,
  type Rule,
  show,
  TEXT,
} from "../base/check.ts";
import type { KubeObject, ObjectMeta } from "./types.ts";

/** A zod schema, classic or mini, seen through the Standard Schema interface. */
export interface Schema<Input = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => unknown;
    readonly types?: { readonly input: Input } | undefined;
  };
}

/** Says where objects of the type `T` are served. */
export interface Resource<T extends KubeObject = KubeObject> {
  readonly apiVersion: T["apiVersion"];
  readonly kind: T["kind"];
  /** The name in the path, such as `configmaps`. */
  readonly plural: string;
  readonly namespaced: boolean;
  /** Checks each object that is read. It never changes one. */
  readonly schema?: Schema;
  /** Such as `["status", "scale"]`. The fake cluster serves those that are named. */
  readonly subresources?: readonly string[];
  /** Carries `T` for the compiler, and is never set. */
  readonly "~type"?: T;
}

/** The type of a resource's objects: `ObjectOf<typeof Widget>`. */
export type ObjectOf<R extends Resource> = NonNullable<R["~type"]>;

/** A schema's input, with the fields that every object has. */
export type CustomObject<ApiVersion extends string, Kind extends string, Input> =
  & { apiVersion: ApiVersion; kind: Kind; metadata: ObjectMeta }
  & Input;

/** What {@link defineResource} takes. */
export interface ResourceDefinition<ApiVersion extends string, Kind extends string, Input> {
  apiVersion: ApiVersion;
  kind: Kind;
  plural: string;
  namespaced: boolean;
  /** Gives the type and the check. It may cover `spec` alone. */
  schema?: Schema<Input>;
  /** A list of names, or a record as in a CRD: `["status"]` or `{ status: {} }`. */
  subresources?: readonly string[] | { status?: object | boolean; scale?: object | boolean };
}

const PARTS = /^(\w[\w.-]*\/)?[\w-]+ [\w-]+ \w[\w.-]*$/;

/** A descriptor whose parts make a sound path. */
export const RESOURCE: Rule = ["a kind or come from defineResource", (value) => {
  const { apiVersion, kind, plural, namespaced } = (value ?? {}) as Resource;
  return BOOLEAN[1](namespaced) && PARTS.test([apiVersion, kind, plural].join(" "));
}];

/**
 * Describes a custom resource, for `kube.api()`.
 *
 * The objects' type is the schema's input, since its defaults and transforms are never applied.
 * With no schema, objects may have any fields, or give a type yourself: `defineResource<Widget>`.
 *
 * @example
 * ```ts
 * import { defineResource } from "@kubefetch/client";
 * import { connect } from "@kubefetch/client/kubeconfig";
 * import * as z from "zod/mini";
 *
 * const Widget = defineResource({
 *   apiVersion: "example.com/v1",
 *   kind: "Widget",
 *   plural: "widgets",
 *   namespaced: true,
 *   schema: z.object({ spec: z.object({ size: z.number() }) }),
 * });
 * const widget = await (await connect()).api(Widget).get("small");
 * console.log(widget.spec.size);
 * ```
 */
export function defineResource<
  const ApiVersion extends string,
  const Kind extends string,
  Input = Record<string, unknown>,
>(
  definition: ResourceDefinition<ApiVersion, Kind, Input>,
): Resource<CustomObject<ApiVersion, Kind, Input>>;
/** Describes a custom resource whose type you wrote yourself. */
export function defineResource<T extends KubeObject>(
  definition: ResourceDefinition<T["apiVersion"], T["kind"], unknown>,
): Resource<T>;
export function defineResource(definition: ResourceDefinition<string, string, unknown>): Resource {
  const rules = { apiVersion: TEXT, kind: TEXT, plural: NAME, namespaced: BOOLEAN };
  const schema: Rule = ["a zod schema", (value) => !!(value as Schema | null)?.["~standard"]];
  checkOptions("defineResource", definition, { ...rules, schema, subresources: ANY });
  const { subresources = [], ...resource } = definition;
  for (const [key, rule] of Object.entries(rules)) {
    check(`defineResource: ${key}`, resource[key as keyof typeof rules], rule);
  }
  if (!RESOURCE[1](resource)) {
    const { apiVersion, kind, plural } = resource;
    refuse(
      'defineResource: the apiVersion, kind and plural are like "example.com/v1", "Widget" and ' +
        `"widgets", not ${[apiVersion, kind, plural].map(show).join(", ")}`,
    );
  }
  if (Array.isArray(subresources)) return { ...resource, subresources: [...subresources] };
  check("defineResource: subresources", subresources, ["a list of names", OBJECT[1]]);
  const names = Object.entries(subresources).filter(([, on]) => on).map(([name]) => name);
  return { ...resource, subresources: names };
}

/** The group of an `apiVersion`: empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf("/"), 0));
}

/** Whether a CRD could serve this resource: its group must have a dot. */
export function mayBeCustom({ apiVersion }: Resource): boolean {
  return apiVersion.includes(".");
}

/** Whether this is the core Namespace, which deletes unlike any other kind. */
export function isNamespace({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  return kind === "Namespace" && apiVersion === "v1";
}
