// API groups that cannot be read. Each disturbs the whole cluster while it lasts.
import { APIService, CustomResourceDefinition, Namespace } from "../../../../src/kinds/mod.ts";
import { crdOf, HOLD, installCrd } from "../../../support/context.ts";
import { draft } from "../../../support/deletion.ts";
import { CLEANUP, discovered, doomed, EMPTYING, HELD, held, patiently } from "./parts.ts";

/** A kind that is stored as v1, and whose preferred v2 needs a webhook that has no Service. */
async function unconvertible({ kube, ns }) {
  const crd = crdOf();
  crd.spec.versions.push({ ...crd.spec.versions[0], name: "v2", storage: false });
  const clientConfig = { service: { namespace: ns, name: "converter" } };
  const webhook = { clientConfig, conversionReviewVersions: ["v1"] };
  crd.spec.conversion = { strategy: "Webhook", webhook };
  return { crd, Widget: await installCrd(kube, crd), blamed: `webhook:${crd.metadata.name}` };
}

export const CONVERSIONS = {
  "a namespace with an object whose conversion webhook is gone": async (context) => {
    const { api, ns, namespace, solve } = context;
    const { crd, Widget, blamed } = await unconvertible(context);
    await api(Widget).create(draft("widget"));
    await discovered(context.kube, crd.spec.group);
    await api(Namespace).delete(ns);
    await patiently(async () => /conversion/.test(JSON.stringify(await api(Namespace).get(ns))));
    const says = [`its Service ${ns}/converter does not exist`];
    await solve(namespace, [`${EMPTYING} > ${blamed}`], { says });
  },

  "an object that cannot even be read in the version that is asked for": async (context) => {
    const { crd, Widget, blamed } = await unconvertible(context);
    const widget = await doomed(context.api(Widget), held("widget"));
    const expected = [`${HELD} > ${blamed}`, `${HELD} > controller:${HOLD}`];
    await context.solve({ ...widget, apiVersion: `${crd.spec.group}/v2` }, expected);
  },
};

export const CONVERTED_CRDS = {
  "a CRD with a held object, whose conversion webhook is gone": async (context) => {
    const { api, solve } = context;
    const { crd, Widget, blamed } = await unconvertible(context);
    await api(Widget).create(held("widget"));
    const { data } = await api(CustomResourceDefinition).delete(crd);
    const chain = `${CLEANUP} > instance:widget > ${HELD}`;
    await solve(data, [`${chain} > ${blamed}`, `${chain} > controller:${HOLD}`]);
  },
};

export const API_SERVICES = {
  "a namespace, while a metrics server's APIService has no backend": async (context) => {
    const { api, ns, namespace, solve } = context;
    const name = "v1.metrics.example.com";
    const spec = {
      group: "metrics.example.com",
      version: "v1",
      groupPriorityMinimum: 100,
      versionPriority: 100,
      insecureSkipTLSVerify: true,
      service: { namespace: "default", name: "missing" },
    };
    await api(APIService).create({ ...draft(name), spec });
    await discovered(context.kube, spec.group);
    await api(Namespace).delete(ns);
    await patiently(async () =>
      /DiscoveryFailed/.test(JSON.stringify(await api(Namespace).get(ns)))
    );
    await solve(namespace, [`${EMPTYING} > api-service:${name}`], { says: ["default/missing"] });
  },
};
