import { assert, assertEquals } from "@std/assert";
import { defineResource, isStatus } from "../../../mod.ts";
import * as kinds from "../../../src/kinds/mod.ts";
import RECORDED from "../../data/delete-answers.json" with { type: "json" };
import { clusterSuite } from "../../support/cluster.ts";

/** The kind's descriptor, under a beta version where the server has no stable one. */
async function served(kube, { apiVersion, kind }) {
  const stable = Object.values(kinds).find((k) => k.apiVersion === apiVersion && k.kind === kind);
  assert(stable, `./kinds lacks ${kind}`);
  if (apiVersion === "v1") return stable;
  const { versions } = await (await kube.request(`/apis/${apiVersion.split("/")[0]}`)).json();
  const candidates = versions.map(({ groupVersion }) => groupVersion);
  for (const candidate of [apiVersion, ...candidates].filter((v) => candidates.includes(v))) {
    const { resources } = await (await kube.request(`/apis/${candidate}`)).json();
    if (resources.some(({ name }) => name === stable.plural)) {
      return defineResource({ ...stable, apiVersion: candidate });
    }
  }
  throw new Error(`The server does not serve ${kind}`);
}

clusterSuite("every built-in kind", { controllers: false }, {
  async "state agrees with a following GET"({ kube, api, ns, version }) {
    const recorded = RECORDED.filter(({ versions }) => versions[version]);
    assert(recorded.length >= 46, `only ${recorded.length} kinds are recorded for ${version}`);
    for (const { object, versions } of recorded) {
      const objects = api(await served(kube, object));
      const draft = JSON.parse(JSON.stringify(object).replaceAll("{ns}", ns));
      const created = await objects.create({ ...draft, apiVersion: objects.resource.apiVersion });
      const dry = await objects.delete(created, { dryRun: true });
      const { state, data } = await objects.delete(created.metadata.name);
      const { answer, stillThere } = versions[version];
      assertEquals(isStatus(data), answer === "Status", object.kind);
      assertEquals(
        [state, dry.state],
        Array(2).fill(stillThere ? "terminating" : "gone"),
        object.kind,
      );
      // The server itself removes an unused CRD a moment later.
      if (object.kind === "CustomResourceDefinition") await objects.waitUntilGone(created);
      else assertEquals(!!await objects.find(created), state === "terminating", object.kind);
    }
  },
});
