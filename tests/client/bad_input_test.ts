import { assertEquals, assertFalse, assertRejects, assertThrows } from "@std/assert";
import { createClient, defineResource, UsageError } from "../../mod.ts";
import { ConfigMap, Event, Namespace, Node } from "../../src/kinds/mod.ts";
import { configMap, mock, TOKEN } from "../support/mock.ts";

/** Each call is refused, with the cause in its message, and nothing is sent. */
async function refused(calls) {
  const client = mock();
  for (const [call, cause] of calls) {
    await assertRejects(async () => await call(client), UsageError, cause, String(call));
  }
  assertEquals(client.requests, []);
}

const BAD_NAMES = ["", ".", "..", "a/b", "%2e%2e", "a%", "\ud800", 7, null, true, ["a"]];

Deno.test("a name that could address something else is refused by every verb", () =>
  refused(
    [...BAD_NAMES, undefined].flatMap((name) =>
      [name, { metadata: { name } }].flatMap((target) => [
        ({ api }) => api.delete(target),
        ({ api }) => api.get(target),
        ({ api }) => api.find(target),
        ({ api }) => api.patch(target, {}),
        ({ api }) => api.waitUntilGone(target),
        ({ api }) => api.waitUntil(target, () => true),
        ({ api }) => api.replace({ metadata: { name } }),
        ({ api }) => api.apply({ metadata: { name } }, { fieldManager: "test" }),
      ]).map((call) => [call, "must be"])
    ),
  ));

Deno.test("a namespace or subresource that could address something else is refused", () =>
  refused([
    ...BAD_NAMES.flatMap((name) => [
      [({ kube }) => kube.api(ConfigMap, name), "namespace"],
      [({ api }) => api.delete({ metadata: { name: "a", namespace: name } }), "namespace"],
      [({ api }) => api.create({ metadata: { name } }), "metadata.name"],
      [({ api }) => api.get("a", { subresource: name }), "subresource"],
      [() => createClient({ server: "https://kube.test", namespace: name }), "namespace"],
    ]),
    [({ kube }) => kube.api(ConfigMap, undefined), "not undefined"],
    [({ kube }) => kube.api(ConfigMap, { allNamespaces: false }), "namespace"],
    [({ kube }) => kube.api(ConfigMap, { allNamespaces: true, namespace: "a" }), "namespace"],
    [({ kube }) => kube.api(Node, "a"), "cluster-scoped"],
    [({ kube }) => kube.api(ConfigMap, "other").delete(configMap()), '"other"'],
    [({ kube }) => kube.api(ConfigMap, { allNamespaces: true }).delete("a"), "no namespace"],
  ]));

Deno.test("a selector that would match more than it says is refused", () => {
  const either = ["", " ", ",", "=", "!=", " , ", "\0", "a=b\0,c=d", {}, new Map([["a", "b"]]), 5];
  const records = [undefined, null, 1, "a\0"].map((app) => ({ app }));
  const keys = ["", "a,b", "!a", "a!", "a in (b)"].map((key) => ({ [key]: "b" }));
  const labelsOnly = [
    ...["a b", "a+b", "a,b", "a=b", "a\\"].flatMap((app) => [
      { app },
      { matchLabels: { app } },
      { matchExpressions: [{ key: "app", operator: "NotIn", values: [app] }] },
      { matchExpressions: [{ key: app, operator: "Exists" }] },
    ]),
    { matchLabels: {} },
    { matchLabels: undefined, matchExpressions: [] },
    { matchLabels: { app: "web" }, matchExpresions: [] },
    { matchLabels: { app: "web" }, tier: "db" },
    { matchLabels: new Map([["app", "web"]]) },
    { matchExpressions: [{ key: "app", operator: "NotIn", values: [] }] },
    { matchExpressions: [{ key: "app", operator: "Exists", values: ["web"] }] },
    { matchExpressions: [{ key: "app", operator: "Exists", value: "web" }] },
    { matchExpressions: [{ key: "app", operator: "Equals", values: ["web"] }] },
  ];
  return refused([
    ...[...either, ...records, ...keys].map((fieldSelector) => ({ fieldSelector })),
    ...[...either, ...records, ...keys, ...labelsOnly].map((labelSelector) => ({ labelSelector })),
  ].flatMap((options) =>
    [
      ({ api }) => api.deleteCollection(options),
      ({ api }) => api.list(options),
      ({ api }) => api.iterate(options).next(),
      ({ api }) => api.watch(options).next(),
    ].map((call) => [call, Object.keys(options)[0]])
  ));
});

Deno.test("a collection delete must say what it is for", () =>
  refused([
    [({ api }) => api.deleteCollection(), "selector or all"],
    [({ api }) => api.deleteCollection({ all: false }), "selector or all"],
    [({ api }) => api.deleteCollection({ all: "yes" }), "all must be"],
    [({ api }) => api.deleteCollection({ all: true, labelSelector: "a" }), "either"],
    [({ api }) => api.deleteCollection({ all: true, labelSelector: undefined }), "undefined"],
    [
      ({ api }) => api.deleteCollection({ fieldSelector: "a=b", labelSelector: undefined }),
      "undefined",
    ],
    [({ api }) => api.deleteCollection({ all: true, dryrun: true }), '"dryrun"'],
    [({ kube }) => kube.api(Namespace).deleteCollection({ all: true }), "Namespaces"],
  ]));

Deno.test("a delete option that is unknown, unset or of the wrong type is refused", () =>
  refused([
    [{ dryrun: true }, '"dryrun"'],
    [{ constructor: true }, '"constructor"'],
    [{ dryRun: "All" }, "dryRun"],
    [{ dryRun: null }, "dryRun"],
    [{ propagationPolicy: "foreground" }, "Foreground"],
    ...[-1, 1.5, "0", NaN].map((
      seconds,
    ) => [{ gracePeriodSeconds: seconds }, "gracePeriodSeconds"]),
    [{ preconditions: { uid: undefined } }, "preconditions.uid"],
    [{ preconditions: { resourceVersion: "" } }, "resourceVersion"],
    [{ preconditions: { UID: "a" } }, '"UID"'],
    [{ preconditions: "a" }, "preconditions"],
    [{ wait: 1000 }, "wait"],
    [{ wait: { timeout: 1 } }, '"timeout"'],
    [{ wait: { timeoutMs: 0 } }, "timeoutMs"],
    [{ inPlace: true }, "inPlace"],
    [{ signal: new AbortController() }, "AbortSignal"],
    ["team-a", "options"],
    [null, "options"],
  ].map(([options, cause]) => [({ api }) => api.delete("a", options), cause])));

Deno.test("an object that is not the handle's, or contradicts the options, is refused", () =>
  refused([
    [({ api }) => api.delete({ ...configMap(), kind: "Secret" }), "Secret"],
    [({ api }) => api.create({ ...configMap(), apiVersion: "v2" }), "apiVersion"],
    [
      ({ kube }) =>
        kube.api(Event).delete({ ...configMap(), kind: "Event", apiVersion: "events.k8s.io/v1" }),
      "events.k8s.io",
    ],
    [({ api }) => api.delete(configMap("a", { uid: "" })), "uid"],
    [({ api }) => api.delete(configMap(), { preconditions: { uid: "other" } }), "uid"],
    [({ api }) => api.delete(Object.freeze(configMap()), { inPlace: true }), "frozen"],
    [({ api }) => api.patch(configMap(), { metadata: { uid: "other" } }), "uid"],
    [({ api }) => api.patch("a", []), "an object"],
    [({ api }) => api.patch("a", {}, { type: "json" }), "a list"],
    [({ api }) => api.patch("a", { data: { n: NaN } }), '"n" is NaN'],
    [({ api }) => api.create({ data: new Map() }), "Map"],
    [({ api }) => api.apply(configMap()), "fieldManager"],
    [({ api }) => api.list({ limit: 0 }), "limit"],
  ]));

Deno.test("request refuses a path that URL parsing would change", () =>
  refused(
    [
      "api",
      "https://other.test/",
      "/a/..",
      "/a/%2E./b",
      "/a/.?x",
      "/a/.. ",
      "/a\\..",
      "/a/.\t.",
      "/a#b",
      1,
    ]
      .map((path) => [({ kube }) => kube.request(path, { method: "DELETE" }), "The path"]),
  ));

Deno.test("a descriptor that would make a wrong path is refused", () =>
  refused([
    [({ kube }) => kube.api(undefined), "defineResource"],
    ...[{ plural: "" }, { plural: ".." }, { apiVersion: "a/b/c" }, { namespaced: undefined }]
      .flatMap((wrong) => [
        [() => defineResource({ ...ConfigMap, ...wrong }), Object.keys(wrong)[0]],
        [({ kube }) => kube.api({ ...ConfigMap, ...wrong }), "resource"],
      ]),
    [() => defineResource({ ...ConfigMap, schema: {} }), "zod"],
  ]));

Deno.test("bad client options are refused without repeating a credential", () => {
  const server = "https://kube.test";
  for (
    const options of [
      TOKEN,
      {},
      { server: "kube.test:6443" },
      { server: `https://admin:${TOKEN}@kube.test` },
      { server: `${server}/?token=${TOKEN}` },
      { server, token: "" },
      { server, token: `${TOKEN}\nX-Other: 1` },
      { server, headers: { authorization: `${TOKEN}\nX-Other: 1` } },
      { server, retries: -1 },
      { server, timeout: 5 },
      { server, wrapFetch: () => {} },
      { server, maxConcurrency: 0 },
      { server, fieldValidation: "strict" },
    ]
  ) {
    const error = assertThrows(() => createClient(options), UsageError);
    assertFalse(Deno.inspect(error).includes(TOKEN));
  }
});
