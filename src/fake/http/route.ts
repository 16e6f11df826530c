// Finds what a path stands for, and answers those that are not about objects.
import { groupOf } from "../../wire/resource.ts";
import { badRequest, methodNotAllowed, noSuchResource, notModelled } from "../refusals.ts";
import { NAME_RULES } from "../rules/names.ts";
import { BUILT_IN } from "../state/served.ts";
import type { State } from "../state/state.ts";
import { aggregated, apiGroup, groupsOf, openApi, resourceList, versionInfo } from "./discovery.ts";
import type { Target } from "./objects.ts";
import { openApiV2 } from "./openapi_v2.ts";
import { type Incoming, negotiate } from "./request.ts";
import { json, plainText, refused } from "./respond.ts";

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

const baseOf = (apiVersion: string): string =>
  `${groupOf(apiVersion) ? "apis" : "api"}/${apiVersion}`;

/** The 404 for a path: a Status within a built-in group, and plain text anywhere else. */
function notServed([root, group]: string[]): Response {
  const builtIn = root === "api" ||
    (root === "apis" && [...BUILT_IN.values()].some((it) => it.group === group));
  return builtIn ? refused(noSuchResource()) : plainText(404, "404 page not found\n");
}

function segmentsOf({ pathname }: URL): string[] {
  try {
    return decodeURIComponent(pathname).replace(/^\/+|\/+$/g, "").split("/");
  } catch {
    throw badRequest("the path has a malformed escape");
  }
}

function rootDocument(state: State, request: Incoming, core: boolean): Response {
  const groups = [...groupsOf(state)].filter(([name]) => core === !name);
  if (
    negotiate(request, ["APIGroupDiscoveryList"]) && /v=v2\b/.test(request.headers.get("accept")!)
  ) {
    return json(200, aggregated(state, groups), new Headers({ "content-type": AGGREGATED }));
  }
  if (core) return json(200, { kind: "APIVersions", versions: ["v1"] });
  const list = groups.map(([name, versions]) => apiGroup(name, versions));
  return json(200, { kind: "APIGroupList", apiVersion: "v1", groups: list });
}

function document(state: State, request: Incoming, segments: string[]): Response {
  const path = segments.join("/");
  const groups = groupsOf(state);
  const apiVersions = [...groups.values()].flat();
  if (path === "version") return json(200, versionInfo());
  if (/^(healthz|livez|readyz)$/.test(path)) return plainText(200, "ok");
  if (path === "api" || path === "apis") return rootDocument(state, request, path === "api");
  if (path === "openapi/v2") return openApiV2(request);
  if (path === "openapi/v3") {
    const paths = apiVersions.map(baseOf)
      .map((base) => [base, { serverRelativeURL: `/openapi/v3/${base}` }]);
    return json(200, { paths: Object.fromEntries(paths) });
  }
  for (const apiVersion of apiVersions) {
    const [base, group] = [baseOf(apiVersion), groupOf(apiVersion)];
    if (path === base) return json(200, resourceList(state, apiVersion));
    if (path === `openapi/v3/${base}`) return json(200, openApi(state, apiVersion, base));
    if (path === `apis/${group}`) {
      return json(200, {
        kind: "APIGroup",
        apiVersion: "v1",
        ...apiGroup(group, groups.get(group)!),
      });
    }
  }
  if (
    /^(openapi|metrics|logs|debug|openid|\.well-known|healthz|livez|readyz|)$/.test(segments[0])
  ) {
    throw notModelled(`/${path}`);
  }
  return notServed(segments);
}

/** The objects that a request is about, or else its answer. */
export function route(state: State, request: Incoming): Target | Response {
  const segments = segmentsOf(request.url);
  const depth = { api: 2, apis: 3 }[segments[0] as "api"];
  const apiVersion = segments.slice(1, depth).join("/");
  if (depth === 3 && state.delegatedVersions().includes(apiVersion)) {
    return plainText(503, "service unavailable\n");
  }
  if (typeof depth !== "number" || segments.length <= depth) {
    const response = document(state, request, segments);
    if (response.ok && !/^(GET|HEAD)$/.test(request.method)) throw methodNotAllowed();
    return response;
  }

  let rest = segments.slice(depth);
  if (rest[0] === "watch") throw notModelled("the deprecated /watch/ paths; use ?watch=true");
  let namespace: string | undefined;
  const ofNamespace = apiVersion === "v1" && /^(status|finalize)$/.test(rest[2]);
  if (rest[0] === "namespaces" && rest.length > 2 && !ofNamespace) [, namespace, ...rest] = rest;
  const [plural, name = "", subresource, ...more] = rest;
  const served = state.registry.get(apiVersion, plural);
  const misplaced = served?.namespaced ? !namespace && !!name : namespace !== undefined;
  if (!served || misplaced || (more.length && subresource !== "proxy")) {
    return notServed(served?.custom ? [] : segments);
  }
  for (const part of [namespace, name]) {
    const fault = part && NAME_RULES.segment(part);
    if (fault) throw badRequest(`Name parameter invalid: "${part}": ${fault}`);
  }
  return { served, namespace, name, subresource };
}
