// Puts a write to an admission webhook's handler, as an API server does over HTTP.
import { parseJson, stringifyJson } from "../base/json.ts";
import { jsonPatch } from "./patch/json_patch.ts";
import { Refusal } from "./refusals.ts";
import type { Loose } from "./values.ts";
import type { Call } from "./verbs/call.ts";

/** A write, as a webhook is told of it. */
export interface Write {
  operation: "CREATE" | "UPDATE" | "DELETE";
  object: Loose | undefined;
  oldObject: Loose | undefined;
}

export function denial(why: string, code = 403, reason?: string): Refusal {
  return new Refusal(code, reason, `admission webhook "admit" denied the request: ${why}`);
}

export function brokenWebhook(why: string): Refusal {
  return new Refusal(
    500,
    "InternalError",
    `Internal error occurred: failed calling webhook "admit": ${why}`,
  );
}

function reviewOf(
  { served, name, namespace, subresource, dryRun }: Call,
  write: Write,
  uid: string,
): Loose {
  const { group, kind, plural, apiVersion } = served;
  const version = apiVersion.split("/").pop();
  const request = {
    uid,
    kind: { group, version, kind },
    resource: { group, version, resource: plural },
    subResource: subresource,
    name: name || write.object?.metadata.name,
    namespace,
    operation: write.operation,
    userInfo: { username: "fake-user", groups: ["system:authenticated"] },
    object: write.object ?? null,
    oldObject: write.oldObject ?? null,
    dryRun: !!dryRun,
  };
  return { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", request };
}

function patched(object: Loose, patch: string): Loose {
  const bytes = Uint8Array.from(atob(patch), (letter) => letter.charCodeAt(0));
  return jsonPatch(object, parseJson(new TextDecoder().decode(bytes))) as Loose;
}

/** Gives the object as the webhook leaves it, or throws its denial. */
export async function callWebhook(
  handler: (request: Request) => Response | Promise<Response>,
  call: Call,
  write: Write,
): Promise<Loose | undefined> {
  const uid = call.state.newUid();
  const body = stringifyJson(reviewOf(call, write, uid));
  const headers = { "content-type": "application/json" };
  let response: Loose;
  try {
    const answer = await handler(
      new Request("https://webhook.invalid/", { method: "POST", headers, body }),
    );
    const text = await answer.text();
    if (!answer.ok) throw new Error(`it answered ${answer.status}: ${text.trim()}`);
    response = (parseJson(text) as Loose).response;
    if (response?.uid !== uid) throw new Error("its answer lacks the uid of the review");
    call.warnings.push(...response.warnings ?? []);
    if (response.allowed) {
      return write.object && response.patch ? patched(write.object, response.patch) : write.object;
    }
  } catch (error) {
    throw brokenWebhook(error instanceof Error ? error.message : String(error));
  }
  const { code = 400, reason, message = "no reason was given" } = response.status ?? {};
  throw denial(message, code >= 400 && code < 600 ? code : 400, reason);
}
