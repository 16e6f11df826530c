import { assertEquals, assertRejects } from "@std/assert";
import { ApiError } from "../../mod.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { clockTest } from "../support/clock.ts";
import { configMap, failure, json, listOf, mock, removed } from "../support/mock.ts";

clockTest("a collection delete that is refused is not tried one by one", async () => {
  for (const code of [400, 401, 403, 404, 409, 422]) {
    const { api, requests } = mock([failure(code, "No"), listOf([configMap()])]);
    await assertRejects(() => api.deleteCollection({ all: true }), ApiError, `${code}`);
    assertEquals(requests.length, 1);
  }
});

clockTest("one by one, only what the selectors list is deleted, and by uid", async () => {
  const { kube, requests } = mock([listOf([configMap()]), json(removed())]);
  const selectors = { labelSelector: "app=web", fieldSelector: "metadata.name!=b" };
  await kube.api(ConfigMap, { allNamespaces: true }).deleteCollection(selectors);
  assertEquals(requests.map(({ query }) => query), [
    { ...selectors, limit: "500" },
    { uid: "uid-a" },
  ]);
});

clockTest("a dry run does not wait for what it has left in place", async () => {
  const options = { dryRun: true, wait: true };
  const held = configMap("a", { deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: ["a/b"] });
  assertEquals((await mock([json(held)]).api.delete("a", options)).state, "terminating");
  const { items } = await mock([listOf([held])]).api.deleteCollection({ all: true, ...options });
  assertEquals(items, [held]);
});
