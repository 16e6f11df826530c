// Replays what a real 1.34.3 answered, and compares each answer whole.
import { assertEquals } from "@std/assert";
import TRANSCRIPTS from "../../data/transcripts.json" with { type: "json" };
import { clusterSuite } from "../../support/cluster.ts";
import { eventually, installCrd } from "../../support/context.ts";
import { rawClient } from "../../support/raw.ts";

/** An answer without what differs from run to run. The recording has no managedFields. */
function steady(answer) {
  const text = JSON.stringify(answer, (key, value) => key === "managedFields" ? undefined : value)
    .replace(/\w{8}(-\w{4}){3}-\w{12}/g, "UID")
    .replace(/[\d-]{10}T[\d:]{8}Z/g, "TIME")
    .replace(/("resourceVersion":"|in record \()\d+/g, "$1N");
  return JSON.parse(text);
}

async function replay(steps, { options, ns }) {
  const send = rawClient(options);
  const values = { ns };
  const fill = (value) =>
    value && JSON.parse(JSON.stringify(value).replace(/\{(ns|uid|rv)\}/g, (_, key) => values[key]));
  let terminating = false;
  for (const { method, path, body, contentType, status, answer } of steps) {
    const request = (query = "") => send(method, fill(path) + query, fill(body), contentType);
    // A real server learns of a namespace's deletion through a cache.
    if (terminating) await eventually(async () => (await request("?dryRun=All")).status === 403);
    const got = await request();
    assertEquals(
      [got.status, steady(got.body)],
      [status, steady(fill(answer))],
      `${method} ${path}`,
    );
    values.uid = got.body.metadata?.uid ?? values.uid;
    values.rv = got.body.metadata?.resourceVersion ?? values.rv;
    terminating = got.body.kind === "Namespace";
  }
}

// Older servers fill in other defaults, and word their errors differently.
if (`v${Deno.env.get("KUBEFETCH_SERVER") || "1.34.3"}` === TRANSCRIPTS.server) {
  let installed;
  const cases = Object.entries(TRANSCRIPTS.scenarios).map((
    [name, steps],
  ) => [name, async (context) => {
    await (installed ??= Promise.all(TRANSCRIPTS.crds.map((crd) => installCrd(context.kube, crd))));
    await replay(steps, context);
  }]);
  clusterSuite("the recorded transcripts", { controllers: false }, Object.fromEntries(cases));
}
