import type { StatusCause } from "../../wire/types.ts";
import { invalidField, requiredField, unsupportedField } from "../refusals.ts";
import type { Loose } from "../values.ts";
import { NAME_RULES } from "./names.ts";

const SCOPES = ["Cluster", "Namespaced"];

/** What keeps a CustomResourceDefinition from being served. Its schema is not checked. */
export function crdCauses({ metadata, spec }: Loose, old?: Loose): StatusCause[] {
  const { group, names, scope } = spec;
  const versions: Loose[] = spec.versions ?? [];
  const causes: StatusCause[] = [];
  const refuse = (field: string, value: unknown, why?: string | false): void => {
    if (why) causes.push(value ? invalidField(field, value, why) : requiredField(field));
  };
  refuse(
    "metadata.name",
    metadata.name,
    metadata.name !== `${names.plural}.${group}` && 'must be spec.names.plural+"."+spec.group',
  );
  refuse(
    "spec.group",
    group,
    NAME_RULES.subdomain(group) ??
      (!group.includes(".") && "should be a domain with at least one dot"),
  );
  if (!SCOPES.includes(scope)) causes.push(unsupportedField("spec.scope", scope, SCOPES));
  refuse("spec.scope", scope, old && old.spec.scope !== scope && "field is immutable");
  refuse("spec.names.plural", names.plural, NAME_RULES.rfc1035(names.plural));
  refuse("spec.names.kind", names.kind, NAME_RULES.rfc1035(names.kind.toLowerCase()));
  refuse(
    "spec.names.kind",
    names.kind,
    old && old.spec.names.kind !== names.kind && "field is immutable",
  );
  versions.forEach(({ name, schema }, index) => {
    const field = `spec.versions[${index}]`;
    refuse(`${field}.name`, name, NAME_RULES.rfc1035(name));
    if (!schema?.openAPIV3Schema) causes.push(requiredField(`${field}.schema.openAPIV3Schema`));
  });
  refuse(
    "spec.versions",
    versions.map(({ name }) => name),
    versions.filter(({ storage }) => storage).length !== 1 &&
      "must have exactly one version marked as storage version",
  );
  return causes;
}
