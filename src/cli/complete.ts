// Answers a shell's question of what may come next. It speaks the protocol of kubectl's own
// `__complete`, which kubectl also expects of a plugin.
import { KubeError } from "../base/errors.ts";
import type { Client } from "../client/mod.ts";
import { listResources, resolveResource } from "../discovery/mod.ts";
import { groupOf } from "../wire/resource.ts";
import { type Connection, connectionOf } from "./arguments.ts";
import { COMMANDS, findFlag, type Flag, flagsOf, isCommand, split } from "./flags.ts";
import { SHELLS } from "./scripts.ts";

type Connect = (connection: Connection) => Promise<Client>;

/** Words, each with its description after a tab if it has one; or the shell's own files. */
type Choices = string[] | "files";

/** A shell would put any other name on the command line unquoted. */
const PLAIN = /^[\w./:@,+=-]+$/;

/** The user is waiting at a prompt. */
const TIMEOUT_MS = 3000;

async function namesOf(kube: Client, kind: string): Promise<string[]> {
  const { items } = await kube.api(await resolveResource(kube, kind)).list({ metadataOnly: true });
  return items.map(({ metadata }) => metadata.name).filter((name) => PLAIN.test(name));
}

async function kindsOf(kube: Client): Promise<string[]> {
  return (await listResources(kube)).filter(({ verbs }) => verbs.includes("delete"))
    .map(({ plural, apiVersion }) => [plural, groupOf(apiVersion)].filter(Boolean).join("."))
    .filter((name) => PLAIN.test(name));
}

async function valuesOf(flag: Flag, kube: () => Promise<Client>): Promise<Choices> {
  if (flag.value === "FILE") return "files";
  return flag.name === "namespace" ? await namesOf(await kube(), "namespaces") : flag.choices ?? [];
}

async function objectsOf(kube: Client, [first]: string[], word: string): Promise<string[]> {
  if (first && !first.includes("/")) return await namesOf(kube, first);
  if (!word.includes("/")) return await kindsOf(kube);
  const [kind] = word.split("/");
  return (await namesOf(kube, kind)).map((name) => `${kind}/${name}`);
}

async function choicesFor(before: string[], word: string, connect: Connect): Promise<Choices> {
  const previous = findFlag(before.at(-1) ?? "");
  const awaited = previous?.value ? previous : undefined;
  const { flags, words: [command, ...operands] } = split(awaited ? before.slice(0, -1) : before);
  const kube = (): Promise<Client> => connect({ ...connectionOf(flags), timeoutMs: TIMEOUT_MS });
  if (awaited) return await valuesOf(awaited, kube);

  const [, written] = /^(-[^=]+)=/.exec(word) ?? [];
  if (written) {
    const flag = findFlag(written);
    const values = flag ? await valuesOf(flag, kube) : [];
    return values === "files" ? values : values.map((value) => `${written}=${value}`);
  }
  if (word.startsWith("-")) {
    const known = flagsOf(isCommand(command) ? command : "version");
    return known.map(({ name, help }) => `--${name}\t${help}`);
  }
  if (!command || command === "help") return Object.entries(COMMANDS).map((row) => row.join("\t"));
  if (command === "why" || command === "plan") return await objectsOf(await kube(), operands, word);
  if (operands.length) return [];
  if (command === "types") return "files";
  return command === "completion" ? SHELLS : [];
}

/** What may stand for the last word, and then a line that tells the shell whether files may. */
export async function completions(argv: string[], connect: Connect): Promise<string[]> {
  const word = argv.at(-1) ?? "";
  let choices: Choices = [];
  try {
    choices = await choicesFor(argv.slice(0, -1), word, connect);
  } catch (error) {
    // A half-written line or a cluster that is down leaves nothing to offer.
    if (!(error instanceof KubeError)) throw error;
  }
  if (choices === "files") return [":0"];
  return [...choices.filter((choice) => choice.startsWith(word)), ":4"];
}
