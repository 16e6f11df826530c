// Turns a protobuf body into the value that its JSON would have. A row of the generated table lists
// `number:field`. A third word names a message that is written in its own way, and the field `*` is
// an embedded message, whose fields JSON shows among its parent's. Rows are read on first use.
import { parseJson } from "../../base/json.ts";
import { NUMBERS } from "../generated/numbers.ts";
import { TYPES } from "../generated/types.ts";
import { BUILT_IN } from "../state/served.ts";
import { ensure, type Loose, own, put, timestamp } from "../values.ts";
import { allOf, bytesOf, fieldsOf, integerOf, lastOf, textOf, type WireValue } from "./wire.ts";

interface Field {
  name: string;
  /** Of one value, or for `*` the embedded message's row. */
  type: string;
  /** `[]` for a list and `{}` for a map. */
  holder?: string;
}

type Reader = (value: WireValue | undefined, depth: number) => unknown;

const MAGIC = "k8s\0";
const MAX_DEPTH = 200;
const SCHEMA = "apiextensions.v1.JSONSchemaProps";

/** The bodies that are no kind of their own. */
const OTHER_BODIES: Record<string, string> = {
  DeleteOptions: "meta.v1.DeleteOptions",
  Eviction: "policy.v1.Eviction",
  Scale: "autoscaling.v1.Scale",
};

/** Go's zero time is an empty message, and `null` in JSON. */
function timeOf(value: WireValue | undefined, withMicros: boolean): string | null {
  const parts = lastOf(value);
  if (!parts.size) return null;
  const time = timestamp(Number(integerOf(parts.get(1))) * 1000);
  const micros = Math.floor(Number(integerOf(parts.get(2), 32)) / 1000);
  return withMicros ? time.replace("Z", `.${String(micros).padStart(6, "0")}Z`) : time;
}

function embeddedJson(value: WireValue | undefined): unknown {
  const text = textOf(lastOf(value).get(1));
  return text ? parseJson(text) : null;
}

/** Reads a message whose field 1 is a schema, or else whose field 2 is a list. */
const schemaOrList = (item: string): Reader => (value, depth) => {
  const schema = lastOf(value).get(1);
  return schema ? read(SCHEMA, schema, depth) : allOf(value, 2).map((it) => read(item, it, depth));
};

const READERS: Record<string, Reader> = {
  string: textOf,
  boolean: (value) => !!integerOf(value),
  integer: (value) => integerOf(value),
  int32: (value) => integerOf(value, 32),
  number: (value) => new DataView(bytesOf(value).slice().buffer).getFloat64(0, true),
  bytes: (value) => btoa(Array.from(bytesOf(value), (it) => String.fromCharCode(it)).join("")),
  time: (value) => timeOf(value, false),
  microtime: (value) => timeOf(value, true),
  quantity: (value) => textOf(lastOf(value).get(1)) || "0",
  intorstring(value) {
    const parts = lastOf(value);
    return integerOf(parts.get(1)) ? textOf(parts.get(3)) : integerOf(parts.get(2), 32);
  },
  FieldsV1: embeddedJson,
  JSON: embeddedJson,
  RawExtension: embeddedJson,
  ExtraValue: (value) => allOf(value, 1).map(textOf),
  CustomResourceSubresourceStatus: () => ({}),
  JSONSchemaPropsOrArray: schemaOrList(SCHEMA),
  JSONSchemaPropsOrStringArray: schemaOrList("string"),
  JSONSchemaPropsOrBool(value, depth) {
    const parts = lastOf(value);
    return parts.has(2) ? read(SCHEMA, parts.get(2), depth) : !!integerOf(parts.get(1));
  },
};

const rows = new Map<string, Map<number, Field>>();

/** The fields of a row. `owner` is the type that has them in JSON. */
function fieldsIn(row: string, owner: string): Map<number, Field> {
  return ensure(rows, row, () => {
    const declared = new Map(
      TYPES[owner].split(" ").map((word) => word.split(";")[0].split(":") as [string, string]),
    );
    return new Map(
      NUMBERS[row].split(" ").map((word) => {
        const [number, name, special] = word.split(":");
        const [, holder, type] = /^(\[\]|\{\})?(.*)$/.exec(declared.get(name) ?? "")!;
        return [Number(number), { name, holder, type: special ?? type }];
      }),
    );
  });
}

function fill(object: Loose, row: string, owner: string, bytes: Uint8Array, depth: number): Loose {
  const fields = fieldsIn(row, owner);
  for (const [number, value] of fieldsOf(bytes)) {
    const field = fields.get(number);
    // As on a real server, what a newer client adds is passed over.
    if (!field) continue;
    const { name, type, holder } = field;
    if (name === "*") fill(object, type, owner, bytesOf(value), depth);
    else if (holder === "[]") (object[name] ??= []).push(read(type, value, depth));
    else if (holder === "{}") {
      const entry = lastOf(value);
      put(object[name] ??= {}, textOf(entry.get(1)), read(type, entry.get(2), depth));
    } else object[name] = read(type, value, depth);
  }
  return object;
}

function read(type: string, value: WireValue | undefined, depth: number): unknown {
  if (depth > MAX_DEPTH) throw new Error(`it nests more than ${MAX_DEPTH} levels deep`);
  if (!type.includes(".")) return READERS[type](value, depth + 1);
  return fill({}, type, type, bytesOf(value), depth + 1);
}

/** The object in a body of the type `application/vnd.kubernetes.protobuf`. It throws on any other. */
export function parseProtobuf(bytes: Uint8Array): Loose {
  if (textOf(bytes.subarray(0, MAGIC.length)) !== MAGIC) {
    throw new Error("it does not start as Kubernetes' protobuf does");
  }
  const envelope = lastOf(bytes.subarray(MAGIC.length));
  const names = lastOf(envelope.get(1));
  const [apiVersion, kind] = [textOf(names.get(1)), textOf(names.get(2))];
  const type = own(OTHER_BODIES, kind) ??
    [...BUILT_IN.values()].find((it) => it.apiVersion === apiVersion && it.kind === kind)?.type;
  if (!type) throw new Error(`the kind "${kind}" of "${apiVersion}" has no protobuf form`);
  return { apiVersion, kind, ...read(type, envelope.get(2), 0) as Loose };
}
