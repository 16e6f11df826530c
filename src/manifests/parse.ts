import { check, checkOptions, SIZE, TEXT } from "../base/check.ts";
import { decodeText, parseDocuments } from "../yaml/mod.ts";
import { flatten, type Manifest } from "./manifest.ts";

/** What {@link parseManifests} takes. */
export interface ParseOptions {
  /** What errors call the text, such as its file's name. */
  source?: string;
  /** The largest text that is read, with its aliases expanded. The default is 64 MiB. */
  maxBytes?: number;
  signal?: AbortSignal;
}

/**
 * Reads what kubectl reads: YAML 1.1 of many documents, or a stream of JSON objects. Empty documents
 * are skipped, and a `List` gives its items. Bytes may be UTF-8 or UTF-16.
 *
 * @throws {UsageError} that names the document and the line, and quotes none of the text.
 *
 * @example
 * ```ts
 * import { readFile } from "node:fs/promises";
 * import { parseManifests } from "@kubefetch/client/manifests";
 *
 * const objects = parseManifests(await readFile("app.yaml"), { source: "app.yaml" });
 * for (const { kind, metadata } of objects) console.log(kind, metadata.name);
 * ```
 */
export function parseManifests(text: string | Uint8Array, options: ParseOptions = {}): Manifest[] {
  const isText = typeof text === "string";
  check("parseManifests: the text", text, [
    "a string or a Uint8Array",
    () => isText || ArrayBuffer.isView(text),
  ]);
  checkOptions("parseManifests", options, { source: TEXT, maxBytes: SIZE });
  const { source = "The manifest", maxBytes = 64 * 2 ** 20, signal } = options;
  signal?.throwIfAborted();
  return parseDocuments(isText ? text : decodeText(text), { source, maxBytes }).flatMap(
    ({ value, document, line }) => flatten(value, `${source}: document ${document}, line ${line}`),
  );
}
