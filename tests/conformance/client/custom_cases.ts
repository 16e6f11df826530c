import { assert, assertEquals, assertFalse, assertRejects } from "@std/assert";
import * as z from "zod/mini";
import { ApiError, defineResource, isConflict, isStatus, ResponseError } from "../../../mod.ts";
import { crdOf, installCrd } from "../../support/context.ts";
import { held, named, names, release, remaining, succeeded, through } from "./helpers.ts";

const schema = z.object({
  spec: z.object({ size: z.number(), colour: z._default(z.string(), "red") }),
});

async function widgets({ api, kube }) {
  const resource = await installCrd(kube);
  return [api(defineResource({ ...resource, schema })), api(resource)];
}

export const CUSTOM_CASES = {
  async "a schema neither strips nor adds a field"(context) {
    const [checked] = await widgets(context);
    const spec = { size: 1, unknown: { "x-kubernetes-thing": [1] } };
    assertEquals((await checked.create({ ...held("a"), spec })).spec, spec);
    assertEquals((await checked.list()).items[0].spec, spec);
    const { data, state } = await checked.delete("a");
    assertEquals([data.spec, state], [spec, "terminating"]);
  },

  async "an object that fails the schema is named, can be skipped, and can be deleted"(context) {
    const [checked, raw] = await widgets(context);
    await raw.create({ ...held("bad"), spec: { size: "large" } });
    await raw.create({ ...named("good"), spec: { size: 1 } });
    const cause = "spec.size: expected number, got string";
    assertFalse((await assertRejects(() => checked.get("bad"), ResponseError, cause)).accepted);
    await assertRejects(() => checked.list(), ResponseError, `${context.ns}/bad`);
    await assertRejects(() => checked.watch().next(), ResponseError, cause);
    const skipped = [];
    const { items } = await checked.list({ onInvalid: (_, object) => skipped.push(object) });
    assertEquals([names(items), names(skipped)], [["good"], ["bad"]]);

    const error = await assertRejects(() => checked.delete("bad"), ResponseError, "was accepted");
    assertEquals([error.accepted, error.issues[0].path], [true, ["spec", "size"]]);
    assert(error.body.metadata.deletionTimestamp);
    await Promise.all([checked.waitUntilGone("bad"), release(raw, "bad")]);
  },

  async "an object that fails the schema does not stop a collection delete"(context) {
    const [checked, raw] = await widgets(context);
    for (const handle of [checked, context.kube.api(checked.resource, { allNamespaces: true })]) {
      await raw.create({ ...named("bad"), spec: {} });
      await raw.create({ ...named("good"), spec: { size: 1 } });
      const attempt = () => handle.deleteCollection({ all: true, wait: true });
      assert((await assertRejects(attempt, ResponseError, "was accepted")).accepted);
      assertEquals(await remaining(raw), []);
    }
  },

  async "a watch reports the deletion of an object that has turned invalid"(context) {
    const [checked, raw] = await widgets(context);
    await raw.create({ ...named("a"), spec: { size: 1 } });
    const events = checked.watch({ onInvalid() {} });
    assertEquals((await events.next()).value.type, "ADDED");
    await raw.patch("a", { spec: { size: "large" } });
    await raw.delete("a");
    const { type, object } = (await events.next()).value;
    assertEquals([type, object.spec], ["DELETED", { size: 1 }]);
    await events.return();
  },

  async "a custom kind named Status is not taken for the server's"({ api, kube }) {
    const statuses = api(await installCrd(kube, crdOf({ kind: "Status", plural: "statuses" })));
    await statuses.create({ ...held("a"), status: "Failure" });
    await statuses.create({ ...named("b"), status: "Failure" });
    const [a, b] = [await statuses.delete("a"), await statuses.delete("b")];
    assertEquals([isStatus(a.data), a.data.status, a.state], [false, "Failure", "terminating"]);
    assertEquals([isStatus(b.data), b.state], [true, "gone"]);
  },

  async "an integer beyond 2^53 survives get then replace"(context) {
    const [checked] = await widgets(context);
    const spec = {
      size: 9007199254740993n,
      low: [-9223372036854775807n],
      text: "9007199254740993",
    };
    await checked.create({ ...named("a"), spec });
    let sent;
    const spying = through(context, (url, init, send) => (sent = init.body, send(url, init)));
    const read = await checked.get("a");
    assertEquals((await spying.api(checked.resource).replace(read)).spec, spec);
    assert(sent.includes('"size":9007199254740993'));
  },

  async "a missing subresource is no missing object"(context) {
    const [, raw] = await widgets(context);
    await raw.create(named("a"));
    await assertRejects(() => raw.find("a", { subresource: "status" }), ApiError, "no subresource");
    assertEquals(await raw.find("b", { subresource: "status" }), undefined);
  },

  async "a patch of a custom status or scale holds only for the object's uid"({ api, kube }) {
    const scale = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
    const objects = api(await installCrd(kube, crdOf({ subresources: { status: {}, scale } })));
    const [old, current] = await succeeded(objects, { ...named("a"), spec: { replicas: 1 } });
    const changes = { spec: { replicas: 2 }, status: { replicas: 3 } };
    for (const subresource of ["status", "scale"]) {
      assert(isConflict(await assertRejects(() => objects.patch(old, changes, { subresource }))));
    }
    assertEquals(await objects.get("a"), current);
    // The first patch makes `current` stale, which must not matter to the later ones.
    await objects.patch(current, changes, { subresource: "status" });
    await objects.patch(current, changes, { subresource: "scale" });
    const ops = [{ op: "add", path: "/status/ready", value: true }];
    const byUid = named("a", { uid: current.metadata.uid });
    const { spec, status } = await objects.patch(byUid, ops, {
      subresource: "status",
      type: "json",
    });
    assertEquals([spec, status], [{ replicas: 2 }, { replicas: 3, ready: true }]);
    const locked = { ...changes, metadata: { resourceVersion: current.metadata.resourceVersion } };
    const stale = () => objects.patch(current, locked, { subresource: "status" });
    assert(isConflict(await assertRejects(stale)));
  },
};
