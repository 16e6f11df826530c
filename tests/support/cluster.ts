import { assertEquals } from "@std/assert";
import { createClient } from "../../mod.ts";
import { startControlPlane } from "../../scripts/control_plane/mod.ts";
import { clientByHand } from "./by_hand.ts";
import { pickCases, stepThrough } from "./cases.ts";
import { caseContext } from "./context.ts";

/** The version of the real server under test. Unset, the conformance suite runs on the fake. */
const VERSION = Deno.env.get("KUBEFETCH_SERVER") || undefined;

/** These entries must work on any `Client`. On the fake, their suites get one written by hand. */
const ON_ANY_CLIENT = /\/conformance\/(discovery|deletion|manifests|pods|runtime)\//;

async function startCluster({ real, controllers = false, flags, fake: more }) {
  if (real || VERSION) {
    const plane = await startControlPlane({ version: VERSION, controllers, flags });
    const { server, token, fetch, version, stop } = plane;
    return { options: { server, token, fetch }, version, plane, stop };
  }
  const { createFakeCluster } = await import("../../src/fake/mod.ts");
  const fake = createFakeCluster({ controllers: !!controllers, validate: true, ...more });
  return { options: { server: fake.server, fetch: fake.fetch }, version: "1.34.3", fake };
}

/**
 * Runs cases, `{ "what a user relies on": async (context) => {} }`, on one cluster of their own.
 * With `real: true` that is always a real one. `fake` has more options for the fake.
 * The context is that of `caseContext`, with `plane`
 * on a real cluster and `fake` on the fake.
 */
export function clusterSuite(title, settings, cases) {
  const ignore = !pickCases(cases).length;
  Deno.test(title, { ignore, sanitizeOps: false, sanitizeResources: false }, async (t) => {
    const { stop, ...cluster } = await startCluster(settings);
    const bypasses = [];
    const makeClient = cluster.fake && ON_ANY_CLIENT.test(Deno.mainModule)
      ? (options) => clientByHand(options, bypasses)
      : createClient;
    try {
      const kube = makeClient(cluster.options);
      await stepThrough(t, cases, async (run) => {
        await run(await caseContext({ ...cluster, kube, makeClient }));
        assertEquals(bypasses.splice(0), [], "These went round the client's members");
      });
    } finally {
      await stop?.();
    }
  });
}
