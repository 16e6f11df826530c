// Odd and malformed requests, as `[method, path, body?, contentType?, headers?]`, in order.
import { APPLY, JSON_PATCH, MERGE, STRATEGIC } from "../../support/raw.ts";

const MAPS = "/api/v1/namespaces/odd/configmaps";
const PODS = "/api/v1/namespaces/odd/pods";
const DEPLOYMENT = "/apis/apps/v1/namespaces/odd/deployments";
const GADGETS = "/apis/odd.example.com/v1/namespaces/odd/gadgets";
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

const map = (metadata, more) => ({ apiVersion: "v1", kind: "ConfigMap", metadata, ...more });
const gadget = (name, spec, more) => (
  { apiVersion: "odd.example.com/v1", kind: "Gadget", metadata: { name }, spec, ...more }
);
const select = (path, key, selectors) =>
  selectors.map((text) => ["GET", `${path}?${key}=${encodeURIComponent(text)}`]);
const named = (...names) => names.map((name) => ({ name, image: "i" }));
const inPodSpec = (spec) => ({ spec: { template: { spec } } });
const deployment = (podSpec, more) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "d" },
  spec: {
    selector: { matchLabels: { a: "b" } },
    template: { metadata: { labels: { a: "b" } }, spec: podSpec },
    ...more,
  },
});

const spec = {
  type: "object",
  required: ["size"],
  properties: {
    size: { type: "integer", minimum: 1, maximum: 9 },
    colour: { type: "string", enum: ["red", "blue"], default: "red" },
    note: { type: "string", nullable: true, pattern: "^a" },
    tags: { type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" },
    ports: {
      type: "array",
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
      items: {
        type: "object",
        required: ["name"],
        properties: { name: { type: "string" }, port: { type: "integer" } },
      },
    },
  },
};
const version = {
  served: true,
  schema: { openAPIV3Schema: { type: "object", properties: { spec, status: { type: "object" } } } },
  subresources: {
    status: {},
    scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" },
  },
  selectableFields: [{ jsonPath: ".spec.colour" }],
};
export const GADGET_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "gadgets.odd.example.com" },
  spec: {
    group: "odd.example.com",
    scope: "Namespaced",
    names: { kind: "Gadget", plural: "gadgets" },
    versions: [{ ...version, name: "v1", storage: true }, {
      ...version,
      name: "v2",
      storage: false,
    }],
  },
};

// deno-fmt-ignore
export const REQUESTS = {
  "bodies": [
    ["POST", "/api/v1/namespaces", { metadata: { name: "odd" } }],
    ...["", "{", "[]", "7", "null", '{"metadata":3}', '{"metadata":{"name":7}}'].map((text) => ["POST", MAPS, text]),
    ["POST", MAPS, map({ name: "a", labels: { x: "1", n: "5" } }, { data: { k: "v" } })],
    ["POST", MAPS, map({ name: "b", labels: { x: "" } }, { unknown: 1, data: {} })],
    ["POST", `${MAPS}?fieldValidation=Strict`, map({ name: "c" }, { unknown: 1 })],
    ["POST", `${MAPS}?fieldValidation=wrong`, map({ name: "c" })],
    ["POST", `${MAPS}?dryRun=true`, map({ name: "c" })],
    ["POST", MAPS, map({ name: "c" }, { data: { k: 1 } })],
    ["POST", MAPS, map({ name: "c" }, { binaryData: { k: "not base64" } })],
    ["POST", MAPS, map({ name: "c" }, { kind: "Secret" })],
    ["POST", MAPS, map({ name: "c" }, { apiVersion: "apps/v1" })],
    ["POST", MAPS, map({ name: "c" }), "text/plain"],
    ["POST", MAPS, "metadata:\n  name: yaml\ndata:\n  __proto__: x\n", "application/yaml"],
    ["POST", MAPS, map({ name: "c" }, { data: { k: "x".repeat(3_200_000) } })],
    ...[{}, { name: "A" }, { name: "a".repeat(254) }, { name: "A", generateName: "AA-" }, { name: "c", namespace: "default" },
      { name: "c", labels: { "a b": "c" } }, { name: "c", labels: { a: "-" } }, { name: "c", annotations: { "/": "" } },
      { name: "c", finalizers: ["x"] }, { name: "c", finalizers: [null] }, { name: "c", ownerReferences: [{}] },
      { name: "c", resourceVersion: "5" }, { name: "c", creationTimestamp: "today" },
    ].map((metadata) => ["POST", MAPS, map(metadata)]),
    ["POST", "/api/v1/namespaces/none/configmaps", map({ name: "c" })],
    ["PUT", "/api/v1/namespaces/none/configmaps/c", map({ name: "c" })],
    ["PATCH", "/api/v1/namespaces/none/configmaps/c", {}],
    ["DELETE", "/api/v1/namespaces/none/configmaps/c"],
    ["PUT", `${MAPS}/a`, map({ name: "b" })],
    ["PUT", `${MAPS}/a`, map({})],
    ["DELETE", `${MAPS}/a`, { dryRun: ["x"] }],
    ["DELETE", `${MAPS}/a?gracePeriodSeconds=soon`],
    ["DELETE", "/api/v1/namespaces/default"],
    ["POST", "/api/v1/namespaces/odd/secrets", { metadata: { name: "s" }, stringData: { k: "é" }, immutable: true }],
    ["PATCH", "/api/v1/namespaces/odd/secrets/s", { data: { k: "" } }],
  ],
  "paths": [
    ["GET", "/api/v1/configmaps/a"], ["GET", `${MAPS}/a/status`], ["GET", `${MAPS}/a/b/c`], ["GET", `${MAPS}/a%25`],
    ["GET", "/api/v1/namespaces/odd/nodes"], ["GET", "/api/v2/pods"], ["GET", "/apis/apps/v9"], ["GET", "/apis/apps/v1/none"],
    ["GET", "/apis/apps/v9/deployments"], ["GET", "/apis/none"], ["GET", "/apis/odd.example.com/v1/none"], ["GET", "/apis/odd.example.com"],
    ["POST", `${MAPS}/a`, {}], ["PUT", MAPS, {}], ["PATCH", MAPS, {}], ["POST", "/api/v1/configmaps", map({ name: "c" })],
    ["GET", "/api/v1/namespaces/odd/status"], ["GET", "/api/v1/namespaces/odd/finalize"], ["GET", `${PODS}/p/eviction`],
    ["GET", MAPS, undefined, undefined, { accept: "text/html" }],
    ["GET", MAPS, undefined, undefined, { accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1" }],
    ["GET", `${MAPS}/a`, undefined, undefined, { accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1" }],
  ],
  "selectors and paging": [
    ...select(MAPS, "labelSelector", ["x", "!x", "x=1", "x==1", "x!=1", "x=", "x in (1,2)", "x in ()", "x notin (1,)", "n>4", "n<4",
      " x = 1 , n ", " ", "x,", ",", "=", "x=1=2", "x in 1", "x in (1", "n>a", "!x=1", "a b", "x=-", "in", "in in (in)", "x\0y=1", "x \0y"]),
    ...select(MAPS, "fieldSelector", ["metadata.name=a", "metadata.name!=a", "metadata.name==a,metadata.namespace=odd", ",", "=",
      "metadata.name=a\\,b", "metadata.name=a\\b", "metadata.name=a=b", "metadata.name", "data.k=v", " metadata.name=a"]),
    ["POST", PODS, { metadata: { name: "p" }, spec: { containers: named("c"), nodeName: "n" } }],
    ...select(PODS, "fieldSelector", ["spec.nodeName=n", "spec.nodeName=", "status.phase!=Pending", "spec.hostNetwork=false", "spec.priority=0"]),
    ...select("/api/v1/nodes", "fieldSelector", ["metadata.namespace=a"]),
    ...["limit=2", "limit=1&labelSelector=x", "limit=x", "limit=-1", "continue=x", "resourceVersionMatch=Exact", "watch=1&labelSelector=%3D",
      "watch=1&timeoutSeconds=x", "watch=1&sendInitialEvents=true"].map((query) => ["GET", `${MAPS}?${query}`]),
  ],
  "patches": [
    ...[[{}, "application/json"], ["{", MERGE], ["[]", MERGE], ["{}", JSON_PATCH], ["[]", STRATEGIC], [{ data: { k: 1 } }, MERGE],
      [{ data: { k: 1 } }, STRATEGIC], [{ metadata: { name: "z" } }, MERGE], [{ metadata: null }, MERGE], [{ kind: "Secret" }, MERGE],
      [[{ op: "none", path: "/data" }], JSON_PATCH], [[{ op: "remove", path: "/data/none" }], JSON_PATCH],
      [[{ op: "add", path: "/none/x", value: 1 }], JSON_PATCH], [[{ op: "replace", path: "/data/new", value: "1" }], JSON_PATCH],
      [[{ op: "add", path: "/metadata/annotations", value: {} }, { op: "add", path: "/metadata/annotations/a~1b", value: "1" }], JSON_PATCH],
      [{ $patch: "wrong" }, STRATEGIC], [{ metadata: { managedFields: [] } }, MERGE], [{ metadata: { managedFields: [{}] } }, MERGE],
      [{ data: { later: "1" } }, MERGE], [map({ name: "a" }), APPLY],
    ].map(([body, type]) => ["PATCH", `${MAPS}/a`, body, type]),
    ["PATCH", `${MAPS}/a?force=true`, {}],
    ...[map({ name: "a" }, { data: { k: "other" } }), map({ name: "a" }, { data: { z: "1" } }), map({}, { data: { z: "2" } }), map({ name: "z" }), {},
      map({ name: "a" }, { unknown: 1 }), map({ name: "a" }, { data: { k: 1 } }), map({ name: "a", managedFields: [{}] }),
      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  y2: b\n", ":\n- ]",
    ].map((body) => ["PATCH", `${MAPS}/a?fieldManager=m`, body, APPLY]),
    ["POST", MAPS, map({ name: "emptied", annotations: { a: "1" }, finalizers: ["a.io/x"] })],
    ...[{ a: "2" }, undefined].map((annotations) => ["PATCH", `${MAPS}/emptied?fieldManager=m&force=true`, map({ name: "emptied", annotations }), APPLY]),
    ["PATCH", `${MAPS}/emptied?fieldManager=twice`, { metadata: { finalizers: ["a.io/x", "a.io/x"] } }],
    ["POST", DEPLOYMENT, deployment({ containers: named("a", "b", "c") })],
    ...[{ containers: named("d") }, { containers: named("c", "e", "a") }, { containers: [{ name: "b", $patch: "delete" }] },
      { containers: [{ name: "a", env: [{ name: "X", value: "1" }], args: ["1"] }] }, { containers: [{ name: "a", args: ["2"], env: [{ name: "Y" }] }] },
      { "$setElementOrder/containers": [{ name: "a" }, { name: "d" }] }, { containers: [{ image: "x" }] },
      { containers: [...named("x", "y"), { $patch: "replace" }] },
    ].map((podSpec) => ["PATCH", `${DEPLOYMENT}/d`, inPodSpec(podSpec), STRATEGIC]),
    ["PATCH", `${DEPLOYMENT}/d`, { spec: { strategy: { $retainKeys: ["type"], type: "Recreate" } } }, STRATEGIC],
    ...[["one", ["p", "q"]], ["two", ["r", "q"]], ["one", ["q", "p"]], ["one", ["s"]], ["two", ["y", "x"]], ["two", ["s", "s"]]]
      .map(([manager, names]) => ["PATCH", `${DEPLOYMENT}/d?fieldManager=${manager}`, deployment({ containers: named(...names) }), APPLY]),
    ["GET", `${DEPLOYMENT}/d/scale`],
    ...[2, -1, 0, 3].map((replicas) => ["PUT", `${DEPLOYMENT}/d/scale`, { metadata: { name: "d" }, spec: { replicas } }]),
    ["PATCH", `${DEPLOYMENT}/d?fieldManager=one`, deployment({ containers: named("s") }, { replicas: 5 }), APPLY],
  ],
  "custom objects": [
    ...[{ size: 1, unknown: 1, note: null, tags: ["a"] }, {}, { size: 1, note: 1 }, { size: 10 }, { size: 1, colour: "green" }, { size: 1, note: "b" }]
      .map((spec) => ["POST", GADGETS, gadget("g", spec)]),
    ["POST", GADGETS, { metadata: { name: "h" } }],
    ["POST", GADGETS, gadget("h", { size: 1 }, { kind: "Other" })],
    ["POST", GADGETS, gadget("h", { size: 1 }, { apiVersion: "odd.example.com/v2" })],
    ["GET", GADGETS.replace("v1", "v2")],
    ...select(GADGETS, "fieldSelector", ["spec.colour=red", "spec.colour=blue", "spec.size=1"]),
    ["PUT", `${GADGETS}/g`, gadget("g", { size: 2 })],
    ["PATCH", `${GADGETS}/g`, {}, STRATEGIC],
    ["GET", `${GADGETS}/g/none`],
    ...[["one", { tags: ["b"], ports: [{ name: "a", port: 1 }] }], ["two", { tags: ["c"], ports: [{ name: "a", port: 2 }] }],
      ["two", { tags: ["c", "b"], ports: [{ name: "b" }] }], ["one", {}],
    ].map(([manager, spec]) => ["PATCH", `${GADGETS}/g?fieldManager=${manager}`, gadget("g", spec), APPLY]),
    ["PATCH", `${GADGETS}/g/scale`, { spec: { replicas: 3 } }],
    ["GET", `${GADGETS}/g`],
    ["POST", CRDS, { ...GADGET_CRD, metadata: { name: "other.odd.example.com" } }],
    ["DELETE", `${CRDS}/gadgets.odd.example.com`, { preconditions: { uid: "other" } }],
  ],
};
