// What the fake does beyond a real server's verdicts, which tests/live/fake/fidelity_test.ts compares.
import { assert, assertEquals, assertThrows } from "@std/assert";
import * as fc from "fast-check";
import * as z from "zod/mini";
import { defineResource, parseQuantity, UsageError } from "../../mod.ts";
import { canonicalQuantity } from "../../src/fake/schema/quantity.ts";
import { MISTAKES } from "../live/fake/fidelity/mistakes.ts";
import { crd, object, pod, service, string } from "../live/fake/fidelity/objects.ts";
import { collectionOf, prepare } from "../live/fake/fidelity/run.ts";
import { VALID } from "../live/fake/fidelity/valid.ts";
import { start } from "./helpers.ts";

const named = (name, given, more) => ({ ...given, metadata: { name, ...more } });
const warningOf = (answer) => answer.headers.get("warning") ?? "";
const skeleton = { apiVersion: "v1", kind: "Pod", metadata: { name: "a" } };
const PODS = collectionOf(skeleton);
const SERVICES = collectionOf(service());

Deno.test("a mistake is stored with a warning, and refused only with validate", async () => {
  const accepted = await start().send("POST", PODS, skeleton);
  assertEquals(accepted.status, 201);
  assert(/A real server would refuse.*spec.containers: Required/.test(warningOf(accepted)));
  const { send } = start({ validate: true });
  assertEquals((await send("POST", PODS, skeleton)).status, 422);
  assertEquals((await send("GET", `${PODS}/a`)).status, 404);
});

Deno.test("a seeded skeleton can be changed without a warning of what it always lacked", async () => {
  const { send } = start({ objects: [skeleton] });
  const answer = await send("PATCH", `${PODS}/a`, { metadata: { labels: { a: "b" } } });
  assertEquals([answer.status, warningOf(answer)], [200, ""]);
  assertThrows(() => start({ objects: [skeleton], validate: true }), UsageError, "spec.containers");
});

Deno.test("Services get distinct addresses and ports, which a delete frees", async () => {
  const { send } = start({ validate: true });
  const create = (name, spec, query = "") =>
    send("POST", SERVICES + query, named(name, service({ type: "NodePort", ...spec })));
  const specs = [];
  for (let i = 0; i < 50; i++) specs.push((await create(`s${i}`)).body.spec);
  assertEquals(new Set(specs.flatMap((it) => [it.clusterIP, it.ports[0].nodePort])).size, 100);

  const [{ clusterIP, ports }] = specs;
  assert(/IP is already allocated/.test((await create("b", { clusterIP })).body.message));
  assert(/port is already allocated/.test((await create("b", { ports })).body.message));
  await send("DELETE", `${SERVICES}/s0`);
  assertEquals((await create("a", { clusterIP, ports }, "?dryRun=All")).status, 201);
  assertEquals((await create("b", { clusterIP, ports })).status, 201);
  await send("PATCH", `${SERVICES}/b`, { spec: { type: "ClusterIP" } });
  assertEquals((await create("c", { ports })).status, 201);
});

Deno.test("a new pod, claim or Ingress gets the cluster's default class", async () => {
  const marked = (group, kind, more) => ({
    apiVersion: `${group}.k8s.io/v1`,
    kind,
    metadata: {
      name: "usual",
      annotations: { [`${kind.toLowerCase()}.kubernetes.io/is-default-class`]: "true" },
    },
    ...more,
  });
  const { send } = start({
    objects: [
      marked("storage", "StorageClass"),
      marked("networking", "IngressClass"),
      marked("scheduling", "PriorityClass", { value: 7, globalDefault: true }),
    ],
  });
  const specOf = async (given) =>
    (await send("POST", collectionOf(given), named("a", given))).body.spec;
  assertEquals((await specOf(VALID["a claim"])).storageClassName, "usual");
  assertEquals((await specOf(VALID["an Ingress"])).ingressClassName, "usual");
  const { priority, priorityClassName } = await specOf(pod());
  assertEquals([priority, priorityClassName], [7, "usual"]);
});

const describe = (spec) =>
  defineResource({
    apiVersion: "example.com/v1",
    kind: "Gadget",
    plural: "gadgets",
    namespaced: true,
    schema: z.object({ spec }),
  });
const gadget = (name, spec) => ({
  apiVersion: "example.com/v1",
  kind: "Gadget",
  metadata: { name },
  spec,
});
const GADGETS = collectionOf(gadget());

Deno.test("a descriptor is held to its schema's CRD", async () => {
  const resources = [describe(z.object({ size: z.int(), mode: z._default(z.string(), "fast") }))];
  const strict = start({ resources, validate: true }).send;
  const refused = await strict("POST", GADGETS, gadget("a", { size: "1" }));
  assertEquals([refused.status, refused.body.details.causes[0].field], [422, "spec.size"]);
  const pruned = await strict("POST", GADGETS, gadget("a", { size: 1, other: 1 }));
  assertEquals(pruned.body.spec, { size: 1, mode: "fast" });

  const lenient = start({ resources }).send;
  const kept = await lenient("POST", GADGETS, gadget("a", { size: "1", other: 1 }));
  assertEquals(kept.body.spec, { size: "1", other: 1 });
  assert(/drop the unknown field .*spec.other.*would refuse.*spec.size/.test(warningOf(kept)));
  assertEquals(warningOf(await lenient("POST", GADGETS, gadget("b", { size: 1 }))), "");
});

Deno.test("a schema that no CRD can express takes any fields, and validate says so", async () => {
  const resources = [describe(z.object({ when: z.date() }))];
  for (const validate of [false, true]) {
    const answer = await start({ resources, validate }).send(
      "POST",
      GADGETS,
      gadget("a", { b: 1 }),
    );
    assertEquals(answer.body.spec, { b: 1 });
    assertEquals(/cannot check a Gadget.*spec.when/.test(warningOf(answer)), validate);
  }
});

Deno.test("CEL rules are not evaluated, and one warning says so", async () => {
  const ruled = crd(object({ a: string }, { "x-kubernetes-validations": [{ rule: "false" }] }));
  const created = await start().send("POST", collectionOf(ruled), ruled);
  assert(/does not evaluate the CEL rules.*gadgets.example.com/.test(warningOf(created)));
  const { send } = start({ objects: [ruled], validate: true });
  const [first, second] = [
    await send("POST", GADGETS, gadget("a", {})),
    await send("POST", GADGETS, gadget("b", {})),
  ];
  assertEquals([first.status, /CEL/.test(warningOf(first)), warningOf(second)], [201, true, ""]);
});

Deno.test("no cause or warning quotes a Secret's data", async () => {
  const stringData = { ".dockerconfigjson": "hunter2", "a/b": "hunter2" };
  const secret = {
    apiVersion: "v1",
    kind: "Secret",
    type: "kubernetes.io/dockerconfigjson",
    stringData,
  };
  const warning = warningOf(await start().send("POST", collectionOf(secret), named("a", secret)));
  assert(/dockerconfigjson/.test(warning) && !/hunter2|aHVudGVy/.test(warning), warning);
});

Deno.test("a canonical quantity has the same amount, and stays as it is", () => {
  const suffix = fc.constantFrom("", "n", "m", "k", "G", "Ki", "Gi", "e3", "e-2");
  const quantity = fc.tuple(fc.nat(5000), fc.constantFrom("", ".5", ".000", ".125"), suffix);
  const holds = fc.property(quantity, (parts) => {
    const canonical = canonicalQuantity(parts.join(""));
    assertEquals(parseQuantity(canonical), parseQuantity(parts.join("")));
    assertEquals(canonicalQuantity(canonical), canonical);
  });
  return fc.assert(holds, { seed: 1, numRuns: 500 });
});

Deno.test("the checks cope with an object that lacks any one of its fields", async () => {
  const { send } = start();
  await prepare(send);
  const pathsIn = (value, path = []) =>
    Object.entries(typeof value === "object" && value || {})
      .flatMap(([key, inner]) => [[...path, key], ...pathsIn(inner, [...path, key])]);
  const seen = new Set();
  for (const given of [...Object.values(VALID), ...Object.values(MISTAKES)]) {
    if (Array.isArray(given)) continue;
    for (const path of pathsIn(given)) {
      const id = `${given.kind}.${path}`.replace(/\d+/g, "");
      if (seen.size === seen.add(id).size) continue;
      const copy = structuredClone({ ...given, metadata: { name: "a", ...given.metadata } });
      path.slice(0, -1).reduce((value, key) => value[key], copy)[path.at(-1)] = null;
      const { status, body } = await send("POST", `${collectionOf(given)}?dryRun=All`, copy);
      assert(status < 500, `${id}: ${body.message}`);
    }
  }
});

Deno.test("a quantity of a million digits is refused, not worked out", () => {
  const spec = { hard: { cpu: "1" + "0".repeat(1e6) } };
  const objects = [{ apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "a" }, spec }];
  assertThrows(() => start({ objects }), UsageError, "must be of type quantity");
});
