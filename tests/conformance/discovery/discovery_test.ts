import { assert, assertEquals, assertRejects } from "@std/assert";
import {
  listResources,
  resolveResource,
  UnknownResourceError,
} from "../../../src/discovery/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { crdOf, eventually, installCrd } from "../../support/context.ts";

/** A fresh client, and the URLs that it asks for. `plain` hides aggregated discovery from it. */
function counting({ clientWith, options }, plain = false) {
  const urls = [];
  const fetch = (url, init) => {
    urls.push(url);
    const headers = plain ? { ...init.headers, accept: "application/json" } : init.headers;
    return options.fetch(url, { ...init, headers });
  };
  return { kube: clientWith({ fetch }), urls };
}

clusterSuite("discovery", {}, {
  "takes kinds, plurals, singulars and short names, with or without a group": async ({ kube }) => {
    const deployments = [
      "deploy",
      "Deployment",
      "deployments",
      "deploy.apps",
      "deployments.v1.apps",
    ];
    for (
      const [wanted, apiVersion, kind] of [
        ...deployments.map((name) => [name, "apps/v1", "Deployment"]),
        ["ev", "v1", "Event"],
        ["events.events.k8s.io", "events.k8s.io/v1", "Event"],
        ["sc.storage", "storage.k8s.io/v1", "StorageClass"],
        ["hpa.v1.autoscaling", "autoscaling/v1", "HorizontalPodAutoscaler"],
        [{ apiVersion: "v1", kind: "Namespace" }, "v1", "Namespace"],
      ]
    ) {
      const found = await resolveResource(kube, wanted);
      assertEquals([found.apiVersion, found.kind], [apiVersion, kind]);
      await kube.api(found).list();
    }
    const { namespaced, shortNames, verbs, subresources } = await resolveResource(kube, "deploy");
    assertEquals([namespaced, shortNames, [...subresources].sort()], [true, ["deploy"], [
      "scale",
      "status",
    ]]);
    assert(verbs.includes("deletecollection"));
  },

  "says when a kind is surely not served": async ({ kube }) => {
    const refused = (wanted, text) =>
      assertRejects(() => resolveResource(kube, wanted), UnknownResourceError, text);
    await refused("deplyo", '"deplyo"');
    await refused("pods/status", "no resource");
    await refused({ apiVersion: "apps/v1", kind: "Scale" }, '"Scale" in apps/v1');
    await refused({ apiVersion: "apps/v9", kind: "Deployment" }, "it has Deployment in apps/v1");
    await refused({ apiVersion: "none.example.com/v1", kind: "Thing" }, "its CRD");
  },

  "lists each kind once, the same with and without aggregation": async (context) => {
    const summary = async (plain) =>
      (await listResources(counting(context, plain).kube)).map((r) =>
        [r.apiVersion, r.plural, r.kind, r.namespaced, r.shortNames, [...r.verbs].sort()].join(" ")
      ).sort();
    const listed = await summary(false);
    assertEquals(listed, await summary(true));
    assertEquals(listed.filter((line) => line.includes(" horizontalpodautoscalers ")).length, 1);
  },

  "takes two requests where the server aggregates": async (context) => {
    const headers = {
      accept: "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,*/*",
    };
    const { kind } = await (await context.kube.request("/apis", { headers })).json();
    // A server that has just started may still mark a group as stale.
    await eventually(async () => {
      const { kube, urls } = counting(context);
      await listResources(kube);
      return kind === "APIGroupDiscoveryList" ? urls.length === 2 : urls.length > 10;
    });
  },

  "asks once for many callers, and again on a miss": async (context) => {
    const { kube, urls } = counting(context);
    await Promise.all(["po", "cm", "deploy"].map((name) => resolveResource(kube, name)));
    assertEquals(new Set(urls).size, urls.length);
    urls.length = 0;
    await resolveResource(kube, { apiVersion: "batch/v1", kind: "Job" });
    assertEquals(urls, []);

    const crd = crdOf();
    crd.spec.names.shortNames = ["wdg"];
    const { apiVersion, kind } = await installCrd(context.kube, crd);
    assertEquals((await eventually(() => resolveResource(kube, "wdg"))).apiVersion, apiVersion);
    const second = await installCrd(context.kube);
    await eventually(() => resolveResource(kube, { apiVersion: second.apiVersion, kind }));
  },
});
