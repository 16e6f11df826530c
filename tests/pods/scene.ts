// A fake cluster with one node, whose answers a test can replace.
import { createClient } from "../../mod.ts";
import { createFakeCluster } from "../../src/fake/mod.ts";
import { caseContext } from "../support/context.ts";

/** A request in a few words, such as "POST a/eviction", "GET a" or "WATCH". */
function summary(url, { method }) {
  const { pathname, searchParams } = new URL(url);
  if (searchParams.has("watch")) return "WATCH";
  const [, resource, rest] = pathname.match(/\/(pods|nodes|daemonsets)\/?(.*)$/) ?? [];
  if (resource !== "pods") return `${method} ${resource}`;
  return rest ? `${method} ${rest}` : "LIST";
}

/**
 * A case's context, whose `kube` records its `requests`. `once(request, ...answers)` answers the
 * next such requests, and `always(request, answer)` the rest. An answer is a function that gets
 * `forward()` and the request's `init`. `api` goes straight to the cluster.
 */
export async function scene(clientOptions) {
  const { server, fetch: send } = createFakeCluster({ controllers: false });
  const options = { server, fetch: send };
  const context = await caseContext({ options, kube: createClient(options), version: "1.34.3" });
  const [requests, queued, standing] = [[], new Map(), new Map()];
  async function fetch(url, init) {
    const request = summary(url, init);
    requests.push(request);
    const answer = queued.get(request)?.shift() ?? standing.get(request);
    const forward = () => send(url, init);
    return await (answer ? answer(forward, { ...init, url }) : forward());
  }
  return {
    ...context,
    kube: context.clientWith({ fetch, ...clientOptions }),
    requests,
    count: (request) => requests.filter((one) => one === request).length,
    once: (request, ...answers) => queued.set(request, answers),
    always: (request, answer) => standing.set(request, answer),
  };
}
