import { assertEquals, assertRejects, assertStrictEquals } from "@std/assert";
import { ApiError, defineResource } from "../../../mod.ts";
import { ConfigMap } from "../../../src/kinds/mod.ts";
import { eventually } from "../../support/context.ts";
import { named, through } from "./helpers.ts";

async function next(events) {
  const { type, object } = (await events.next()).value;
  return `${type} ${object.metadata.name}`;
}

export const WATCH_CASES = {
  async "a watch starts with what exists, then follows changes"({ api }) {
    const maps = api(ConfigMap);
    const labels = { app: "web" };
    await maps.create(named("a", { labels }));
    await maps.create(named("unselected"));
    const events = maps.watch({ labelSelector: labels });
    assertEquals(await next(events), "ADDED a");
    await maps.create(named("b", { labels }));
    await maps.patch("a", { data: { text: "😀" } });
    await maps.patch("b", { metadata: { labels: null } });
    await maps.delete("a");
    for (const expected of ["ADDED b", "MODIFIED a", "DELETED b", "DELETED a"]) {
      assertEquals(await next(events), expected);
    }
    await events.return();
  },

  async "a watch from a resourceVersion yields only what came after"({ api }) {
    await api(ConfigMap).create(named("before"));
    const { resourceVersion } = (await api(ConfigMap).list()).metadata;
    await api(ConfigMap).create(named("after"));
    const events = api(ConfigMap).watch({ resourceVersion });
    assertEquals(await next(events), "ADDED after");
    await events.return();
  },

  async "a watch goes on when the server ends the stream"(context) {
    let connections = 0;
    const kube = through(context, (url, init, send) => {
      if (url.includes("watch=true")) connections++;
      return send(url.replace(/timeoutSeconds=\d+/, "timeoutSeconds=1"), init);
    });
    await context.api(ConfigMap).create(named("a"));
    const events = kube.api(ConfigMap).watch();
    assertEquals(await next(events), "ADDED a");
    const coming = next(events);
    await eventually(() => connections > 1);
    await context.api(ConfigMap).create(named("b"));
    assertEquals(await coming, "ADDED b");
    await events.return();
  },

  async "an abort ends a waiting watch with the signal's reason"({ api }) {
    const controller = new AbortController();
    const reason = new Error("enough");
    const onSync = () => setTimeout(() => controller.abort(reason), 100);
    const events = api(ConfigMap).watch({ signal: controller.signal, onSync });
    assertStrictEquals(await assertRejects(() => events.next()), reason);
  },

  async "a watch of a resource that does not exist is thrown"({ api }) {
    const wrong = api(defineResource({ ...ConfigMap, plural: "configmapz" }));
    await assertRejects(() => wrong.watch().next(), ApiError, "does not serve");
  },
};
