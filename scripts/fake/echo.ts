// Finds out what the server's decoder does to each field. Its audit log holds a request's object
// after decoding and defaulting, and before validation, so even a nonsensical object has an echo.
import { equal, type Loose } from "../../src/fake/values.ts";
import { type OpenApi, shortName, targetOf } from "./notation.ts";

/** Gives an object as the server decoded it. */
export type Echo = (object: Loose) => Promise<Loose>;

/** What the echoes showed about one field of one type. */
export interface Conduct {
  /** A `false`, `0` or `""` counts as unset. */
  omit?: boolean;
  /** The values that it had when it was not sent, one for each place where its type is used. */
  unset: unknown[];
}

const ZEROS: Loose = { string: "", boolean: false, integer: 0, number: 0 };
/** Defaults that depend on other fields, which src/fake/rules/defaults gives. */
const CONDITIONAL = new RegExp(
  [
    "ullPolicy$",
    "ServiceSpec.internalTrafficPolicy",
    "Request.count",
    "DeviceTaint.timeAdded",
    "StatefulSetUpdateStrategy.type",
    "CustomResourceDefinitionNames.(singular|listKind)",
  ].join("|"),
);
/** Other required fields are null only in an invalid object, which is easier to read without. */
const REQUIRED_BUT_NULL = /EndpointSlice.endpoints|LimitRangeSpec.limits|CSINodeSpec.drivers/;
/** No kind's types nest deeper, apart from those that hold themselves. */
const MAX_DEPTH = 12;

/** The flags that make a server keep such a log in `dir`, and a reader of it. */
export async function auditLog(dir: string) {
  const [policy, log] = [`${dir}/policy.json`, `${dir}/audit.log`];
  const rules = [{ level: "Request", verbs: ["create"], omitStages: ["RequestReceived"] }];
  await Deno.writeTextFile(
    policy,
    JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules }),
  );
  return {
    flags: { "audit-policy-file": policy, "audit-log-path": log },
    /** The line is written after the answer, so it may take a moment. */
    async eventOf(auditId: string): Promise<Loose> {
      for (let attempt = 0; attempt < 1000; attempt++) {
        const text = await Deno.readTextFile(log);
        const at = text.lastIndexOf(auditId);
        const end = at < 0 ? -1 : text.indexOf("\n", at);
        if (end >= 0) return JSON.parse(text.slice(text.lastIndexOf("\n", at) + 1, end));
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
      throw new Error(`The audit log has no request ${auditId}`);
    },
  };
}

/** Adds to `conducts`, by `type.field`, what the server does to the fields of the kind `root`. */
export async function probeFields(
  echo: Echo,
  root: string,
  schemas: Record<string, OpenApi>,
  conducts: Map<string, Conduct>,
): Promise<void> {
  const fieldsOf = (type: string) => Object.entries(schemas[type].properties ?? {});
  const structOf = (field: OpenApi): string | undefined => {
    const type = targetOf(field.items ?? field);
    return type && schemas[type].properties ? type : undefined;
  };

  /** An object with every struct down to `depth`, and with or without every scalar's zero. */
  function build(type: string, depth: number, zeros: boolean, above: string[] = []): Loose {
    const object: Loose = {};
    for (const [name, field] of fieldsOf(type)) {
      const inner = structOf(field);
      if (zeros && field.type && field.type in ZEROS) object[name] = ZEROS[field.type];
      if (!inner || !depth || inner === type || above.includes(inner)) continue;
      const value = build(inner, depth - 1, zeros, [...above, type]);
      object[name] = field.items ? [value] : value;
    }
    return object;
  }

  type Note = (conduct: Conduct, sent: unknown, got: unknown) => void;
  function compare(type: string, sent: Loose, got: Loose, note: Note): void {
    for (const [name, field] of fieldsOf(type)) {
      if (type === root && (name === "kind" || name === "apiVersion")) continue;
      const key = `${shortName(type)}.${name}`;
      if (!conducts.has(key)) conducts.set(key, { unset: [] });
      const inner = structOf(field);
      if (!inner || !sent[name]) note(conducts.get(key)!, sent[name], got[name]);
      else if (!field.items) got[name] && compare(inner, sent[name], got[name], note);
      else if (got[name]?.[0]) compare(inner, sent[name][0], got[name][0], note);
    }
  }

  const zeros = build(root, MAX_DEPTH, true);
  compare(root, zeros, await echo(zeros), (conduct, sent, got) => {
    if (sent !== undefined && got !== sent) conduct.omit = true;
  });
  let last: Loose | undefined;
  for (let depth = 0; depth <= MAX_DEPTH; depth++) {
    const bare = build(root, depth, false);
    if (equal(bare, last)) break;
    compare(root, last = bare, await echo(bare), (conduct, _, got) => conduct.unset.push(got));
  }
}

/** A field's flags in the table of types. */
export function flagsOf(
  key: string,
  field: OpenApi,
  required: boolean,
  conduct?: Conduct,
): string[] {
  if (!conduct) return [];
  const [value] = conduct.unset;
  const mayBeNull = !required || REQUIRED_BUT_NULL.test(key);
  const isScalar = (value === null && mayBeNull) ||
    (value !== undefined && typeof value !== "object");
  const fills = isScalar && conduct.unset.every((it) => it === value) &&
    value !== field.default && !CONDITIONAL.test(key);
  return [
    ...conduct.omit ? ["omit"] : [],
    ...fills ? [`fill=${JSON.stringify(value).replaceAll('"', "'")}`] : [],
  ];
}
