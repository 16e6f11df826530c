// What a client does while faults_test.ts breaks its connections. Each load runs as a program of its
// own, whose kubeconfig has the contexts "direct" and "faulty".
import { assert, assertEquals, equal } from "@std/assert";
import { isAlreadyExists, isNotFound, KubeError } from "../../../mod.ts";
import { ConfigMap, Lease } from "../../../src/kinds/mod.ts";
import { connect } from "../../../src/kubeconfig/mod.ts";
import { createInformer, runAsLeader } from "../../../src/runtime/mod.ts";
import { held, named, release } from "../../conformance/client/helpers.ts";
import { eventually, sleep } from "../../support/context.ts";
import { seeded } from "../../support/proxy.ts";

const NAMES = 16;

/** Deletes objects through `faulty` while successors are made through `maps`. */
export async function deleteAmongSuccessors(maps, faulty, { deletes, seed, timeoutMs }) {
  const random = seeded(seed + 1);
  const [targeted, created, outcomes] = [new Set(), new Set(), {}];
  let [started, running] = [0, true];

  async function recreate(name) {
    while (running) {
      try {
        created.add((await maps.create(random() < 0.2 ? held(name) : named(name))).metadata.uid);
      } catch (error) {
        if (!isAlreadyExists(error)) throw error;
      }
      await sleep(40);
    }
  }

  async function remove(name) {
    while (started < deletes) {
      const object = await maps.find(name);
      if (!object) {
        await sleep(20);
        continue;
      }
      const { uid, finalizers, deletionTimestamp } = object.metadata;
      assert(targeted.has(uid) || !deletionTimestamp, `the successor ${uid} was marked`);
      started++;
      targeted.add(uid);
      const result = await faulty.delete(object, { ignoreNotFound: true })
        .catch((error) =>
          error instanceof KubeError ? { state: error.name } : Promise.reject(error)
        );
      outcomes[result.state] = (outcomes[result.state] ?? 0) + 1;
      const exists = (await maps.find(name))?.metadata.uid === uid;
      if (result.state === "gone" || result.state === "absent") assert(!exists, `${uid} exists`);
      if (result.state === "terminating") assert(exists, `${uid} is gone`);
      if (exists && finalizers) {
        await release(maps, object).catch((error) => assert(isNotFound(error), error.message));
      }
    }
  }

  const names = Array.from({ length: NAMES }, (_, index) => `n${index}`);
  const writers = Promise.all(names.map(recreate));
  try {
    await Promise.race([writers, Promise.all(names.map(remove))]);
    // Time for the delayed copies to arrive.
    await sleep(timeoutMs + 1000);
  } finally {
    [started, running] = [Infinity, false];
    await writers;
  }
  const { items } = await maps.list();
  const intact = new Set(
    items.filter((o) => !o.metadata.deletionTimestamp).map((o) => o.metadata.uid),
  );
  assertEquals([...created].filter((uid) => !targeted.has(uid) && !intact.has(uid)), []);
  assert(outcomes.gone > deletes / 2 && outcomes.terminating, JSON.stringify(outcomes));
  return outcomes;
}

/** Changes objects while a watch whose connections are cut keeps a copy of them. */
export async function watchThroughCuts({ seed }) {
  const random = seeded(seed);
  const maps = (await connect({ context: "direct" })).api(ConfigMap);
  const faulty = (await connect({ context: "faulty" })).api(ConfigMap);
  const [live, seen] = [new Map(), new Map()];
  async function change() {
    for (let step = 0; step < 200; step++) {
      const [name, data] = [`n${Math.floor(random() * 8)}`, { text: `😀 ${random()}` }];
      if (!live.has(name)) live.set(name, await maps.create({ metadata: { name }, data }));
      else if (random() < 0.6) live.set(name, await maps.patch(name, { data }));
      else await maps.delete(name).then(() => live.delete(name));
    }
    await eventually(() => equal(seen, live), 120_000);
  }
  const controller = new AbortController();
  const { resourceVersion } = (await maps.list()).metadata;
  async function mirror() {
    for await (
      const { type, object } of faulty.watch({ resourceVersion, signal: controller.signal })
    ) {
      const { name, uid } = object.metadata;
      assertEquals(seen.get(name)?.metadata.uid, type === "ADDED" ? undefined : uid);
      if (type === "DELETED") seen.delete(name);
      else seen.set(name, object);
    }
  }
  await Promise.race([mirror(), change()]).finally(() => controller.abort());
}

/** Leads, with an informer, through each trouble that the server at `control` makes. */
export async function leadThroughTrouble({ control }) {
  const direct = await connect({ context: "direct" });
  const kube = await connect({ context: "faulty", timeoutMs: 3000 });
  const errors = [];
  const onError = (error) => errors.push(error.name);
  const times = { leaseDurationMs: 40_000, renewDeadlineMs: 30_000, retryPeriodMs: 500 };
  const leaseOf = async () => (await direct.api(Lease).get("lock")).spec;
  return await runAsLeader(kube, { name: "lock", identity: "me", ...times, onError }, async () => {
    const informer = createInformer(kube.api(ConfigMap), { onError });
    await informer.synced;
    for (const trouble of ["stall", "drop"]) {
      // So many idle connections that to try each in turn would lose the Lease.
      await Promise.all(Array.from({ length: 16 }, () => kube.api(ConfigMap).list()));
      errors.length = 0;
      await (await fetch(`${control}/${trouble}`)).text();
      await direct.api(ConfigMap).create(named(trouble));
      await eventually(() => kube.api(ConfigMap).get(trouble));
      await eventually(() => informer.get(trouble));
      const { renewTime } = await leaseOf();
      await eventually(async () => (await leaseOf()).renewTime !== renewTime);
      assert(errors.includes("NetworkError"), `The ${trouble} went unnoticed`);
    }
    await informer.stop();
    return (await leaseOf()).leaseTransitions;
  });
}
