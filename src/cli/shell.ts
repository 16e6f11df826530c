import type { Connection } from "./arguments.ts";
import { printable, shellLine } from "./text.ts";

/** Text that `printf` makes from octal escapes, which every POSIX shell knows. */
function printfOf(text: string): string {
  const format = [...new TextEncoder().encode(text)].map((byte) => {
    const character = String.fromCharCode(byte);
    return /[\w./]/.test(character) ? character : `\\${byte.toString(8).padStart(3, "0")}`;
  });
  return `"$(printf '${format.join("")}')"`;
}

/** One word. A character that is not safe to print is spelt out, so that it can be pasted. */
function pastable(word: string): string {
  if (printable(word) === word) return shellLine([word]);
  // A command substitution drops the newlines at its end.
  const body = word.replace(/\n+$/, "");
  const newlines = "\\n".repeat(word.length - body.length);
  return printfOf(body) + (newlines && `$'${newlines}'`);
}

/**
 * A kubectl command for a POSIX shell. It reaches the cluster that was asked about, as the same
 * user. A token is left for the reader to add.
 */
export function commandLine(words: string[], connection: Connection, stdin?: string): string {
  const { context, kubeconfig, server, as, asGroups = [] } = connection;
  const flags = [
    ...Object.entries({ context, kubeconfig, server, as }),
    ...asGroups.map((group) => ["as-group", group]),
  ].flatMap(([flag, value]) => value ? [`--${flag}=${value}`] : []);
  const pipe = stdin === undefined ? "" : `printf %s ${pastable(stdin)} | `;
  const line = pipe + [...words, ...flags].map(pastable).join(" ");
  // Unset, the variable must stop the command, which would otherwise run as the kubeconfig's user.
  return connection.token ? `${line} --token="\${TOKEN:?}"` : line;
}
