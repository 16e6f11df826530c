// KUBEFETCH_DELETES and KUBEFETCH_SEED make a longer or another run.
import { assert, assertEquals } from "@std/assert";
import { createClient, isAlreadyExists, isNotFound, KubeError } from "../../../mod.ts";
import { ConfigMap } from "../../../src/kinds/mod.ts";
import { held, named, release } from "../../conformance/client/helpers.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { sleep } from "../../support/context.ts";
import { faultyProxy, seeded } from "../../support/proxy.ts";

const DELETES = Number(Deno.env.get("KUBEFETCH_DELETES") ?? 400);
const SEED = Number(Deno.env.get("KUBEFETCH_SEED") ?? 1);
const NAMES = 16;

const FAULTS = [
  ...["drop", 429, 500, 503].map((before) => ({ before })),
  ...["drop", "truncate", "stall", 500, 503].map((after) => ({ after })),
  { delayMs: 50 },
  // Past the client's timeout, so that this copy arrives after the retry.
  { delayMs: 1500 },
];

clusterSuite("deletes through a faulty proxy", { real: true }, {
  async "hit no successor, and never call a living object gone"({ api, ns, plane }) {
    const [fault, random] = [seeded(SEED), seeded(SEED + 1)];
    const choose = () => fault() < 0.4 ? FAULTS[Math.floor(fault() * FAULTS.length)] : {};
    const proxy = await faultyProxy(plane, choose);
    const kube = createClient({ server: proxy.server, token: plane.token, timeoutMs: 1000 });
    const maps = api(ConfigMap);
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
      while (started < DELETES) {
        const object = await maps.find(name);
        if (!object) {
          await sleep(20);
          continue;
        }
        const { uid, finalizers, deletionTimestamp } = object.metadata;
        assert(targeted.has(uid) || !deletionTimestamp, `the successor ${uid} was marked`);
        started++;
        targeted.add(uid);
        const result = await kube.api(ConfigMap, ns).delete(object, { ignoreNotFound: true })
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
      await sleep(2000);
    } finally {
      [started, running] = [Infinity, false];
      await writers;
      await proxy.stop();
    }
    const { items } = await maps.list();
    const intact = new Set(
      items.filter((o) => !o.metadata.deletionTimestamp).map((o) => o.metadata.uid),
    );
    assertEquals([...created].filter((uid) => !targeted.has(uid) && !intact.has(uid)), []);
    assert(outcomes.gone > DELETES / 2 && outcomes.terminating, JSON.stringify(outcomes));
    console.log(outcomes);
  },
});
