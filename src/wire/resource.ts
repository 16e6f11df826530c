import { ANY, BOOLEAN, check, checkOptions, OBJECT, type Rule } from "./check.ts";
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

function matching(expected: string, pattern: RegExp): Rule {
  return [expected, (value) => typeof value === "string" && pattern.test(value)];
}

const PARTS: Record<string, Rule> = {
  apiVersion: matching('like "v1" or "example.com/v1"', /^(\w[\w.-]*\/)?\w[\w-]*$/),
  kind: matching('like "Widget"', /^\w[\w-]*$/),
  plural: matching('like "widgets"', /^\w[\w.-]*$/),
  namespaced: BOOLEAN,
  schema: [
    "a zod schema",
    (value) => value === undefined || !!(value as Schema | null)?.["~standard"],
  ],
};

/** Refuses a descriptor that would make a wrong path. */
export function checkResource(resource: Resource): void {
  check("The resource", resource, OBJECT);
  for (const key in PARTS) {
    check(`The resource's ${key}`, resource[key as keyof Resource], PARTS[key]);
  }
}

/**
 * Describes a custom resource, for `kube.api()`.
 *
 * The objects' type is the schema's input, since its defaults and transforms are never applied.
 * With no schema, objects may have any fields, or give a type yourself: `defineResource<Widget>`.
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
  checkOptions("defineResource", definition, { ...PARTS, subresources: ANY });
  const { subresources = [], ...resource } = definition;
  checkResource(resource);
  if (Array.isArray(subresources)) return { ...resource, subresources: [...subresources] };
  check("defineResource: subresources", subresources, ["a list of names", OBJECT[1]]);
  const names = Object.entries(subresources).filter(([, on]) => on).map(([name]) => name);
  return { ...resource, subresources: names };
}

/** The group of an `apiVersion`: empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf("/"), 0));
}

/** Whether this is the core Namespace, which deletes unlike any other kind. */
export function isNamespace({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  return kind === "Namespace" && apiVersion === "v1";
}
