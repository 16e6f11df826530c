// A server on which nothing moves, with objects in states that are slow to bring about.
import { createClient } from "../../mod.ts";
import { explainDeletion } from "../../src/deletion/mod.ts";
import * as kinds from "../../src/kinds/mod.ts";
import { MINUTE } from "../conformance/deletion/catalogue/parts.ts";
import { groupsOf, kindEntry } from "../support/api_mock.ts";
import { HOLD } from "../support/context.ts";
import { failure, json } from "../support/mock.ts";

const NOW = Date.parse("2026-01-02T00:00:00Z");
export const ago = (minutes) => new Date(NOW - minutes * MINUTE).toISOString();
export const Widget = {
  apiVersion: "a.io/v1",
  kind: "Widget",
  plural: "widgets",
  namespaced: true,
};
export const Login = { ...Widget, kind: "CloudLogin", plural: "cloudlogins" };
export const SnapshotClass = {
  apiVersion: "snapshot.storage.k8s.io/v1",
  kind: "VolumeSnapshotClass",
  plural: "volumesnapshotclasses",
  namespaced: false,
};
export const Snapshot = {
  ...SnapshotClass,
  kind: "VolumeSnapshot",
  plural: "volumesnapshots",
  namespaced: true,
};
const KINDS = [
  Widget,
  Login,
  Snapshot,
  SnapshotClass,
  ...Object.values(kinds).filter(({ plural }) => plural),
];

export const make = ({ apiVersion, kind, namespaced }, name, metadata = {}, rest = {}) => ({
  apiVersion,
  kind,
  metadata: {
    name,
    uid: `${kind}-${name}`,
    ...namespaced && { namespace: "default" },
    ...metadata,
  },
  ...rest,
});

export const wrote = (manager, minutes, ...finalizers) => ({
  manager,
  time: ago(minutes),
  fieldsV1: finalizers.length
    ? {
      "f:metadata": {
        "f:finalizers": Object.fromEntries(finalizers.map((name) => [`v:"${name}"`, {}])),
      },
    }
    : { "f:status": {} },
});

/** An object that was deleted two hours ago, and that `operator`'s finalizer holds. */
export const stuck = (kind, metadata, rest) =>
  make(kind, "stuck", {
    deletionTimestamp: ago(120),
    finalizers: [HOLD],
    managedFields: [wrote("db-operator", 999, HOLD)],
    ...metadata,
  }, rest);

/** A server that has these objects, each pod with its `log` and `previousLog`, and forbids `hidden` paths. */
export function holding(objects, hidden = /^$/) {
  const versions = [...new Set(KINDS.map(({ apiVersion }) => apiVersion))];
  const base = (apiVersion) => apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const routes = { "/apis": groupsOf(...versions.filter((version) => version !== "v1")) };
  for (const version of versions) {
    const resources = KINDS.filter(({ apiVersion }) => apiVersion === version)
      .map(({ plural, kind, namespaced }) => kindEntry(plural, kind, { namespaced }));
    routes[base(version)] = { resources };
  }
  const all = [make(kinds.Namespace, "default"), ...objects];
  const paths = [];
  const methods = new Set();
  const fetch = (url, { method }) => {
    methods.add(method);
    const { pathname, searchParams } = new URL(url);
    if (routes[pathname]) return json(routes[pathname]);
    if (pathname === "/api") return json({ versions: ["v1"] });
    paths.push(pathname);
    if (hidden.test(pathname)) return failure(403, "Forbidden");
    if (pathname.endsWith("/log")) {
      const pod = all.find(({ metadata }) => pathname.endsWith(`/${metadata.name}/log`));
      return new Response(searchParams.get("previous") === "true" ? pod.previousLog : pod.log);
    }
    const [, apiVersion, namespace, plural, name] = pathname
      .match(/^\/apis?\/((?:[^/]+\/)?v\d)(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)\/?(.*)/);
    const { kind } = KINDS.find((one) => one.apiVersion === apiVersion && one.plural === plural) ??
      {};
    const wanted = searchParams.get("fieldSelector")?.match(/^metadata.name=(.*)/)?.[1];
    const items = all.filter((object) => object.kind === kind && object.apiVersion === apiVersion)
      .filter(({ metadata }) => !namespace || metadata.namespace === namespace)
      .filter(({ metadata }) => !wanted || metadata.name === wanted);
    if (!name) return json({ apiVersion, kind: `${kind}List`, metadata: {}, items });
    const found = items.find(({ metadata }) => metadata.name === name);
    if (found) return json(found, 200, { date: new Date(NOW).toUTCString() });
    return failure(404, "NotFound", { details: { name, kind: plural } });
  };
  return { kube: createClient({ server: "https://kube.test", retries: 0, fetch }), paths, methods };
}

export const explain = async (objects, hidden) =>
  (await explainDeletion(holding(objects, hidden).kube, objects[0])).blockers;
