import { assert, assertEquals, assertFalse, assertStringIncludes } from "@std/assert";
import { createClient } from "../../mod.ts";
import { freePort } from "../../scripts/control_plane/daemon.ts";
import { ClusterRole, ClusterRoleBinding, Namespace } from "../../src/kinds/mod.ts";
import { eventually } from "../support/context.ts";
import { bundleWithPackage, withInstalledPackage } from "../support/installed.ts";
import { launchWorkerd } from "./workerd.ts";

// workerd has no clock for cron triggers, so a path stands in for one. `/extend` plays a user who
// extends a preview between the function's list and its delete.
const WORKER = `
  import example from "./examples/edge_function.ts";
  const send = fetch;
  export default {
    async fetch(request, env) {
      const { pathname } = new URL(request.url);
      globalThis.fetch = async (url, init) => {
        if (pathname === "/extend" && init.method === "DELETE") {
          await send(url.split("?")[0], {
            method: "PATCH",
            headers: {
              authorization: "Bearer " + env.ADMIN_TOKEN,
              "content-type": "application/merge-patch+json",
            },
            body: '{"metadata":{"annotations":{"example.com/expires-at":"2999-01-01T00:00:00Z"}}}',
          });
        }
        return send(url, init);
      };
      if (pathname !== "/cron") return example.fetch(request, env);
      await example.scheduled({}, env);
      return new Response();
    },
  };`;

const PAST = "2020-01-01T00:00:00Z";

async function steps(t, plane, url) {
  const kube = createClient({ server: plane.server, token: plane.token, fetch: plane.fetch });
  const create = (name, expiresAt, labels = { "example.com/preview": "true" }) =>
    kube.api(Namespace).create({
      metadata: { name, labels, annotations: { "example.com/expires-at": expiresAt } },
    });
  const terminating = async () =>
    (await kube.api(Namespace).list()).items.map(({ metadata }) => metadata)
      .filter(({ deletionTimestamp }) => deletionTimestamp).map(({ name }) => name);
  const post = (path, init) =>
    fetch(url + path, { method: "POST", headers: { authorization: "Bearer caller" }, ...init });
  const answer = async (path) => await (await post(path)).json();
  async function grant(name, verbs) {
    const rules = [{ apiGroups: [""], resources: ["namespaces"], verbs }];
    await kube.api(ClusterRole).create({ metadata: { name }, rules });
    await kube.api(ClusterRoleBinding).create({
      metadata: { name },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
      subjects: [{ kind: "User", name: "limited" }],
    });
  }

  await create("expired", PAST);
  await create("fresh", "2999-01-01T00:00:00Z");
  await create("no-date", undefined);
  await create("odd-date", "1");
  await create("production", PAST, {});
  const kept = ["fresh", "no-date", "odd-date"];

  await t.step("says why the server refused it, and keeps its token to itself", async () => {
    const refused = await post("/");
    const text = await refused.text();
    assertEquals(refused.status, 502);
    assertStringIncludes(text, "forbidden");
    assertFalse(text.includes(plane.limitedToken));

    await grant("read-previews", ["list", "get"]);
    const { failed } = await eventually(() => answer("/").then((got) => got.failed && got));
    assertEquals(failed.map(({ name }) => name), ["expired"]);
    assertEquals((await post("/cron")).status, 500);
  });

  await t.step("deletes nothing in a dry run", async () => {
    await grant("delete-previews", ["delete"]);
    const report = await eventually(() => answer("/?dryRun").then((r) => !r.failed.length && r));
    assertEquals(report, { dryRun: true, deleted: ["expired"], kept, failed: [] });
    assertEquals(await terminating(), []);
  });

  await t.step("refuses a stranger, a GET and a misspelt dry run", async () => {
    assertEquals((await post("/", { headers: {} })).status, 401);
    assertEquals((await post("/", { headers: { authorization: "Bearer other" } })).status, 401);
    assertEquals((await post("/", { method: "GET" })).status, 405);
    assertEquals((await post("/?dry-run")).status, 400);
    assertEquals(await terminating(), []);
  });

  await t.step("removes the expired previews and nothing else, once", async () => {
    assertEquals(await answer("/"), { dryRun: false, deleted: ["expired"], kept, failed: [] });
    assertEquals(await terminating(), ["expired"]);
    assertEquals((await answer("/")).deleted, []);
  });

  await t.step("spares a preview that is extended while it runs", async () => {
    await create("rescued", PAST);
    assertEquals((await answer("/extend")).kept, [...kept, "rescued"]);
    assertEquals(await terminating(), ["expired"]);
  });

  await t.step("does the same on a schedule", async () => {
    await create("overnight", "2020-01-01T02:00:00+02:00");
    assert((await post("/cron")).ok);
    assertEquals(await terminating(), ["expired", "overnight"]);
  });
}

Deno.test(
  "the edge function, in workerd",
  { sanitizeOps: false, sanitizeResources: false },
  (t) =>
    withInstalledPackage(async ({ plane, project }) => {
      const port = freePort();
      const url = `http://127.0.0.1:${port}`;
      const bindings = {
        KUBE_SERVER: plane.server,
        KUBE_TOKEN: plane.limitedToken,
        CALLER_TOKEN: "caller",
        ADMIN_TOKEN: plane.token,
      };
      const code = await bundleWithPackage(project, WORKER, { conditions: ["workerd"] });
      const worker = await launchWorkerd(code, {
        cwd: project,
        caFile: plane.caFile,
        port,
        bindings,
      });
      try {
        await eventually(() => fetch(url)).catch(async () => {
          throw new Error(`workerd did not start:\n${(await worker.stop()).log}`);
        });
        await steps(t, plane, url);
      } finally {
        await worker.stop();
      }
    }),
);
