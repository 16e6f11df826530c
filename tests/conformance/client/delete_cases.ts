import { assert, assertEquals, assertFalse, assertMatch, assertRejects } from "@std/assert";
import { ApiError, defineResource, isConflict, isNotFound, NetworkError } from "../../../mod.ts";
import { ConfigMap, Job, Namespace, Pod, Role, Service } from "../../../src/kinds/mod.ts";
import { HOLD, podOf, randomName } from "../../support/context.ts";
import { held, losingFirstAnswer, named, remaining, succeeded, through } from "./helpers.ts";

export const DELETE_CASES = {
  async "a plain object answers a Status and is gone"({ api }) {
    const { metadata } = await api(ConfigMap).create(named("a"));
    const { data, state, uid, dryRun, warnings, response } = await api(ConfigMap).delete("a");
    assertEquals([data.kind, state, uid, dryRun], ["Status", "gone", metadata.uid, false]);
    assertEquals([warnings, response.status], [[], 200]);
    assertMatch(response.headers.get("content-type"), /application\/json/);
    assertEquals(await api(ConfigMap).find("a"), undefined);
  },

  async "one object goes from created to terminating to gone, in place"({ api }) {
    const maps = api(ConfigMap);
    const created = await maps.create(named("a"));
    const object = await maps.patch(created, { metadata: { finalizers: [HOLD] } });
    const untouched = structuredClone(object);
    await maps.delete(object, { inPlace: true, dryRun: true });
    assertEquals(object, untouched);
    const { state, data } = await maps.delete(object, { inPlace: true });
    assertEquals([state, object], ["terminating", data]);
    assert(object.metadata.deletionTimestamp);
    object.metadata.finalizers = [];
    await maps.replace(object);
    assertEquals(await maps.find("a"), undefined);
  },

  async "without inPlace, or after a Status, the argument is left alone"({ api }) {
    for (const [draft, inPlace] of [[held("a"), false], [named("b"), true]]) {
      const object = await api(ConfigMap).create(draft);
      const before = structuredClone(object);
      await api(ConfigMap).delete(object, { inPlace });
      assertEquals(object, before);
    }
  },

  async "a Namespace answers itself and is terminating"({ api, ns }) {
    const { data, state } = await api(Namespace).delete(ns);
    assertEquals([data.kind, data.status.phase, state], [
      "Namespace",
      "Terminating",
      "terminating",
    ]);
  },

  async "a Namespace with no finalizers is terminating once, and then gone"({ api }) {
    const spaces = api(Namespace);
    const created = await spaces.create(named(randomName("bare")));
    await spaces.replace({ ...created, spec: { finalizers: [] } }, { subresource: "finalize" });
    for (const expected of ["terminating", "gone"]) {
      assertEquals((await spaces.delete(created, { dryRun: true })).state, expected);
      assertEquals((await spaces.delete(created)).state, expected);
      assertEquals(!!await spaces.find(created), expected === "terminating");
    }
  },

  async "a Job is terminating, with the warning that its pods stay"({ clientWith, minor }) {
    const heard = [];
    const jobs = clientWith({ onWarning: (warning) => heard.push(warning) }).api(Job);
    const { spec } = podOf("", { restartPolicy: "Never" });
    await jobs.create({ ...named("a"), spec: { template: { spec } } });
    const { data, state, warnings } = await jobs.delete("a");
    assertEquals([data.kind, state, data.metadata.finalizers], ["Job", "terminating", ["orphan"]]);
    assertEquals(heard, warnings);
    if (minor >= 25) assertMatch(warnings[0], /child pods are preserved/);
  },

  async "a Service is gone, whether it answers a Status or itself"({ api, minor }) {
    await api(Service).create({ ...named("a"), spec: { ports: [{ port: 80 }] } });
    const { data, state } = await api(Service).delete("a");
    assertEquals([data.kind, state], [minor <= 20 ? "Status" : "Service", "gone"]);
  },

  async "a Pod that no node has is gone, though it has a deletionTimestamp"({ api }) {
    await api(Pod).create(podOf("a"));
    const { data, state } = await api(Pod).delete("a");
    assertEquals([data.kind, !!data.metadata.deletionTimestamp, state], ["Pod", true, "gone"]);
    assertEquals(await api(Pod).find("a"), undefined);
  },

  async "a scheduled Pod has its grace period, and a period of 0 ends it"({ api }) {
    await api(Pod).create(podOf("a", { nodeName: "node-1" }));
    const { data, state } = await api(Pod).delete("a", { gracePeriodSeconds: 77 });
    assertEquals([state, data.metadata.deletionGracePeriodSeconds], ["terminating", 77]);
    assertEquals((await api(Pod).delete("a", { gracePeriodSeconds: 0 })).state, "gone");
    assertEquals(await api(Pod).find("a"), undefined);
  },

  async "a dry run with a propagation policy leaves the object in place"({ api }) {
    const object = await api(ConfigMap).create(named("a"));
    const states = { Background: "gone", Foreground: "terminating", Orphan: "terminating" };
    for (const [propagationPolicy, state] of Object.entries(states)) {
      const result = await api(ConfigMap).delete("a", {
        dryRun: true,
        propagationPolicy,
        wait: true,
      });
      assertEquals([result.state, result.dryRun], [state, true]);
      assertEquals(await api(ConfigMap).get("a"), object);
    }
  },

  async "a dry run that would drop the last finalizer says gone"({ api }) {
    await api(ConfigMap).create(named("a", { finalizers: ["orphan"] }));
    const options = { propagationPolicy: "Background" };
    assertEquals((await api(ConfigMap).delete("a", { ...options, dryRun: true })).state, "gone");
    assertEquals((await api(ConfigMap).delete("a", options)).state, "gone");
    assertEquals(await api(ConfigMap).find("a"), undefined);
  },

  async "a proxy that drops DELETE bodies loses neither a dry run nor a uid"(context) {
    const maps = context.api(ConfigMap);
    const [old, successor] = await succeeded(maps, named("a"));
    const dropping = through(context, (url, init, send) => send(url, { ...init, body: undefined }));
    await dropping.api(ConfigMap).delete("a", { dryRun: true });
    await dropping.api(ConfigMap).deleteCollection({ all: true, dryRun: true });
    assert(isConflict(await assertRejects(() => dropping.api(ConfigMap).delete(old))));
    assertEquals(await maps.get("a"), successor);
  },

  async "deleting what was read never deletes its successor"({ api }) {
    const [old, successor] = await succeeded(api(ConfigMap), named("a"));
    assert(isConflict(await assertRejects(() => api(ConfigMap).delete(old), ApiError)));
    const { state, data, response } = await api(ConfigMap).delete(old, { ignoreNotFound: true });
    assertEquals([state, data.reason, response.status], ["absent", "Conflict", 409]);
    assertEquals(await api(ConfigMap).get("a"), successor);
  },

  async "ignoreNotFound never swallows a resourceVersion conflict"({ api }) {
    const maps = api(ConfigMap);
    const stale = await maps.create(named("a"));
    const fresh = await maps.patch("a", { data: { changed: "yes" } });
    const at = ({ metadata: { resourceVersion } }) => ({
      ignoreNotFound: true,
      preconditions: { resourceVersion },
    });
    assert(isConflict(await assertRejects(() => maps.delete("a", at(stale)))));
    assert(isConflict(await assertRejects(() => maps.delete(stale, at(stale)))));
    assertEquals((await maps.delete(stale, at(fresh))).state, "gone");
    await maps.create(named("a"));
    assertEquals((await maps.delete(stale, at(stale))).state, "absent");
  },

  async "ignoreNotFound covers a missing object, and no misspelt plural or group"({ api }) {
    assert(isNotFound(await assertRejects(() => api(ConfigMap).delete("a"))));
    const { state, data } = await api(ConfigMap).delete("a", { ignoreNotFound: true, wait: true });
    assertEquals([state, data.reason], ["absent", "NotFound"]);
    for (const typo of [{ plural: "configmapz" }, { apiVersion: "none.example.com/v1" }]) {
      const wrong = api(defineResource({ ...ConfigMap, ...typo }));
      const attempt = () => wrong.delete("a", { ignoreNotFound: true });
      assertFalse(
        isNotFound(await assertRejects(attempt, ApiError, "1.20 and later, tested up to 1.34")),
      );
      await assertRejects(() => wrong.find("a"), ApiError, "does not serve");
    }
  },

  async "an odd name deletes only the object that has it"({ api }) {
    await api(Role).create(named("a"));
    for (const name of ["a#b", "a?b", "system:a b", "a\\b", "a,b=c", "a+é😀", "..."]) {
      await api(Role).create(named(name));
      assertEquals((await api(Role).delete(name)).state, "gone");
      assertEquals(await api(Role).find(name), undefined);
      assertEquals(await remaining(api(Role)), ["a"]);
    }
  },

  async "after a lost answer, a delete by uid is gone and spares the successor"(context) {
    const maps = context.api(ConfigMap);
    const first = await maps.create(named("a"));
    assertEquals((await losingFirstAnswer(context).api(ConfigMap).delete(first)).state, "gone");
    const second = await maps.create(named("a"));
    const kube = losingFirstAnswer(context, () => maps.create(named("a")));
    const { state, uid } = await kube.api(ConfigMap).delete(second);
    assertEquals([state, uid, await remaining(maps)], ["gone", second.metadata.uid, ["a"]]);
  },

  async "after a lost answer, a delete's own change of version is no conflict"(context) {
    const object = await context.api(ConfigMap).create(held("a"));
    const preconditions = { resourceVersion: object.metadata.resourceVersion };
    const maps = losingFirstAnswer(context).api(ConfigMap);
    assertEquals((await maps.delete(object, { preconditions })).state, "terminating");
  },

  async "after a lost answer, a delete by name is not repeated"(context) {
    const maps = context.api(ConfigMap);
    await maps.create(named("a"));
    const kube = losingFirstAnswer(context, () => maps.create(named("a")));
    await assertRejects(
      () => kube.api(ConfigMap).delete("a"),
      NetworkError,
      "may have taken effect",
    );
    assertEquals(await remaining(maps), ["a"]);
  },
};
