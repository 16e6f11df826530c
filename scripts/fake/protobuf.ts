// Reads each field's number from the protobuf descriptors that kube-apiserver's binary embeds.
import { Buffer } from "node:buffer";
import { inflateRawSync } from "node:zlib";
import { fieldsOf } from "../../src/fake/protobuf/wire.ts";
import { shortName } from "./notation.ts";

interface Field {
  name: string;
  number: number;
  /** The full name of its message type, or `""`. */
  message: string;
}

const GZIP_HEADER = Buffer.from("1f8b08000000000002ff", "hex");
const MAX_DESCRIPTOR_BYTES = 2 ** 18;

const partsOf = (message: Uint8Array, wanted: number): (bigint | Uint8Array)[] =>
  [...fieldsOf(message)].filter(([number]) => number === wanted).map(([, value]) => value);
const messagesOf = (message: Uint8Array, wanted: number): Uint8Array[] =>
  partsOf(message, wanted) as Uint8Array[];
const textOf = (message: Uint8Array, wanted: number): string =>
  new TextDecoder().decode(messagesOf(message, wanted)[0]);

function* descriptorsIn(binary: Buffer): Generator<Uint8Array> {
  for (let at = 0; (at = binary.indexOf(GZIP_HEADER, at + 1)) > 0;) {
    let file: Buffer;
    try {
      file = inflateRawSync(binary.subarray(at + GZIP_HEADER.length, at + MAX_DESCRIPTOR_BYTES));
    } catch {
      continue; // Those bytes were not the start of an archive.
    }
    if (file.toString("latin1", 2, 9) === "k8s.io/") yield file;
  }
}

/** The fields of every message, by its full name. The numbers below are descriptor.proto's. */
function messagesIn(binary: Buffer): Map<string, Field[]> {
  const all = new Map<string, Field[]>();
  function add(scope: string, message: Uint8Array): void {
    const name = `${scope}.${textOf(message, 1)}`;
    const fields = messagesOf(message, 2).map((it) => (
      { name: textOf(it, 1), number: Number(partsOf(it, 3)[0]), message: textOf(it, 6) }
    ));
    all.set(name, fields);
    for (const nested of messagesOf(message, 3)) add(name, nested);
  }
  for (const file of descriptorsIn(binary)) {
    for (const message of messagesOf(file, 4)) add(`.${textOf(file, 2)}`, message);
  }
  return all;
}

/** The two encodings spell some names differently: `x-kubernetes-list-type`, `xListType`. */
const bare = (name: string): string => name.toLowerCase().replace(/[^a-z\d]|kubernetes/g, "");

/** A row for each of `types`, in the notation that src/fake/protobuf/messages.ts reads. */
export function numberFields(
  binary: Uint8Array,
  types: Record<string, string>,
): Record<string, string> {
  const messages = messagesIn(Buffer.from(binary.buffer, binary.byteOffset, binary.length));
  const rows: Record<string, string> = {};

  /** Takes from `left` each JSON field that the message holds, itself or in an embedded one. */
  function addRow(message: string, left: Map<string, string[]>): void {
    rows[shortName(message)] = messages.get(message)!.map(({ name, number, message: inner }) => {
      const [jsonName, type] = left.get(bare(name)) ?? [];
      left.delete(bare(name));
      if (!jsonName) {
        if (!inner) throw new Error(`${message}.${name} has no field in JSON`);
        addRow(inner, left);
        return `${number}:*:${shortName(inner)}`;
      }
      if (!/(^|\W)(any|schema)$|^\{\}\[\]/.test(type)) return `${number}:${jsonName}`;
      const value = type.startsWith("{}") ? messages.get(inner)![1].message : inner;
      return `${number}:${jsonName}:${value.split(".").pop()}`;
    }).join(" ");
  }

  for (const [type, row] of Object.entries(types)) {
    const found = [...messages.keys()].filter((name) => shortName(name) === type);
    if (found.length !== 1) throw new Error(`${type} has ${found.length} descriptors`);
    const fields = row.split(" ").filter((word) => word.includes(":"))
      .map((word) => word.split(";")[0].split(":"));
    const left = new Map(fields.map((field) => [bare(field[0]), field]));
    addRow(found[0], left);
    // These two travel in the envelope.
    const missing = [...left.keys()].filter((name) => name !== "apiversion" && name !== "kind");
    if (missing.length) throw new Error(`${type} has no number for ${missing}`);
  }
  return Object.fromEntries(Object.entries(rows).sort(([a], [b]) => a < b ? -1 : 1));
}
