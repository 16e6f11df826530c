// Makes random requests. "{uid}" and "{rv}" stand for those of the object that a step addresses.
import SAMPLES from "../../data/delete-answers.json" with { type: "json" };
import { APPLY, JSON_PATCH, MERGE, STRATEGIC } from "../../support/raw.ts";

/** A small seeded generator (xorshift). */
export function randomOf(seed) {
  let bits = Math.imul(seed + 1, 0x9e3779b1) || 1;
  const next = () => {
    bits ^= bits << 13;
    bits ^= bits >>> 17;
    bits ^= bits << 5;
    return (bits >>> 0) / 2 ** 32;
  };
  const pick = (...choices) => choices[Math.floor(next() * choices.length)];
  return { pick, maybe: (chance, value) => next() < chance ? value : undefined };
}

const sample = (kind) => SAMPLES.find(({ object }) => object.kind === kind);
const container = ({ pick }) => ({ name: pick("c", "d"), image: pick("i", "j:1") });
const data = ({ pick, maybe }) => ({ [pick("k", "l")]: pick("1", "2"), m: maybe(0.3, "3") });
const custom = (kind, more) => ({
  path: `/apis/lab.example.com/v1/namespaces/{ns}/${kind === "Status" ? "statuses" : "widgets"}`,
  object: { apiVersion: "lab.example.com/v1", kind },
  change: (random) => ({ spec: { ...data(random), inner: random.maybe(0.3, data(random)) } }),
  ...more,
});
const workload = (kind) => ({
  ...sample(kind),
  change: ({ pick }) => ({ spec: { replicas: pick(0, 1, 2) } }),
  status: ({ pick }) => ({ replicas: pick(1, 2) }),
  scale: true,
});

/** Kinds whose answers are compared whole, since the fake knows their defaults. */
const CLOSELY = [
  { ...sample("ConfigMap"), change: (random) => ({ data: data(random) }) },
  {
    ...sample("Secret"),
    change: ({ pick }) => ({ data: { [pick("k", "l")]: pick("YQ==", "Yg==") } }),
  },
  { ...sample("Lease"), change: ({ pick }) => ({ spec: { holderIdentity: pick("x", "y") } }) },
  { ...sample("Namespace"), finalize: true },
  sample("Job"),
  sample("ServiceAccount"),
  workload("ReplicaSet"),
  {
    ...workload("Deployment"),
    change: (random) => ({
      spec: {
        replicas: random.pick(1, 2),
        template: {
          metadata: { labels: { a: "b" } },
          spec: {
            containers: [{
              ...container(random),
              env: random.maybe(0.4, [{ name: random.pick("X", "Y") }]),
            }],
          },
        },
      },
    }),
  },
  custom("Widget", { status: data }),
  custom("Status", {
    change: (random) => ({ spec: data(random), status: random.maybe(0.5, data(random)) }),
  }),
  ...[undefined, "node", "node"].map((nodeName) => ({
    path: sample("Pod").path,
    object: { ...sample("Pod").object, spec: { ...sample("Pod").object.spec, nodeName } },
    status: ({ pick }) => ({ phase: pick("Running", "Running", "Succeeded", "Failed") }),
    evict: true,
  })),
].map((kind) => ({ ...kind, whole: true }));

/** Kinds whose name is part of their meaning, or which the server changes by itself. */
const UNSUITED = /^(APIService|CustomResourceDefinition|IPAddress|FlowSchema|PriorityClass)$/;
const OTHERS = SAMPLES.filter(({ object }) => !UNSUITED.test(object.kind));

export const pickKind = ({ pick }) => pick(...pick(CLOSELY, CLOSELY, OTHERS));

function metadataOf({ pick, maybe }) {
  const owner = { apiVersion: "v1", kind: "ConfigMap", name: "o", uid: pick("1", "2") };
  const finalizer = () => pick("a.io/x", "a.io/x", "a.io/y", "orphan", "foregroundDeletion");
  return {
    labels: maybe(0.5, { [pick("x", "y")]: pick("1", "2") }),
    annotations: maybe(0.2, { note: pick("1", "2") }),
    finalizers: maybe(0.45, [...new Set(pick([], [finalizer()], [finalizer(), finalizer()]))]),
    ownerReferences: maybe(0.1, [{ ...owner, blockOwnerDeletion: maybe(0.5, true) }]),
    uid: maybe(0.1, pick("{uid}", "{uid}", "other")),
    resourceVersion: maybe(0.15, pick("{rv}", "{rv}", "1")),
    deletionTimestamp: maybe(0.02, "2020-01-01T00:00:00Z"),
    deletionGracePeriodSeconds: maybe(0.02, pick(0, 7)),
  };
}

function deleteOptions({ pick, maybe }) {
  return {
    propagationPolicy: maybe(0.5, pick("Background", "Foreground", "Orphan", maybe(0.1, "wrong"))),
    orphanDependents: maybe(0.08, pick(true, false)),
    // A short period could run out on the real clock in the middle of a round.
    gracePeriodSeconds: maybe(0.4, pick(0, 0, -1, 600, 1200)),
    dryRun: maybe(0.2, ["All"]),
    preconditions: maybe(0.25, {
      uid: maybe(0.7, pick("{uid}", "{uid}", "other")),
      resourceVersion: maybe(0.4, pick("{rv}", "{rv}", "1")),
    }),
  };
}

/** Always a new count: a scale that changes nothing makes the real server split an entry of managedFields. */
let replicas = 10;

const queryOf = (values) =>
  `?${new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined))}`;

/** One request for the object `name`. `round` is a label that all objects of this round have. */
export function stepOf(random, kind, name, round) {
  const { pick, maybe } = random;
  const { path, object: { apiVersion, kind: kindName } } = kind;
  const at = `${path}/${name}`;
  const query = (more) =>
    queryOf({ dryRun: maybe(0.1, "All"), fieldManager: pick("one", "two"), ...more });
  const whole = (more) => {
    const metadata = { ...metadataOf(random), name, ...more };
    const change = kind.change?.(random);
    const spec = kind.object.spec ?? change?.spec
      ? { ...kind.object.spec, ...change?.spec }
      : undefined;
    return {
      ...kind.object,
      ...change,
      spec,
      metadata: { ...metadata, labels: { ...metadata.labels, round } },
    };
  };
  const partial = () => ({ metadata: metadataOf(random), ...maybe(0.5, kind.change?.(random)) });
  const status = () => ({
    apiVersion,
    kind: kindName,
    metadata: { name },
    status: kind.status(random),
  });
  const options = { apiVersion: "v1", kind: "DeleteOptions", ...deleteOptions(random) };
  const { preconditions, ...flat } = deleteOptions(random);
  const creating = () => ["POST", path + query(), whole()];
  const deleting = () => ["DELETE", at, options];
  const jsonOperation = () =>
    pick(
      { op: "remove", path: "/metadata/finalizers/0" },
      { op: "add", path: "/metadata/finalizers/-", value: "a.io/z" },
      { op: "test", path: "/metadata/uid", value: pick("{uid}", "other") },
      { op: pick("add", "replace"), path: "/metadata/labels/x", value: "3" },
      { op: pick("copy", "move"), from: "/metadata/labels/x", path: "/metadata/labels/y" },
      { op: "test", path: "/metadata/annotations", value: null },
    );
  const directives = () =>
    pick(
      { "$deleteFromPrimitiveList/finalizers": ["a.io/x"] },
      { ownerReferences: [{ $patch: "delete", uid: "1" }] },
      { labels: { $patch: "replace", round } },
    );
  const choices = [
    creating,
    creating,
    creating,
    deleting,
    deleting,
    deleting,
    () => ["DELETE", at + queryOf({ ...flat, ...preconditions })],
    () => [
      "DELETE",
      path + queryOf({ labelSelector: `round=${round},${pick("x", "!x", "y=1")}` }),
      { ...options, preconditions: undefined },
    ],
    () => ["PUT", at + query(), whole({ resourceVersion: maybe(0.7, "{rv}") })],
    () => ["PATCH", at + query(), { metadata: { finalizers: null } }, MERGE],
    () => ["PATCH", at + query(), partial(), MERGE],
    () => ["PATCH", at + query(), pick(partial(), { metadata: directives() }), STRATEGIC],
    () => [
      "PATCH",
      at + query(),
      [jsonOperation(), maybe(0.3, jsonOperation())].filter(Boolean),
      JSON_PATCH,
    ],
    kind.whole && (() => ["PATCH", at + query({ force: maybe(0.5, true) }), whole(), APPLY]),
    kind.whole && (() => ["PATCH", at + query({ force: maybe(0.5, true) }), whole(), APPLY]),
    kind.status && (() => ["PATCH", `${at}/status${query()}`, status(), pick(MERGE, APPLY)]),
    kind.scale &&
    (() => ["PATCH", `${at}/scale${query()}`, { spec: { replicas: ++replicas } }, MERGE]),
    kind.finalize &&
    (() => ["PUT", `${at}/finalize${query()}`, {
      ...whole(),
      spec: { finalizers: pick([], ["a.io/x"]) },
    }]),
    kind.evict &&
    (() => ["POST", `${at}/eviction`, {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name },
      deleteOptions: options,
    }]),
  ];
  return pick(...choices.filter(Boolean))();
}
