import { assert, assertEquals } from "@std/assert";
import { hasCondition } from "../../../mod.ts";
import { ClusterRole, ConfigMap, Event, Namespace } from "../../../src/kinds/mod.ts";
import { createRecorder, generationChanged, setCondition } from "../../../src/runtime/mod.ts";
import { counter, observed } from "../../runtime/helpers.ts";
import { crdOf, eventually, installCrd, randomName } from "../../support/context.ts";

function recorderOf(kube) {
  const errors = [];
  return {
    ...createRecorder(kube, { component: "tester", onError: (e) => errors.push(e) }),
    errors,
  };
}

export const STATUS_CASES = {
  async "a condition that is set again changes nothing, and generationChanged hides the first"(
    { api, kube },
  ) {
    const widgets = api(await installCrd(kube, crdOf({ subresources: { status: {} } })));
    const report = (widget) => {
      const conditions = setCondition(widget, { type: "Ready", status: true, reason: "Made" });
      return widgets.patch(widget, { status: { conditions } }, { subresource: "status" });
    };
    await using controller = observed(widgets, { when: generationChanged, reconcile: report });
    await widgets.create({ metadata: { name: "a" }, spec: { size: 1 } });
    const first = await widgets.waitUntil("a", hasCondition("Ready"));
    assertEquals(await report(first), first);
    await eventually(() => controller.cache.get("a").status);
    await widgets.patch("a", { spec: { size: 2 } });
    const second = await widgets.waitUntil("a", hasCondition("Ready"));
    assertEquals(second.status.conditions, [{
      ...first.status.conditions[0],
      observedGeneration: 2,
    }]);
    await eventually(() => controller.cache.get("a").status.conditions[0].observedGeneration === 2);
    assertEquals([controller.take(), controller.errors], ["aa", []]);
  },

  async "a repeated Event is counted, even after the server has dropped it"({ api, kube }) {
    const { normal, flush, errors } = recorderOf(kube);
    const object = await api(ConfigMap).create(counter("a"));
    for (const count of [1, 2, 3]) {
      normal(object, "Synced", "All is well");
      await flush();
      const { items: [event, ...others] } = await api(Event).list();
      assertEquals([event.count, event.type, event.source, others], [count, "Normal", {
        component: "tester",
      }, []]);
      assertEquals(event.involvedObject.uid, object.metadata.uid);
      if (count === 2) await api(Event).delete(event);
    }
    assertEquals(errors, []);
  },

  async "a cluster-scoped object gets Events, whatever its name"({ api, kube }) {
    const { warning, flush, errors } = recorderOf(kube);
    for (
      const name of [randomName("role"), randomName("System:a b"), randomName("a".repeat(244))]
    ) {
      const role = await api(ClusterRole).create({ metadata: { name } });
      warning(role, "Unused", "x".repeat(5000));
      await flush();
      const { items } = await kube.api(Event, "default").list();
      assert(
        items.some(({ involvedObject }) => involvedObject.uid === role.metadata.uid),
        `${errors}`,
      );
    }
  },

  async "an Event in a namespace that is being deleted is dropped quietly"({ api, kube, ns }) {
    const { normal, flush, errors } = recorderOf(kube);
    const object = await api(ConfigMap).create(counter("a", 0, { finalizers: ["example.com/a"] }));
    await api(Namespace).delete(ns);
    // The server learns of the deletion through a cache of its own.
    await eventually(() =>
      api(ConfigMap).create(counter("b"), { dryRun: true }).then(() => false, () => true)
    );
    normal(object, "Cleaned", "Gone");
    await flush();
    assertEquals([errors, (await api(Event).list()).items], [[], []]);
  },
};
