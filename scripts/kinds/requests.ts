import SAMPLES from "../../tests/data/delete-answers.json" with { type: "json" };
import type { ControlPlane } from "../control_plane/mod.ts";
import { apiVersionOf, type Kind } from "./openapi.ts";

/** What the server said to a write: the object, or a Status. */
export interface Answer {
  ok: boolean;
  auditId: string;
  body: { metadata?: { name?: string }; details?: { causes?: { field?: string }[] } };
}

const NAMESPACE = "default";

export async function send(
  plane: ControlPlane,
  method: "POST" | "PATCH",
  path: string,
  body: unknown,
): Promise<Answer> {
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const response = await plane.fetch(plane.server + path, {
    method,
    headers: { authorization: `Bearer ${plane.token}`, "content-type": type },
    body: JSON.stringify(body),
  });
  const isJson = response.headers.get("content-type") === "application/json";
  const text = await response.text();
  const auditId = response.headers.get("audit-id") ?? "";
  return { ok: response.ok, auditId, body: isJson ? JSON.parse(text) : {} };
}

export function collectionOf(kind: Kind): string {
  const scope = kind.namespaced ? `/namespaces/${NAMESPACE}` : "";
  return `/${kind.group ? "apis" : "api"}/${apiVersionOf(kind)}${scope}/${kind.plural}`;
}

/** A valid object of the kind, where there is one. */
export function sampleOf(kind: Kind): unknown {
  const sample = SAMPLES.find(({ path }) => path.replace("{ns}", NAMESPACE) === collectionOf(kind));
  return JSON.parse(JSON.stringify(sample?.object ?? {}).replaceAll("{ns}", NAMESPACE));
}
