import { assert, assertEquals, assertInstanceOf, assertRejects } from "@std/assert";
import { ApiError, defineResource, ResponseError } from "../../../mod.ts";
import { ConfigMap } from "../../../src/kinds/mod.ts";
import { createInformer } from "../../../src/runtime/mod.ts";
import { Counter, counter, namesOf } from "../../runtime/helpers.ts";
import { eventually, randomName } from "../../support/context.ts";

function inform(api, options) {
  const errors = [];
  const events = [];
  const informer = createInformer(api, { onError: (error) => errors.push(error), ...options });
  informer.subscribe(({ type, object }) => events.push(`${type} ${object.metadata.name}`));
  return { ...informer, errors, events, [Symbol.asyncDispose]: informer.stop };
}

export const INFORMER_CASES = {
  async "an informer holds the whole list when it is synced, then follows changes"({ api }) {
    const maps = api(ConfigMap);
    await maps.create(counter("a", 1));
    await maps.create(counter("b", 1));
    await using informer = inform(maps, { indexes: { n: (map) => map.data.n } });
    await informer.synced;
    assertEquals(namesOf(informer.list()), ["a", "b"]);
    assertEquals(informer.get("a"), await maps.get("a"));
    assertEquals(namesOf(informer.byIndex("n", "1")), ["a", "b"]);

    const seen = [];
    informer.subscribe(({ type, object, previous }) =>
      seen.push([type, previous?.data.n, informer.get(object.metadata.name)?.data.n])
    );
    await maps.patch("a", { data: { n: "2" } });
    await maps.delete("b");
    await eventually(() => seen.length === 4);
    assertEquals(seen, [
      ["ADDED", undefined, "1"],
      ["ADDED", undefined, "1"],
      ["MODIFIED", "1", "2"],
      ["DELETED", "1", undefined],
    ]);
    assertEquals(informer.byIndex("n", "1"), []);
    assertEquals(namesOf(informer.byIndex("n", "2")), ["a"]);
  },

  async "an informer across namespaces holds what its selector matches"({ kube, api, ns }) {
    const labels = { run: randomName("run") };
    await api(ConfigMap).create(counter("in", 0, { labels }));
    await api(ConfigMap).create(counter("out"));
    await using informer = inform(kube.api(ConfigMap, { allNamespaces: true }), {
      labelSelector: labels,
    });
    await informer.synced;
    assert(informer.get("in", ns));
    assertEquals(informer.get("in", "default"), undefined);
    await api(ConfigMap).patch("in", { metadata: { labels: null } });
    await eventually(() => !informer.list().length);
    assertEquals(informer.events, ["ADDED in", "DELETED in"]);
  },

  async "an object that fails the schema does not stop an informer"({ api }) {
    const maps = api(ConfigMap);
    await maps.create(counter("born-bad", "x"));
    await maps.create(counter("turns-bad", 1));
    await using informer = inform(api(Counter));
    await informer.synced;
    await maps.patch("turns-bad", { data: { n: "x" } });
    await maps.patch("born-bad", { data: { n: "2" } });
    await eventually(() => informer.get("born-bad"));
    assertEquals(informer.get("turns-bad").data.n, "1");
    assertEquals(informer.errors.length, 2);
    for (const error of informer.errors) assertInstanceOf(error, ResponseError);
    await maps.delete("turns-bad");
    await eventually(() => !informer.get("turns-bad"));
    assertEquals(informer.events, ["ADDED turns-bad", "ADDED born-bad", "DELETED turns-bad"]);
  },

  async "an informer reads metadata alone, in small pages, and caches what transform gives"(
    { clientWith, options },
  ) {
    const limits = [];
    const fetch = (
      url,
      init,
    ) => (limits.push(new URL(url).searchParams.get("limit")), options.fetch(url, init));
    const maps = clientWith({ fetch }).api(Counter);
    for (const name of "abc") await maps.create(counter(name));
    await using informer = inform(maps, {
      metadataOnly: true,
      pageSize: 2,
      transform: (map) => ({
        metadata: { name: map.metadata.name },
        keys: Object.keys(map).sort(),
      }),
      indexes: { key: ({ keys }) => keys },
    });
    await informer.synced;
    assertEquals(limits.filter(Boolean), ["2", "2"]);
    assertEquals(informer.get("a"), {
      metadata: { name: "a" },
      keys: ["apiVersion", "kind", "metadata"],
    });
    await maps.patch("a", { data: { n: "1" } });
    await maps.delete("b");
    await eventually(() => informer.events.length === 5);
    assertEquals(informer.events.slice(3), ["MODIFIED a", "DELETED b"]);
    assertEquals([namesOf(informer.byIndex("key", "kind")), informer.errors], [["a", "c"], []]);
  },

  async "an informer of a missing CRD rejects its first sync, and reports it"({ api }) {
    const missing = { apiVersion: "no.example.com/v1", kind: "No", plural: "nos" };
    await using informer = inform(api(defineResource({ ...missing, namespaced: true })));
    const error = await assertRejects(() => informer.synced, ApiError, "CRD");
    assertEquals(informer.errors, [error]);
  },
};
