// The objects that one names, and that do not exist. Its cleanup may need them.
import type { DiscoveredResource } from "../../../discovery/mod.ts";
import { type Entry, isCustom } from "../../entry.ts";
import { withStatus } from "../evidence.ts";
import type { Inquiry } from "../inquiry.ts";
import { areRelated, type Mention, mentionsIn, wordsOf } from "./naming.ts";

/** The built-in kinds by which a controller reaches what it cleans up. */
const BUILT_IN = ["Secret", "ServiceAccount", "Node"];
/** The fields that name what a controller writes, and not what it reads. */
const OUTPUT = /write|target|output|template/i;
/** A bare field with such a name may hold the credential itself, which is neither sent nor shown. */
const SENSITIVE = /(?<!^credentials|^existing)(secret|token|password|key|credential)s?[^a-z]*$/i;
const OBJECT_NAME = /^[a-z\d][a-z\d.-]*$/;
const MOST_NAMED = 3;

/** The kinds of which a mention may be the name, as `clusterRef.name` may be a `KafkaCluster`'s. */
function kindsMeant({ path, beside }: Mention, kinds: DiscoveredResource[]): DiscoveredResource[] {
  const isName = path.at(-1) === "name";
  if (isName && beside.kind) return kinds.filter(({ kind }) => kind === beside.kind);
  const field = path.at(isName ? -2 : -1)?.replace(/.*\//, "") ?? "";
  const noun = wordsOf(field).join(" ").replace(/( (key|ref|reference|name))+$/, "");
  return kinds.filter(({ kind }) => {
    const [own, meant] = [wordsOf(kind).join(" "), noun].map((words) => ` ${words}`);
    return BUILT_IN.includes(kind) ? meant.endsWith(own) : own.endsWith(meant);
  });
}

/** A line of evidence for each. What this user may not list is taken to exist. */
export async function missingReferents(inquiry: Inquiry, entry: Entry): Promise<string[]> {
  const { survey } = inquiry;
  const mayName = isCustom(entry.resource) || entry.resource.kind === "VolumeAttachment";
  if (!mayName || await inquiry.passesOver?.(entry, "referents")) return [];
  const object = await withStatus(inquiry, entry);
  const kinds = (await survey.kinds()).filter((one) =>
    isCustom(one)
      ? one.kind !== entry.resource.kind && areRelated(one.apiVersion, entry.resource.apiVersion)
      : BUILT_IN.includes(one.kind)
  );
  const lines: string[] = [];
  for (const mention of object ? mentionsIn(object) : []) {
    const { value, path, beside } = mention;
    if (!OBJECT_NAME.test(value) || path.some((field) => OUTPUT.test(field))) continue;
    if (SENSITIVE.test(path.at(-1)!)) continue;
    // A label cannot hold a slash, so it often joins a name and a namespace with a dot.
    if (path[0] === "labels" && value.includes(".")) continue;
    // A status tells of children and of the past, but also keeps a login for the cleanup.
    const meant = kindsMeant(mention, kinds)
      .filter(({ kind }) => path[0] !== "status" || kind === "Secret");
    // Many kinds let a name stand for an object in any namespace, such as the operator's own.
    const namespace = typeof beside.namespace === "string" ? beside.namespace : undefined;
    const lists = await Promise.all(meant.map((kind) => {
      const where = namespace ?? (isCustom(kind) ? undefined : entry.namespace);
      return survey.select(kind, where, { "metadata.name": value });
    }));
    if (!meant.length || lists.some(({ items, gaps }) => items.size || gaps.length)) continue;
    const nouns = meant.map(({ kind }) => kind).join(" or ");
    lines.push(
      `Its ${
        path.join(".")
      } is ${value}, but there is no such ${nouns}, which its cleanup may need`,
    );
  }
  return lines.slice(0, MOST_NAMED);
}
