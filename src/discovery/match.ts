import { groupOf } from "../wire/resource.ts";
import type { DiscoveredResource } from "./documents.ts";

type Test = (resource: DiscoveredResource) => boolean;

/** What may follow the first dot: `v1.apps`, `apps`, or the start of a group such as `storage`. */
function placesOf(qualifier: string): Test[] {
  if (!qualifier) return [() => true];
  const [version, ...rest] = qualifier.split(".");
  const group = rest.join(".");
  const versioned = (test: (group: string) => boolean): Test => ({ apiVersion }) =>
    !!rest.length && apiVersion.split("/").pop() === version && test(groupOf(apiVersion));
  return [
    versioned((found) => found === group),
    ({ apiVersion }) => groupOf(apiVersion) === qualifier,
    versioned((found) => found.startsWith(group)),
    ({ apiVersion }) => groupOf(apiVersion).startsWith(qualifier),
  ];
}

/**
 * The kind that kubectl means by a name. A plural or a singular beats a short name, and among
 * equals the server's order decides, which has the core group first and custom kinds last.
 */
export function matchName(
  resources: DiscoveredResource[],
  text: string,
): DiscoveredResource | undefined {
  const [name, ...qualifier] = text.toLowerCase().split(".");
  const names: Test[] = [
    ({ plural, singular }) => plural === name || singular === name,
    ({ shortNames }) => shortNames.includes(name),
    ({ kind }) => kind.toLowerCase() === name,
  ];
  for (const inPlace of placesOf(qualifier.join("."))) {
    for (const named of names) {
      const found = resources.find((resource) => named(resource) && inPlace(resource));
      if (found) return found;
    }
  }
}
