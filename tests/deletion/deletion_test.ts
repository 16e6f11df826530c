// Answers and shapes that a real server cannot be made to give on demand.
import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { ApiError, UsageError } from "../../mod.ts";
import { explainDeletion, planDeletion } from "../../src/deletion/mod.ts";
import { groupsOf, kindEntry, served } from "../support/api_mock.ts";
import { eventually } from "../support/context.ts";
import { chains, names, ownedBy, roots } from "../support/deletion.ts";
import { configMap, failure, hang, json, listOf } from "../support/mock.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const map = (name, owners = [], more = {}) =>
  configMap(name, { ownerReferences: owners.map((o) => o.metadata ? ownedBy(o) : o), ...more });
const top = map("top");
const waiting = { deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: ["foregroundDeletion"] };

/** A server with these ConfigMaps, of which the first can also be read alone. */
const holding = (items, routes, options) =>
  served(
    { [`${MAPS}/${items[0].metadata.name}`]: items[0], [MAPS]: { items }, ...routes },
    options,
  );

Deno.test("a list whose snapshot expires is finished, with no object lost or doubled", async () => {
  for (const metadata of [{ continue: "newer" }, {}]) {
    let expired = false;
    const { kube } = holding([top], {
      [MAPS]: (url) => {
        if (!url.searchParams.has("continue")) return listOf([map("a", [top])], { continue: "2" });
        if (expired) return listOf([map("b", [top])]);
        expired = true;
        return failure(410, "Expired", { metadata });
      },
    });
    const { deleted, unchecked } = await planDeletion(kube, top);
    assertEquals([names(deleted), unchecked], [["a", "b", "top"], []]);
  }
});

Deno.test("a list that fails or makes no sense is unchecked, but a 401 is thrown", async () => {
  const stuck = map("top", [], waiting);
  const broken = { items: [configMap("a", { ownerReferences: [null] })] };
  for (const answer of [() => failure(500, "InternalError"), () => json({}), broken]) {
    const { kube } = holding([stuck], { [MAPS]: answer });
    const [gap] = (await planDeletion(kube, top)).unchecked;
    assertEquals([gap.resource, gap.namespace, gap.forbidden], ["configmaps", "default", false]);
    const { blockers } = await explainDeletion(kube, top);
    assertEquals(chains(blockers), ["finalizer:foregroundDeletion > unchecked"]);
  }
  const { kube } = holding([top], { [MAPS]: () => failure(401, "Unauthorized") });
  await assertRejects(() => planDeletion(kube, top), ApiError, "401");
});

Deno.test("an object that two groups serve is planned once", async () => {
  const { kube } = holding([top], {
    "/apis": groupsOf("new.io/v1", "old.io/v1"),
    ...Object.fromEntries(["new", "old"].flatMap((group) => [
      [`/apis/${group}.io/v1`, { resources: [kindEntry("things", "Thing")] }],
      [`/apis/${group}.io/v1/namespaces/default/things`, {
        items: [{ ...map("a", [top]), apiVersion: `${group}.io/v1`, kind: "Thing" }],
      }],
    ])),
  });
  const { deleted } = await planDeletion(kube, top);
  assertEquals(deleted.map(({ apiVersion }) => apiVersion), ["v1", "new.io/v1"]);
});

Deno.test("an outcome that timing decides gets a warning", async () => {
  const orphaning = { finalizers: ["orphan"] };
  const middle = map("middle", [top], orphaning);
  const shared = await planDeletion(holding([top, middle, map("leaf", [top, middle])]).kube, top);
  assertEquals([names(shared.orphaned), names(shared.warnings)], [["leaf"], ["leaf"]]);

  const loose = map("loose", [ownedBy(top, { blockOwnerDeletion: false })], orphaning);
  const { kube } = holding([top, loose, map("leaf", [loose])]);
  const plan = await planDeletion(kube, top, { propagationPolicy: "Foreground" });
  assertEquals([names(plan.deleted), names(plan.warnings)], [["leaf", "loose", "top"], ["loose"]]);
});

Deno.test("long chains and ladders of shared owners end", async () => {
  const chain = [top];
  while (chain.length < 20_000) chain.push(map(`link-${chain.length}`, [chain.at(-1)]));
  assertEquals((await planDeletion(holding(chain).kube, top)).deleted.length, 20_000);

  const ladder = [map("top", [], waiting)];
  for (let rung = 0; rung < 60; rung++) {
    const owners = ladder.slice(-2);
    ladder.push(map(`l-${rung}`, owners, waiting), map(`r-${rung}`, owners, waiting));
  }
  const { blockers } = await explainDeletion(holding(ladder).kube, top);
  assert(roots(blockers).length < 200);
});

Deno.test("a grace period is timed by the server's clock", async () => {
  const pod = { ...map("a", [], { deletionTimestamp: "2020-01-01T00:00:30Z" }), kind: "Pod" };
  pod.metadata.deletionGracePeriodSeconds = 30;
  for (const [time, text] of [["00:00:10", "ends in 20s"], ["05:00:30", "ended 5h ago"]]) {
    const { kube } = served({
      "/api/v1": { resources: [kindEntry("pods", "Pod")] },
      "/api/v1/namespaces/default/pods/a": () =>
        json(pod, 200, { date: `Wed, 01 Jan 2020 ${time} GMT` }),
    });
    assertStringIncludes((await explainDeletion(kube, pod)).blockers[0].message, text);
  }
});

Deno.test("the server's warnings about kinds that are merely listed are not passed on", async () => {
  const warnings = [];
  const deprecated = () =>
    json({ apiVersion: "v1", kind: "ConfigMapList", items: [] }, 200, {
      warning: '299 - "deprecated"',
    });
  const onWarning = (warning) => warnings.push(warning);
  await planDeletion(holding([top], { [MAPS]: deprecated }, { onWarning }).kube, top);
  assertEquals(warnings, []);
});

for (const ask of [planDeletion, explainDeletion]) {
  Deno.test(`${ask.name} rejects with the reason of an abort`, async () => {
    const { kube, requests } = holding([map("top", [], waiting)], { [MAPS]: hang });
    const controller = new AbortController();
    const asked = ask(kube, top, { signal: controller.signal });
    await eventually(() => requests.some(({ path }) => path === MAPS));
    controller.abort("enough");
    assertEquals(await asked.catch((reason) => reason), "enough");
  });

  Deno.test(`${ask.name} refuses a wrong argument before anything is sent`, async () => {
    const { kube, requests } = holding([top]);
    for (
      const args of [
        ["top"],
        [{ metadata: top.metadata }],
        [{ ...top, metadata: null }],
        [configMap("..")],
        [configMap("a", { namespace: "" })],
        [top, { propagationPolicy: "background" }],
        [top, { dryRun: true }],
      ]
    ) await assertRejects(() => ask(kube, ...args), UsageError);
    assertEquals(requests, []);
  });
}
