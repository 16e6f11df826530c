// Gathers what a real server answers, for the tests of the types and of the schemas.
import { assert, assertEquals } from "@std/assert";
import { NEWEST } from "../../../scripts/control_plane/programs.ts";
import { valueAt } from "../../../scripts/kinds/places.ts";
import SAMPLES from "../../data/delete-answers.json" with { type: "json" };
import * as kinds from "../../../src/kinds/mod.ts";
import { emptiestIn } from "./emptiest.ts";

/** The verbs that the server has for each kind of ./kinds that it serves, by the kind's export. */
export async function servedKinds(kube) {
  const { groups } = await (await kube.request("/apis")).json();
  const versions = groups.flatMap((group) => group.versions.map((one) => one.groupVersion));
  const served = new Map();
  for (const [name, { apiVersion, plural }] of Object.entries(kinds)) {
    if (apiVersion !== "v1" && !versions.includes(apiVersion)) continue;
    const path = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const { resources } = await (await kube.request(path)).json();
    const found = resources.find((resource) => resource.name === plural);
    if (found) served.set(name, found.verbs);
  }
  return served;
}

/** Creates the emptiest objects that this server has a kind for, and gives each with its answer. */
export async function createEmptiest({ kube, api, ns }) {
  const served = await servedKinds(kube);
  const created = [];
  for (const [at, wanted] of emptiestIn(ns).entries()) {
    if (!served.has(wanted.kind)) continue;
    const [objects, { object, status }] = [api(kinds[wanted.kind]), wanted];
    let answer = await objects.create({ ...object, metadata: { name: `${ns}-${at}` } });
    if (status) answer = await objects.patch(answer, { status }, { subresource: "status" });
    created.push({ ...wanted, objects, answer });
  }
  return created;
}

/** Objects of every kind that the server stores, each as `[the export of its kind, the object]`. */
export async function storedObjects(context) {
  const { kube, api, ns, version } = context;
  const served = await servedKinds(kube);
  const stored = [];
  for (const { kind, answer, nulls = [] } of await createEmptiest(context)) {
    stored.push([kind, answer]);
    for (const path of version === NEWEST ? nulls : []) {
      assertEquals(valueAt(answer, path.split(".")), null, `${kind} ${path}`);
    }
  }
  for (const { object, versions } of SAMPLES) {
    const name = [...served.keys()].find((name) =>
      kinds[name].apiVersion === object.apiVersion && kinds[name].kind === object.kind
    );
    if (!name || !versions[version]) continue;
    const draft = JSON.parse(JSON.stringify(object).replaceAll("{ns}", ns));
    // A kind that is served in two forms has two samples of one name.
    if (name !== object.kind) draft.metadata.name = "other";
    stored.push([name, await api(kinds[name]).create(draft)]);
  }
  // This adds the server's own objects, and reads Events and autoscalers in their other form.
  for (const [name, verbs] of served) {
    if (!verbs.includes("watch")) continue;
    const scope = kinds[name].namespaced ? [{ allNamespaces: true }] : [];
    const { items } = await kube.api(kinds[name], ...scope).list();
    assert(items.length || version !== NEWEST, `no ${name} was checked`);
    stored.push(...items.map((item) => [name, item]));
  }
  return stored;
}
