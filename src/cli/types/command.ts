import { refuse, show } from "../../base/check.ts";
import type { Client } from "../../client/mod.ts";
import { resolveResource } from "../../discovery/mod.ts";
import { CustomResourceDefinition } from "../../kinds/mod.ts";
import { type Manifest, parseManifests } from "../../manifests/mod.ts";
import { groupOf } from "../../wire/resource.ts";
import { isCrd, servedVersions } from "./crd.ts";
import { renderModule } from "./module.ts";

/** What `kubefetch types` needs of the outside. */
export interface TypesHost {
  /** Gives `undefined` for a missing file. */
  readFile(path: string): Promise<Uint8Array | undefined>;
  connect(): Promise<Client>;
}

function fromFile(source: string, bytes: Uint8Array): Manifest[] {
  const name = source === "-" ? "Standard input" : source;
  const crds = parseManifests(bytes, { source: name }).filter(isCrd);
  return crds.length ? crds : refuse(`${name} has no CustomResourceDefinition`);
}

/** Takes a CRD's name, or any name that kubectl takes for its kind. */
async function fromCluster(source: string, host: TypesHost): Promise<Manifest[]> {
  const name = source.replace(/^(crds?|customresourcedefinitions?)(\.[a-z\d.]+)?\//i, "");
  if (!/^[a-z][a-z\d.-]*$/i.test(name) || /\.(ya?ml|json)$/i.test(name)) {
    refuse(`There is no file ${show(source)}`);
  }
  const kube = await host.connect();
  const crds = kube.api(CustomResourceDefinition);
  let crd = await crds.find(name);
  if (!crd) {
    const { apiVersion, kind, plural } = await resolveResource(kube, name);
    crd = await crds.find(`${plural}.${groupOf(apiVersion)}`) ??
      refuse(`${kind} in ${apiVersion} has no CRD. Built-in kinds are in @kubefetch/client/kinds`);
  }
  return [{ ...crd }];
}

/** The module for each CRD in the file `source`, or else for the cluster's CRD of that name. */
export async function typesCommand(source: string, host: TypesHost): Promise<string> {
  const bytes = await host.readFile(source);
  const crds = bytes ? fromFile(source, bytes) : await fromCluster(source, host);
  return renderModule(crds.flatMap(servedVersions));
}
