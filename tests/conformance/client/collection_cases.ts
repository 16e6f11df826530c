import { assert, assertEquals, assertRejects } from "@std/assert";
import { PartialDeleteError } from "../../../mod.ts";
import { ConfigMap, Namespace, Role, Service } from "../../../src/kinds/mod.ts";
import { installCrd, randomName } from "../../support/context.ts";
import { held, named, names, remaining, through } from "./helpers.ts";

const OPTIONS = { propagationPolicy: "Background", gracePeriodSeconds: 0 };

export const COLLECTION_CASES = {
  async "a collection delete with options works for core, grouped and custom kinds"({ api, kube }) {
    const labels = { app: "web" };
    for (const resource of [ConfigMap, Role, await installCrd(kube)]) {
      const objects = api(resource);
      for (const draft of [named("a", { labels }), held("b", { labels }), named("c")]) {
        await objects.create(draft);
      }
      const dry = await objects.deleteCollection({
        labelSelector: labels,
        dryRun: true,
        ...OPTIONS,
      });
      assertEquals([dry.dryRun, await remaining(objects)], [true, ["a", "b", "c"]]);
      const { items, data } = await objects.deleteCollection({ labelSelector: labels, ...OPTIONS });
      assertEquals([names(items), names(dry.items)], [["a", "b"], ["a", "b"]]);
      assertEquals([data.kind, items[0].kind], [`${resource.kind}List`, resource.kind]);
      assertEquals(await remaining(objects), ["b", "c"]);
    }
  },

  async "all Services go, also where the server answers 405"({ api }) {
    for (const name of ["a", "b"]) {
      await api(Service).create({ ...named(name), spec: { ports: [{ port: 80 }] } });
    }
    const { items } = await api(Service).deleteCollection({ all: true, ...OPTIONS });
    assertEquals([names(items), await remaining(api(Service))], [["a", "b"], []]);
  },

  async "a collection goes across all namespaces, and Namespaces go by label"({ api, kube, ns }) {
    const labelSelector = { run: ns };
    const other = randomName("other");
    await api(Namespace).create(named(other, { labels: labelSelector }));
    for (const namespace of [ns, other]) {
      await kube.api(ConfigMap, namespace).create(named("a", { labels: labelSelector }));
    }
    await api(ConfigMap).create(named("b"));
    const everywhere = kube.api(ConfigMap, { allNamespaces: true });
    await everywhere.deleteCollection({ labelSelector, dryRun: true });
    const { items } = await everywhere.deleteCollection({ labelSelector, wait: true });
    assertEquals(items.map((item) => item.metadata.namespace).sort(), [other, ns]);
    assertEquals(await remaining(api(ConfigMap)), ["b"]);

    assertEquals(names((await api(Namespace).deleteCollection({ labelSelector })).items), [other]);
    assert((await api(Namespace).get(other)).metadata.deletionTimestamp);
    assertEquals((await api(Namespace).get(ns)).metadata.deletionTimestamp, undefined);
  },

  async "a namespace that a field selector picks is paged with no gap or repeat"(context) {
    const all = ["a1", "a2", "a3", "z1", "z2"];
    for (const name of all) await context.api(Role).create(named(name));
    const everywhere = context.kube.api(Role, { allNamespaces: true });
    const { ns } = context;
    for (
      const fieldSelector of [
        { "metadata.namespace": ns },
        `metadata.name!=b,metadata.namespace==${ns}`,
      ]
    ) {
      for (const pageSize of [2, 4]) {
        assertEquals(names((await everywhere.list({ fieldSelector, pageSize })).items), all);
      }
    }
  },

  async "a one-by-one delete spares a successor, and says how far it got"(context) {
    const maps = context.api(ConfigMap);
    const labelSelector = { run: context.ns };
    for (const name of ["a", "b", "c"]) await maps.create(named(name, { labels: labelSelector }));
    const kube = through(context, async (url, init, send) => {
      if (url.includes("/configmaps/b?")) {
        await maps.delete("b");
        await maps.create(named("b"));
      }
      return url.includes("/configmaps/c?") ? new Response("no", { status: 403 }) : send(url, init);
    });
    const everywhere = kube.api(ConfigMap, { allNamespaces: true });
    const attempt = () => everywhere.deleteCollection({ labelSelector });
    const error = await assertRejects(attempt, PartialDeleteError, "1 of 3");
    assertEquals([names(error.deleted), error.cause.code], [["a"], 403]);
    assertEquals(await remaining(maps), ["b", "c"]);
  },
};
