// Talks to a cluster without the client, for tests of the server's own behaviour.
import { parseJson, stringifyJson } from "../../src/base/json.ts";

export const MERGE = "application/merge-patch+json";
export const JSON_PATCH = "application/json-patch+json";
export const STRATEGIC = "application/strategic-merge-patch+json";
export const APPLY = "application/apply-patch+yaml";

/** Gives `send(method, path, body?, contentType?, headers?)`. A string is sent as it is. */
export function rawClient({ server, token, fetch }) {
  return async (
    method,
    path,
    body,
    type = method === "PATCH" ? MERGE : "application/json",
    more,
  ) => {
    const response = await fetch(server + path, {
      method,
      headers: {
        authorization: `Bearer ${token}`,
        "user-agent": "raw",
        "content-type": type,
        ...more,
      },
      body: typeof body === "string" || body === undefined ? body : stringifyJson(body),
    });
    const { status, headers } = response;
    const text = await response.text();
    const isJson = headers.get("content-type")?.includes("json") &&
      !(response.ok && path.includes("watch="));
    return { status, headers, body: isJson ? parseJson(text) : text };
  };
}

/** The events in the text of a watch that has ended. */
export const eventsIn = (text) => text.split("\n").filter(Boolean).map(parseJson);
