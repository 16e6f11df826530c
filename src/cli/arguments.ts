import { refuse, show } from "../base/check.ts";
import type { PropagationPolicy } from "../wire/delete_options.ts";

export const HELP = `kubefetch answers questions about a cluster, and never changes one.

Usage:
  kubefetch why KIND/NAME            Say why an object is still terminating
  kubefetch plan KIND/NAME           List what deleting an object would take with it
  kubefetch types FILE-OR-CRD-NAME   Print TypeScript for a CRD ("-" reads standard input)

KIND is any name that kubectl takes, such as deploy, Deployment or deployments.apps.

Options:
  -n, --namespace NAME   The object's namespace, in place of the context's
      --context NAME     The kubeconfig context, in place of the current one
      --kubeconfig FILE  The kubeconfig, in place of $KUBECONFIG and ~/.kube/config
  -o, --output json      why, plan: print JSON
      --cascade POLICY   plan: background, foreground or orphan, in place of the kind's default
      --full             why, plan: show every object, however many are alike
  -h, --help             Print this

Exit status: 0 for an answer, 1 for a failure, 2 for wrong arguments.
`;

/** The flags that say which cluster, and which namespace in it. */
export interface Connection {
  namespace?: string;
  context?: string;
  kubeconfig?: string;
}

/** A question about one object. */
export interface Question {
  command: "why" | "plan";
  connection: Connection;
  kind: string;
  name: string;
  json: boolean;
  full: boolean;
  propagationPolicy?: PropagationPolicy;
}

/** A checked command line. */
export type Invocation =
  | { command: "help" }
  | { command: "types"; connection: Connection; source: string }
  | Question;

const SHORT = new Map([["n", "namespace"], ["o", "output"], ["h", "help"]]);
const SWITCHES = ["help", "full"];
const CONNECTION = ["namespace", "context", "kubeconfig"];
const FLAGS = new Map([
  ["why", [...CONNECTION, "output", "full"]],
  ["plan", [...CONNECTION, "output", "full", "cascade"]],
  ["types", CONNECTION],
]);
const POLICIES: PropagationPolicy[] = ["Background", "Foreground", "Orphan"];

/** Splits flags from words as kubectl does: `-n a`, `-na`, `-n=a`, anywhere, and the last wins. */
function split(argv: string[]): { flags: Map<string, string>; words: string[] } {
  const flags = new Map<string, string>();
  const words: string[] = [];
  for (const rest = [...argv]; rest.length;) {
    const word = rest.shift()!;
    const match = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? /^-(.)(?:=(.*)|(.+))?$/s.exec(word);
    if (word === "--") words.push(...rest.splice(0));
    else if (!match) words.push(word);
    else {
      const name = word[1] === "-" ? match[1] : SHORT.get(match[1]) ?? "";
      const attached = match[2] ?? match[3];
      if (SWITCHES.includes(name)) {
        if (attached !== undefined) refuse(`--${name} takes no value`);
        flags.set(name, "");
      } else if (FLAGS.get("plan")!.includes(name)) {
        // An unset shell variable must not pick a namespace or a cluster.
        const value = attached ?? (rest[0]?.startsWith("-") ? "" : rest.shift());
        flags.set(name, value || refuse(`--${name} needs a value`));
      } else {
        // Its value may be a token.
        refuse(`Unknown option ${show(word[1] === "-" ? `--${match[1]}` : `-${match[1]}`)}`);
      }
    }
  }
  return { flags, words };
}

/** Reads a command line, or throws a `UsageError`. */
export function parseArguments(argv: string[]): Invocation {
  const { flags, words: [command, ...operands] } = split(argv);
  if (flags.has("help") || command === "help") return { command: "help" };
  const allowed = FLAGS.get(command) ?? refuse(
    `${command === undefined ? "No command" : `Unknown command ${show(command)}`}: ` +
      "the commands are why, plan and types",
  );
  for (const flag of flags.keys()) {
    if (!allowed.includes(flag)) refuse(`${command} does not take --${flag}`);
  }
  const { namespace, context, kubeconfig, output, cascade } = Object.fromEntries(flags);
  const connection = { namespace, context, kubeconfig };
  if (command === "types") {
    if (operands.length !== 1 || !operands[0]) refuse("types takes one file, or one CRD's name");
    return { command, connection, source: operands[0] };
  }

  const [kind, name, ...more] = operands.join("/").split("/");
  if (!kind || !name || more.length) {
    refuse(`${command} takes one object as KIND/NAME, such as deploy/web`);
  }
  if (output && output !== "json") refuse(`--output must be json, not ${show(output)}`);
  const propagationPolicy = POLICIES.find((policy) =>
    policy.toLowerCase() === cascade?.toLowerCase()
  );
  if (cascade && !propagationPolicy) {
    refuse(`--cascade must be background, foreground or orphan, not ${show(cascade)}`);
  }
  const format = { json: !!output, full: flags.has("full") };
  return {
    command: command as "why" | "plan",
    connection,
    kind,
    name,
    propagationPolicy,
    ...format,
  };
}
