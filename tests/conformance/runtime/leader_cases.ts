import { assert, assertEquals, assertInstanceOf, assertMatch, assertRejects } from "@std/assert";
import { ApiError } from "../../../mod.ts";
import { Lease } from "../../../src/kinds/mod.ts";
import { LeaseLostError, runAsLeader } from "../../../src/runtime/mod.ts";
import { launch, untilAborted } from "../../runtime/helpers.ts";
import { eventually } from "../../support/context.ts";

// Long enough never to run out by itself, so a change of leader here is a hand-over.
const TIMES = { leaseDurationMs: 600_000, retryPeriodMs: 50 };

function candidate({ kube, ns }, identity) {
  const task = launch((signal) =>
    runAsLeader(kube, { name: "lock", namespace: ns, identity, signal, ...TIMES }, (signal) => {
      task.signal = signal;
      return untilAborted(signal);
    })
  );
  return task;
}

export const LEADER_CASES = {
  async "a leader renews its Lease, and hands it over on a clean stop"(context) {
    const leases = context.api(Lease);
    await using a = candidate(context, "a");
    await eventually(() => a.signal);
    await using b = candidate(context, "b");
    const { spec } = await leases.patch("lock", { metadata: { labels: { kept: "yes" } } });
    assertEquals([spec.holderIdentity, spec.leaseDurationSeconds], ["a", 600]);
    assertMatch(spec.renewTime, /\.\d{6}Z$/);
    const renewed = await leases.waitUntil("lock", (now) => now.spec.renewTime !== spec.renewTime);
    assertEquals({ ...renewed.spec, renewTime: 0 }, { ...spec, renewTime: 0, leaseTransitions: 0 });
    assertEquals(b.signal, undefined);

    await a.stop();
    await eventually(() => b.signal);
    assertEquals((await leases.get("lock")).spec.holderIdentity, "b");
    await b.stop();
    const free = await leases.get("lock");
    assertEquals(free.metadata.labels, { kept: "yes" });
    assertEquals([free.spec.holderIdentity, free.spec.leaseTransitions], ["", 1]);
  },

  async "of five candidates that start together, one works at a time"({ kube, ns, api }) {
    let working = 0;
    const results = await Promise.all(
      [..."abcde"].map((identity) =>
        runAsLeader(kube, { name: "lock", namespace: ns, identity, ...TIMES }, async () => {
          assertEquals(++working, 1);
          const { spec } = await api(Lease).get("lock");
          working--;
          return spec.holderIdentity;
        })
      ),
    );
    assertEquals(results, [..."abcde"]);
  },

  async "a leader that finds its Lease taken stops, and leaves it alone"(context) {
    await using a = candidate(context, "a");
    await eventually(() => a.signal);
    await context.api(Lease).patch("lock", { spec: { holderIdentity: "usurper" } });
    await assertRejects(() => a.done, LeaseLostError, 'taken by "usurper"');
    assertInstanceOf(a.signal.reason, LeaseLostError);
    assertEquals((await context.api(Lease).get("lock")).spec.holderIdentity, "usurper");
  },

  async "a leader puts back a Lease that was deleted"(context) {
    await using a = candidate(context, "a");
    await eventually(() => a.signal);
    await context.api(Lease).delete("lock");
    await context.api(Lease).waitUntil("lock", ({ spec }) => spec.holderIdentity === "a");
    assert(!a.signal.aborted);
  },

  async "a Lease in a namespace that does not exist is an error at once"({ kube }) {
    await using a = candidate({ kube, ns: "no-such-namespace" }, "a");
    await assertRejects(() => a.done, ApiError, "no-such-namespace");
  },
};
