// A server of fixed answers by path, for discovery documents and lists that no real one gives.
import { createClient } from "../../mod.ts";
import { failure, json } from "./mock.ts";

export const kindEntry = (name, kind, more = {}) => ({
  name,
  kind,
  namespaced: true,
  verbs: ["get", "list", "watch", "delete"],
  ...more,
});

/** Gives a bare `{ items }` the kind of list that its first item belongs in. */
function typed(body) {
  const { apiVersion, kind } = body?.items?.[0] ?? {};
  return kind ? { apiVersion, kind: `${kind}List`, ...body } : body;
}

/** `routes` has, for each path, a body or a function of the URL and the settings of `fetch`. */
export function served(routes = {}, options = {}) {
  const requests = [];
  const all = {
    "/api": { versions: ["v1"] },
    "/apis": { groups: [] },
    "/api/v1": { resources: [kindEntry("configmaps", "ConfigMap", { shortNames: ["cm"] })] },
    ...routes,
  };
  const fetch = async (text, init) => {
    const url = new URL(text);
    requests.push({ ...init, path: url.pathname, url });
    const route = all[url.pathname];
    if (route === undefined) return failure(404, "NotFound");
    return typeof route === "function" ? await route(url, init) : json(typed(route));
  };
  const kube = createClient({ server: "https://kube.test", retries: 0, fetch, ...options });
  return { kube, requests, routes: all };
}

/** The answer of `/apis` for these group versions. */
export const groupsOf = (...versions) => ({
  groups: versions.map((groupVersion) => ({ versions: [{ groupVersion }] })),
});
