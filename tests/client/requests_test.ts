import { assertEquals, assertRejects } from "@std/assert";
import { createServer } from "node:http";
import { createClient, NetworkError } from "../../mod.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { configMap, json, mock, removed, TOKEN } from "../support/mock.ts";

Deno.test("a delete with no option has no body and no query", async () => {
  const { api, requests } = mock([json(removed())]);
  await api.delete("a", { dryRun: false, wait: false, propagationPolicy: undefined });
  const [{ method, url, body, headers }] = requests;
  assertEquals([method, body], ["DELETE", undefined]);
  assertEquals(url, "https://kube.test/api/v1/namespaces/default/configmaps/a");
  assertEquals(headers.authorization, `Bearer ${TOKEN}`);
});

Deno.test("every delete option is in both the query and the body", async () => {
  const { api, requests } = mock([json(removed())]);
  const options = { propagationPolicy: "Orphan", gracePeriodSeconds: 0 };
  await api.delete(configMap(), {
    ...options,
    dryRun: true,
    preconditions: { resourceVersion: "7" },
  });
  const preconditions = { uid: "uid-a", resourceVersion: "7" };
  assertEquals(requests[0].query, {
    ...options,
    gracePeriodSeconds: "0",
    dryRun: "All",
    ...preconditions,
  });
  assertEquals(JSON.parse(requests[0].body), {
    apiVersion: "v1",
    kind: "DeleteOptions",
    ...options,
    dryRun: ["All"],
    preconditions,
  });
});

Deno.test("a server's path prefix is kept", async () => {
  for (
    const [given, prefix] of [["/", ""], ["/k8s/clusters/c-1", "/k8s/clusters/c-1"], ["/p/", "/p"]]
  ) {
    const { kube, api, requests } = mock([json(configMap()), json({})], {
      server: `https://kube.test${given}`,
    });
    await api.get("a");
    await kube.request("/version");
    assertEquals(requests.map(({ url }) => new URL(url).pathname), [
      `${prefix}/api/v1/namespaces/default/configmaps/a`,
      `${prefix}/version`,
    ]);
  }
});

Deno.test("two Warning headers are two warnings, with their commas and quotes", async () => {
  const warnings = ['use "b", not "a"', "back\\slash, 299 - too"];
  const headers = warnings.map((text) => ["warning", `299 - ${JSON.stringify(text)}`]);
  const heard = [];
  const { api } = mock([json(removed(), 200, headers)], { onWarning: (text) => heard.push(text) });
  assertEquals([(await api.delete("a")).warnings, heard], [warnings, warnings]);
});

Deno.test("a write on a reused connection that closes unanswered arrives once", async () => {
  const arrived = [];
  const server = createServer((request, response) =>
    request.resume().on("end", () => {
      if (request.method === "GET") return response.end(JSON.stringify(configMap()));
      arrived.push(request.method);
      request.socket.destroy();
    })
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const api = createClient({ server: `http://127.0.0.1:${server.address().port}` }).api(ConfigMap);
  try {
    for (const write of [() => api.delete("a"), () => api.create(configMap())]) {
      await api.get("a");
      await new Promise((resolve) => setTimeout(resolve, 20));
      await assertRejects(write, NetworkError, "may have taken effect");
    }
    assertEquals(arrived, ["DELETE", "POST"]);
  } finally {
    await new Promise((resolve) => server.close(resolve));
  }
});
