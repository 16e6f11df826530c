import { assertEquals, assertRejects } from "@std/assert";
import { ApiError, UsageError } from "../../../mod.ts";
import { typesCommand } from "../../../src/cli/types/command.ts";
import { resolveResource } from "../../../src/discovery/mod.ts";
import { CustomResourceDefinition } from "../../../src/kinds/mod.ts";
import { gadgetCrd, INVALID, load, VALID } from "../../cli/types_crd.ts";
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
});
