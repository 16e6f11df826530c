// Spoils valid requests at random. Whatever comes, the fake answers, and goes on working.
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import SAMPLES from "../data/delete-answers.json" with { type: "json" };
import { APPLY, JSON_PATCH, MERGE, STRATEGIC } from "../support/raw.ts";
import { start } from "./helpers.ts";

const CRD = SAMPLES.find(({ object }) => object.kind === "CustomResourceDefinition").object;
const version = { ...CRD.spec.versions[0], selectableFields: [{ jsonPath: ".a" }] };
const scale = { specReplicasPath: ".spec.n", statusReplicasPath: ".status.n" };
const properties = {
  spec: { type: "array", items: { type: "object" }, "x-kubernetes-list-type": "set" },
};
const RICH_CRD = {
  ...CRD,
  spec: {
    ...CRD.spec,
    versions: [{
      ...version,
      subresources: { status: {}, scale },
      schema: { openAPIV3Schema: { type: "object", properties } },
    }],
  },
};
const GIZMO = {
  path: "/apis/kinds.example.com/v1/namespaces/{ns}/gizmos",
  object: {
    apiVersion: "kinds.example.com/v1",
    kind: "Gizmo",
    metadata: { name: "g" },
    spec: [{}],
  },
};
const ofKind = (pattern) => SAMPLES.filter(({ object }) => pattern.test(object.kind));
const managedFields = [{
  manager: "x",
  operation: "Apply",
  apiVersion: "v1",
  fieldsType: "FieldsV1",
  fieldsV1: { "f:metadata": { "k:{": {} } },
}];

const junk = fc.constantFrom(
  undefined,
  undefined,
  null,
  null,
  "",
  "x",
  -1,
  2n ** 62n,
  true,
  [],
  [null],
  [{}],
  [[]],
  {},
  { $patch: "delete" },
  { $patch: "replace" },
  { $retainKeys: [] },
  { "$setElementOrder/containers": [null] },
  { managedFields },
  { constructor: null },
);

function placesIn(value, path = []) {
  const inner = typeof value === "object" && value ? Object.entries(value) : [];
  return inner.flatMap(([key, item]) => [[...path, key], ...placesIn(item, [...path, key])]);
}

function spoil(object, changes) {
  const copy = structuredClone({ ...object, status: { conditions: [{ type: "Ready" }] } });
  for (const [index, value] of changes) {
    const places = placesIn(copy);
    const path = places[index % places.length];
    path.slice(0, -1).reduce((it, key) => it[key], copy)[path.at(-1)] = structuredClone(value);
  }
  return copy;
}

const step = fc.tuple(
  fc.constantFrom(
    ["POST"],
    ["PUT"],
    ["DELETE"],
    ["GET"],
    ...[MERGE, JSON_PATCH, STRATEGIC, APPLY, APPLY].map((it) => ["PATCH", it]),
  ),
  fc.constantFrom("", "", "", "/status", "/scale", "/eviction", "/finalize"),
  fc.array(fc.tuple(fc.nat(999), junk), { maxLength: 2 }),
);
const sample = fc.oneof(
  fc.constantFrom(...SAMPLES),
  fc.constantFrom(
    ...ofKind(/^(Pod|PodDisruptionBudget|Namespace|Deployment|Job|ReplicationController)$/),
  ),
  fc.constantFrom(GIZMO, { ...ofKind(/^CustomResourceDefinition$/)[0], object: RICH_CRD }),
);

Deno.test("no request makes the fake throw", async () => {
  const property = fc.asyncProperty(
    sample,
    fc.array(step, { minLength: 6, maxLength: 10 }),
    async (kind, steps) => {
      const { fake, send } = start({ objects: [RICH_CRD] });
      const { path, object } = JSON.parse(JSON.stringify(kind).replaceAll("{ns}", "default"));
      await send("POST", path, object);
      for (const [[method, type], subresource, changes] of steps) {
        const address = method === "POST" && !subresource
          ? path
          : `${path}/${object.metadata.name}${subresource}`;
        const spoilt = spoil(object, changes);
        const body = type === JSON_PATCH ? [{ op: "replace", path: "", value: spoilt }] : spoilt;
        const answer = await send(
          method,
          `${address}?fieldManager=m`,
          /^(GET|DELETE)$/.test(method) ? undefined : body,
          type,
        );
        assert(answer.status < 400 || answer.status === 404 || answer.body.kind === "Status");
        await send("POST", GIZMO.path.replace("{ns}", "default"), GIZMO.object);
      }
      fake.advance(60_000);
      assertEquals((await send("GET", "/apis")).status, 200);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: Number(Deno.env.get("KUBEFETCH_RUNS") || 300) });
});
