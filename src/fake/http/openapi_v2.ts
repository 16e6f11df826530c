// kubectl checks a `List` against OpenAPI 2 before it sends the items. This document defines no
// kind, so kubectl leaves each item to the server, which it asks to be strict.
import { VERSION } from "../generated/facts.ts";
import type { Incoming } from "./request.ts";
import { json } from "./respond.ts";

const PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";

/** A protobuf field that holds ASCII. Its number is below 16, and its length below 128. */
const field = (number: number, text: string): string =>
  String.fromCharCode(number * 8 + 2, text.length) + text;

export function openApiV2({ headers }: Incoming): Response {
  const [swagger, title, version] = ["2.0", "Kubernetes", `v${VERSION}`];
  if (!headers.get("accept")?.includes("protobuf")) {
    return json(200, { swagger, info: { title, version }, paths: {} });
  }
  const document = field(1, swagger) + field(2, field(1, title) + field(2, version)) + field(8, "");
  return new Response(document, { headers: { "content-type": PROTOBUF } });
}
