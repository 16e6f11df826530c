// Sends the same random writes and deletes to the fake and to a real server, and compares each
// answer and then the object. KUBEFETCH_STEPS and KUBEFETCH_SEED set the length and the seed.
import { assertEquals } from "@std/assert";
import { createFakeCluster } from "../../../src/fake/mod.ts";
import TRANSCRIPTS from "../../data/transcripts.json" with { type: "json" };
import { clusterSuite } from "../../support/cluster.ts";
import { installCrd } from "../../support/context.ts";
import { rawClient } from "../../support/raw.ts";
import { differences, essence } from "./compare.ts";
import { GADGET_CRD, REQUESTS } from "./requests.ts";
import { pickKind, randomOf, stepOf } from "./steps.ts";

const STEPS = Number(Deno.env.get("KUBEFETCH_STEPS") || 1500);
const SEED = Number(Deno.env.get("KUBEFETCH_SEED") || 1);
const ROUND = 30;

/** One side's view of a round: it fills in a step, sends it, and looks at the object. */
function playerOf(send, ns, kind) {
  const known = new Map();
  return async (name, [method, path, body, type]) => {
    const { uid = "none", resourceVersion = "2" } = known.get(name) ?? {};
    const fill = (text) =>
      text?.replaceAll("{ns}", ns).replace(/\{uid\}|%7Buid%7D/g, uid)
        .replace(/\{rv\}|%7Brv%7D/g, resourceVersion);
    const answer = await send(method, fill(path), fill(JSON.stringify(body)), type);
    const after = await send("GET", fill(`${kind.path}/${name}`));
    known.set(name, after.status === 200 ? after.body.metadata : undefined);
    const seen = {
      status: answer.status,
      answer: essence(answer.body, kind.whole),
      after: essence(after.body, kind.whole),
      // The real server may store a custom object or a claim anew with no change that shows.
      written: kind.whole && !kind.path.includes("lab.example.com") &&
        (known.get(name)?.resourceVersion ?? "2") !== resourceVersion,
    };
    return { seen, message: answer.body.message };
  };
}

clusterSuite("the fake beside a real server", { real: true }, {
  async "odd and malformed requests get the same answers"({ kube, options }) {
    await installCrd(kube, GADGET_CRD);
    const sides = [options, createFakeCluster({ controllers: false, objects: [GADGET_CRD] })].map(
      rawClient,
    );
    const found = [];
    for (const request of Object.values(REQUESTS).flat()) {
      const answers = await Promise.all(sides.map((send) => send(...request)));
      const [real, fake] = answers.map(({ status, body, headers }) => (
        { status, body: essence(body, true), warning: headers.get("warning") }
      ));
      const lines = [...differences(real, fake)];
      const said = answers.map(({ body }) => body.message?.slice(0, 300));
      if (lines.length) {
        found.push([JSON.stringify(request).slice(0, 300), ...said, ...lines].join("\n"));
      }
    }
    assertEquals(found.length, 0, `\n${found.join("\n\n")}`);
  },

  async [`${STEPS} random steps from the seed ${SEED} have the same effect`]({ kube, options }) {
    for (const crd of TRANSCRIPTS.crds) await installCrd(kube, crd);
    const sides = [options, createFakeCluster({ controllers: false, objects: TRANSCRIPTS.crds })]
      .map(rawClient);
    const found = [];
    const statuses = {};
    for (let round = 0, steps = 0; steps < STEPS; round++) {
      const random = randomOf(SEED * 100_000 + round);
      const ns = `round-${round}`;
      const kind = pickKind(random);
      for (const send of sides) {
        await send("POST", "/api/v1/namespaces", { metadata: { name: ns } });
      }
      const players = sides.map((send) => playerOf(send, ns, kind));
      const history = [];
      while (history.length < ROUND) {
        const name = `${ns}-${random.pick("a", "a", "a", "b")}`;
        const step = stepOf(random, kind, name, ns);
        const [real, fake] = await Promise.all(players.map((play) => play(name, step)));
        steps++;
        history.push(`${real.seen.status} ${JSON.stringify(step)}`);
        statuses[real.seen.status] = (statuses[real.seen.status] ?? 0) + 1;
        const lines = [...differences(real.seen, fake.seen)];
        if (!lines.length) continue;
        const said = [`real: ${real.message}`, `fake: ${fake.message}`];
        console.log([`\n${ns}, ${kind.object.kind}`, ...history, ...said, ...lines].join("\n"));
        found.push(ns);
        break;
      }
    }
    console.log("Steps by the real server's status:", statuses);
    assertEquals(found, []);
  },
});
