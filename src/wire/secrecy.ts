// A refusal may quote a Secret: the server does so with one that it cannot decode, and a webhook or
// a proxy may in any form. So of such a message only the phrases that are known to be safe are kept.
import type { Status } from "./types.ts";

const SAFE_PHRASES = [
  /^\S+ "[^"]*" (not found|already exists|is invalid|is forbidden)/,
  /User "[^"]*" cannot \w+ resource "\w+"( in (API group|the namespace) "[^"]*")*/,
  /unable to create new content in namespace \S+ because it is being terminated/,
  /exceeded quota: [\w.-]+/,
  /Operation cannot be fulfilled on \w+ "[^"]*"/,
  /the object has been modified|UID in (the )?precondition|ResourceVersion in (the )?precondition/,
  /Apply failed with \d+ conflicts?|conflicts? with "[^"]*"/,
  /(admission webhook|failed calling webhook) "[\w.-]+"( denied the request)?/,
  /[\w.[\]-]+: (Required value|Invalid value|Forbidden|Too long|field not declared in schema)/,
  /\.[\w.-]+: expected \w+/,
  /cannot unmarshal \w+ into Go struct field [\w.]+ of type \S+|v1\.ObjectMeta\.\w+/,
  /unknown field "[\w.]+"|illegal base64 data|field is immutable|must consist of[a-z ,'._-]+/,
];

/** Whether the request is about Secrets, or about a token that is under review. */
export function isSecret(url: string): boolean {
  return /\/api\/v1\/(namespaces\/[^/]+\/)?secrets([/?]|$)|\/tokenreviews/.test(url);
}

function safePart(message: string | undefined): string | undefined {
  const safe = new RegExp(SAFE_PHRASES.map(({ source }) => source).join("|"), "g");
  const phrases = message?.match(safe)?.slice(0, 10) ?? [];
  // Nothing is left out where only punctuation stands between the phrases.
  return /\w/.test(message?.replace(safe, "") ?? "")
    ? [...phrases, "[withheld]"].join(": ")
    : message;
}

/** The Status of a refusal, without anything that could be a Secret's data. */
export function withoutSecrets(status: Status, method: string): Status {
  // A read sends no data, and passes no webhook. Only a quoted object could show any.
  if (method === "GET" && !/[{[]/.test(status.message ?? "")) return status;
  const causes = status.details?.causes?.map(({ reason, field, message }) => (
    { reason, field, message: safePart(message) }
  ));
  const details = causes ? { ...status.details, causes } : status.details;
  return { ...status, message: safePart(status.message), details };
}
