// Webhooks that a real API server calls, over TLS on loopback.
import { assertEquals, assertRejects } from "@std/assert";
import * as z from "zod/mini";
import protect from "../../../examples/protect_webhook.ts";
import { ApiError, defineResource } from "../../../mod.ts";
import {
  ConfigMap,
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
} from "../../../src/kinds/mod.ts";
import { admissionHandler } from "../../../src/runtime/mod.ts";
import { counter, namesOf } from "../../runtime/helpers.ts";
import { eventually, installCrd } from "../../support/context.ts";
import { AUTHORITY, LOOPBACK } from "../../support/pki.ts";

/** Serves a handler as the webhook of a kind in the case's namespace, and waits until it is called. */
async function register({ api, ns }, configuration, resource, handle) {
  let isCalled = false;
  const { cert, key } = LOOPBACK;
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, cert, key, onListen() {} },
    (request) => {
      isCalled = true;
      return handle(request);
    },
  );
  const [version, group = ""] = resource.apiVersion.split("/").reverse();
  const operations = ["CREATE", "UPDATE", "DELETE"];
  await api(configuration).create({
    metadata: { name: ns },
    webhooks: [{
      name: "test.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      timeoutSeconds: 30,
      clientConfig: {
        url: `https://127.0.0.1:${server.addr.port}/`,
        caBundle: btoa(AUTHORITY.cert),
      },
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": ns } },
      rules: [{
        apiGroups: [group],
        apiVersions: [version],
        resources: [resource.plural],
        operations,
      }],
    }],
  });
  const probe = () => api(resource).create(counter("probe"), { dryRun: true }).catch(() => {});
  await eventually(() => probe().then(() => isCalled));
  return {
    async [Symbol.asyncDispose]() {
      await api(configuration).delete(ns);
      await server.shutdown();
    },
  };
}

export const WEBHOOK_CASES = {
  async "the example webhook protects a labelled object, from a collection's delete too"(context) {
    const warnings = [];
    const maps = context.clientWith({ onWarning: (text) => warnings.push(text) }).api(ConfigMap);
    await using _ = await register(
      context,
      ValidatingWebhookConfiguration,
      ConfigMap,
      protect.fetch,
    );
    await maps.create(counter("a"));
    await maps.create(counter("vital", 0, { labels: { "example.com/protected": "true" } }));

    const error = await assertRejects(() => maps.delete("vital"), ApiError, "vital is protected");
    assertEquals(error.code, 403);
    await assertRejects(() => maps.delete("vital", { dryRun: true }), ApiError, "is protected");
    await assertRejects(
      () => maps.deleteCollection({ fieldSelector: "metadata.name!=x" }),
      Error,
      "vital is protected",
    );
    assertEquals(namesOf((await maps.list()).items), ["vital"]);

    await maps.patch("vital", { metadata: { labels: null } });
    assertEquals(warnings, ["vital can now be deleted"]);
    assertEquals((await maps.delete("vital")).state, "gone");
  },

  async "the server stores what mutate made, with unknown fields and big integers intact"(context) {
    const spec = z.object({
      size: z.number().check(z.refine((size) => size % 2 === 0, "must be even")),
    });
    const Widget = defineResource({
      ...await installCrd(context.kube),
      schema: z.object({ spec }),
    });
    const [widgets, seen] = [context.api(Widget), []];
    const handle = admissionHandler(Widget, {
      mutate({ operation, object, oldObject, name, dryRun, userInfo }) {
        seen.push([operation, !!name, dryRun, oldObject?.spec.size, typeof userInfo.username]);
        object.metadata.annotations = { ...object.metadata.annotations, "example.com/note": "ü😀" };
        object.spec.next = object.spec.big + 1n;
        object.spec.list = object.spec.list.filter((item) => item !== "drop");
      },
    });
    await using _ = await register(context, MutatingWebhookConfiguration, Widget, handle);

    const given = {
      size: 2,
      big: 2n ** 62n + 1n,
      unknown: { deep: [1] },
      list: ["drop", "a", "drop", "b"],
    };
    const created = await widgets.create({ metadata: { generateName: "w-" }, spec: given });
    assertEquals(created.spec, { ...given, next: 2n ** 62n + 2n, list: ["a", "b"] });
    assertEquals(created.metadata.annotations, { "example.com/note": "ü😀" });
    await widgets.patch(created, { spec: { size: 4 } }, { dryRun: true });
    await assertRejects(
      () => widgets.patch(created, { spec: { size: 3 } }),
      ApiError,
      "spec.size: must be even",
    );
    await widgets.delete(created);
    assertEquals(seen, [["CREATE", false, false, undefined, "string"], [
      "UPDATE",
      true,
      true,
      2,
      "string",
    ]]);
  },
};
