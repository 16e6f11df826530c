import { assertEquals, assertRejects } from "@std/assert";
import { ApiError, UsageError } from "../../../mod.ts";
import { typesCommand } from "../../../src/cli/types/command.ts";
import { resolveResource } from "../../../src/discovery/mod.ts";
import { CustomResourceDefinition } from "../../../src/kinds/mod.ts";
import { gadgetCrd, INVALID, load, SPEC, VALID } from "../../cli/types_crd.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { eventually } from "../../support/context.ts";

clusterSuite("kubefetch types", { real: true }, {
  async "a module from the cluster's CRD agrees with the server on what is valid"({ kube, api }) {
    await kube.api(CustomResourceDefinition).create(gadgetCrd());
    await eventually(() => resolveResource(kube, "gdt"));
    const host = {
      readFile: () => Promise.resolve(undefined),
      connect: () => Promise.resolve(kube),
    };
    const source = await typesCommand("gadgets.example.com", host);
    for (const name of ["gdt", "Gadget", "crd/gadgets.example.com"]) {
      assertEquals(await typesCommand(name, host), source);
    }
    await assertRejects(() => typesCommand("deploy", host), UsageError, "@kubefetch/client/kinds");

    const gadgets = api((await load(source)).Gadget);
    const create = (spec) => gadgets.create({ metadata: { generateName: "a-" }, spec });
    for (const spec of VALID) assertEquals((await create(spec)).spec, { mode: "fast", ...spec });
    for (const spec of INVALID) await assertRejects(() => create(spec), ApiError, "422");
  },

  async "a null that the server keeps has a type, and an embedded object needs no uid"(context) {
    const { kube, api } = context;
    const metadata = { type: "object", properties: { creationTimestamp: { type: "string" } } };
    const claim = { ...SPEC.properties.embedded, properties: { metadata } };
    const spec = { ...SPEC, properties: { ...SPEC.properties, claim } };
    const crd = gadgetCrd({ kind: "Gizmo", spec });
    delete crd.spec.names.shortNames;
    await kube.api(CustomResourceDefinition).create(crd);
    const readFile = () => Promise.resolve(new TextEncoder().encode(JSON.stringify(crd)));
    const gizmos = api((await load(await typesCommand("crd.json", { readFile }))).Gizmo);
    await eventually(() => gizmos.list());

    // Each answer goes through the module's schema, so a null that it lacks would throw.
    const create = async (more) =>
      (await gizmos.create({ metadata: { generateName: "a-" }, spec: { name: "a", ...more } }))
        .spec;
    const optional = Object.keys(spec.properties).filter((key) => key !== "name");
    const nulls = Object.fromEntries(optional.map((key) => [key, null]));
    assertEquals(await create(nulls), { name: "a", mode: "fast", note: null });
    const embedded = { apiVersion: "v1", kind: "Pod", metadata: { creationTimestamp: null } };
    await create({ labels: { a: null }, limits: { a: null, b: { max: null } } });
    await create({ open: { known: null, more: null }, embedded, claim: embedded });
  },
});
