// Usage: stuck_server.ts OBJECTS [whole]
// Serves a made-up cluster on loopback, and prints its URL. One object in a hundred is stuck. Pages
// are rendered once and then kept, so that the server's share of a scan's time is next to nothing.
import type { KubeObject, Resource } from "../../mod.ts";
import * as kinds from "../../src/kinds/mod.ts";

const OBJECTS = Number(Deno.args[0]);
/** Whether pods and custom objects with a status are stuck, which metadata alone cannot explain. */
const READS_WHOLE = Deno.args[1] === "whole";
const NAMESPACES = OBJECTS / 500;
const LONG_AGO = "2020-01-01T00:00:00Z";

const Widget = {
  apiVersion: "example.com/v1",
  kind: "Widget",
  plural: "widgets",
  namespaced: true,
};
const RESOURCES = [...Object.values(kinds), Widget].filter((value) =>
  "plural" in value
) as Resource[];
const store = new Map<string, KubeObject[]>(RESOURCES.map(({ plural }) => [plural, []]));

const FIELDS = Object.fromEntries(
  ["annotations", "labels", "containers", "env", "ports", "resources", "volumes", "selector"]
    .map((field) => [`f:${field}`, { ".": {}, "f:name": {}, "f:value": {} }]),
);

function add(plural: string, metadata: object, rest: object = {}): void {
  const { apiVersion, kind } = RESOURCES.find((resource) => resource.plural === plural)!;
  const objects = store.get(plural)!;
  const common = {
    name: `${plural}-${objects.length}`,
    uid: crypto.randomUUID(),
    resourceVersion: "1",
    creationTimestamp: LONG_AGO,
    labels: { app: "shop", tier: "web" },
    managedFields: [{ manager: "shop", operation: "Update", time: LONG_AGO, fieldsV1: FIELDS }],
  };
  objects.push({ apiVersion, kind, metadata: { ...common, ...metadata }, ...rest } as KubeObject);
}

/** Adds this share of all the objects, spread over the namespaces from `first` on. */
function spread(share: number, plural: string, first: number, metadata = {}, rest = {}): void {
  for (let index = 0; index < Math.round(OBJECTS * share); index++) {
    const namespace = `namespaces-${first + index % (NAMESPACES - first)}`;
    add(plural, { namespace, ...metadata }, rest);
  }
}

const deleted = { deletionTimestamp: LONG_AGO, deletionGracePeriodSeconds: 0 };
const held = (finalizer: string): object => ({ ...deleted, finalizers: [finalizer] });
const payload = {
  spec: { nodeName: "ready", containers: [{ name: "main", args: ["x".repeat(1500)] }] },
};
const doomed = NAMESPACES / 20;
for (let index = 0; index < NAMESPACES; index++) {
  const metadata = index < doomed ? { deletionTimestamp: LONG_AGO } : {};
  add("namespaces", metadata, { spec: { finalizers: ["kubernetes"] } });
}
const managedFields = [{ manager: "operator", time: LONG_AGO, fieldsV1: { "f:status": {} } }];
spread(0.005, "widgets", 0, {
  ...held("example.com/cleanup"),
  ...READS_WHOLE && { managedFields },
});
spread(0.003, "configmaps", 0, held("example.com/backup"));
if (READS_WHOLE) {
  const overdue = { ...deleted, deletionGracePeriodSeconds: 30 };
  spread(0.0019, "pods", 0, overdue, { spec: { ...payload.spec, nodeName: "lost" } });
} else spread(0.0019, "secrets", 0, held("example.com/vault"));
const SHARES = {
  pods: 0.3,
  configmaps: 0.2,
  secrets: 0.15,
  replicasets: 0.2,
  services: 0.0381,
  widgets: 0.1,
};
const owner = { apiVersion: "apps/v1", kind: "Deployment", name: "web", uid: crypto.randomUUID() };
for (const [plural, share] of Object.entries(SHARES)) {
  const isOwned = plural === "pods" || plural === "replicasets";
  spread(share, plural, doomed, isOwned ? { ownerReferences: [owner] } : {}, payload);
}
add("validatingwebhookconfigurations", {}, {
  webhooks: [{
    name: "backup.example.com",
    clientConfig: { service: { namespace: "gone", name: "backup" } },
    rules: [{
      apiGroups: [""],
      apiVersions: ["v1"],
      resources: ["configmaps"],
      operations: ["UPDATE"],
    }],
  }],
});

function discovery(path: string): object | undefined {
  if (path === "/api") return { versions: ["v1"] };
  if (path === "/apis") {
    const versions = [...new Set(RESOURCES.map(({ apiVersion }) => apiVersion))];
    const groups = versions.filter((version) => version !== "v1").map((groupVersion) => ({
      name: groupVersion.split("/")[0],
      versions: [{ groupVersion }],
      preferredVersion: { groupVersion },
    }));
    return { groups };
  }
  const groupVersion = path.replace(/^\/apis?\//, "");
  const resources = RESOURCES.filter(({ apiVersion }) => apiVersion === groupVersion)
    .map(({ plural, kind, namespaced }) => {
      return { name: plural, kind, namespaced, verbs: ["get", "list", "watch", "delete"] };
    });
  return resources.length ? { groupVersion, resources } : undefined;
}

function answer({ pathname, searchParams }: URL, metadataOnly: boolean): [number, object] {
  const document = discovery(pathname);
  if (document) return [200, document];
  const [, namespace, plural, name] =
    /\/v\d\w*\/(?:namespaces\/([^/]+)\/)?([^/]+)(?:\/([^/]+))?$/.exec(pathname) ?? [];
  const [, wanted] = /^metadata\.name=(.*)/.exec(searchParams.get("fieldSelector") ?? "") ?? [];
  const all = (store.get(plural) ?? []).filter(({ metadata }) =>
    !wanted || metadata.name === wanted
  );
  const objects = namespace ? all.filter(({ metadata }) => metadata.namespace === namespace) : all;
  if (name) {
    const missing = {
      apiVersion: "v1",
      kind: "Status",
      status: "Failure",
      reason: "NotFound",
      code: 404,
    };
    const object = objects.find(({ metadata }) => metadata.name === name);
    return object ? [200, object] : [404, { ...missing, details: { name, kind: plural } }];
  }
  const start = Number(searchParams.get("continue"));
  const end = start + Number(searchParams.get("limit") ?? Infinity);
  const metadata = {
    resourceVersion: "1",
    continue: end < objects.length ? String(end) : undefined,
  };
  const page = objects.slice(start, end);
  if (!metadataOnly) {
    const { apiVersion, kind } = RESOURCES.find((resource) => resource.plural === plural) ?? Widget;
    return [200, { apiVersion, kind: `${kind}List`, metadata, items: page }];
  }
  const apiVersion = "meta.k8s.io/v1";
  const items = page.map(({ metadata }) => ({
    apiVersion,
    kind: "PartialObjectMetadata",
    metadata,
  }));
  return [200, { apiVersion, kind: "PartialObjectMetadataList", metadata, items }];
}

const rendered = new Map<string, [number, Uint8Array<ArrayBuffer>]>();
const onListen = ({ port }: Deno.NetAddr): void => console.log(`http://127.0.0.1:${port}`);
Deno.serve({ hostname: "127.0.0.1", port: 0, onListen }, ({ url, headers }) => {
  const metadataOnly = !!headers.get("accept")?.includes("PartialObjectMetadata");
  const key = `${metadataOnly} ${url}`;
  if (!rendered.has(key)) {
    const [status, body] = answer(new URL(url), metadataOnly);
    rendered.set(key, [status, new TextEncoder().encode(JSON.stringify(body))]);
  }
  const [status, bytes] = rendered.get(key)!;
  return new Response(bytes, { status, headers: { "content-type": "application/json" } });
});
