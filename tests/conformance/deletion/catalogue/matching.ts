// Seeded random webhooks, all of which allow everything. The server shows which of them it calls.
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { entryOf } from "../../../../src/deletion/entry.ts";
import { Survey } from "../../../../src/deletion/survey.ts";
import { matchingWebhooks } from "../../../../src/deletion/webhooks.ts";
import * as kinds from "../../../../src/kinds/mod.ts";
import { crdOf, installCrd, podOf } from "../../../support/context.ts";
import { draft } from "../../../support/deletion.ts";
import { admissionServer, hookOf, patiently } from "./parts.ts";

function randomHooks(ns, group) {
  const one = (...values) => fc.constantFrom(...values).map((value) => [value]);
  const rule = fc.record({
    operations: one("*", "UPDATE", "DELETE"),
    apiGroups: one("*", "*", "", group),
    apiVersions: one("*", "*", "v1", "v2"),
    resources: one(
      "*",
      "*/*",
      "*/status",
      "pods",
      "pods/*",
      "pods/status",
      "widgets",
      "namespaces",
    ),
    scope: fc.constantFrom("*", "*", "Cluster", "Namespaced"),
  });
  const selector = fc.oneof(
    fc.constant({}),
    fc.constantFrom(
      { matchLabels: { case: ns } },
      { matchLabels: { case: "another" } },
      { matchExpressions: [{ key: "case", operator: "In", values: [ns, "another"] }] },
      { matchExpressions: [{ key: "case", operator: "NotIn", values: [ns] }] },
      { matchExpressions: [{ key: "constructor", operator: "Exists" }] },
      { matchExpressions: [{ key: "case", operator: "DoesNotExist" }] },
    ),
  );
  const hook = fc.record({
    rules: fc.array(rule, { minLength: 1, maxLength: 2 }),
    matchPolicy: fc.constantFrom("Exact", "Equivalent"),
    namespaceSelector: selector,
    objectSelector: selector,
  });
  return fc.sample(hook, { seed: 1, numRuns: 200 });
}

export const MATCHING = {
  "the webhooks that are said to match are those that the server calls": async (context) => {
    const { api, kube, ns, namespace } = context;
    const crd = crdOf();
    crd.spec.versions.push({ ...crd.spec.versions[0], name: "v2", storage: false });
    const Widget = await installCrd(kube, crd);
    const labelled = { labels: { case: ns } };
    const objects = [
      [kinds.Pod, await api(kinds.Pod).create(podOf(ns, {}, labelled)), "status"],
      [Widget, await api(Widget).create(draft(ns))],
      [kinds.Node, await api(kinds.Node).create(draft(ns, [], labelled)), "status"],
      [kinds.Namespace, namespace, "status"],
    ];

    const called = [];
    const { url, caBundle } = admissionServer(({ dryRun }, path) => {
      if (dryRun) called.push(path.slice(1));
    });
    const webhooks = (await randomHooks(ns, crd.spec.group)).map((random, index) => {
      const name = `hook-${index}.example.com`;
      const clientConfig = { url: `${url}/${name}`, caBundle };
      return hookOf(ns, undefined, { ...random, name, clientConfig, timeoutSeconds: 30 });
    });
    await api(kinds.ValidatingWebhookConfiguration).create({ ...draft(ns), webhooks });
    await patiently(() => api(Widget).delete(ns, { dryRun: true }).then(() => called.length));

    const survey = new Survey(kube);
    for (const [kind, object, status] of objects) {
      const entry = entryOf(await survey.resolve(kind), object.metadata);
      const writes = [["DELETE"], ["UPDATE"], ...status ? [["UPDATE", status]] : []];
      for (const [operation, subresource] of writes) {
        called.length = 0;
        if (operation === "DELETE") await api(kind).delete(object, { dryRun: true });
        else await api(kind).patch(ns, {}, { dryRun: true, subresource });
        const { matches } = await matchingWebhooks(survey, entry, operation, subresource);
        const said = matches.filter(({ configuration }) => configuration.name === ns);
        const write = `${operation} ${kind.kind} ${subresource}`;
        assert(said.length && said.every(({ sure }) => sure), write);
        assertEquals(said.map(({ name }) => name).sort(), [...new Set(called)].sort(), write);
      }
    }
  },
};
