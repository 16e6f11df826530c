import { duration, label } from "../deletion/internal.ts";
import type { Blocker, DeletionExplanation } from "../deletion/mod.ts";
import type { Question } from "./arguments.ts";
import { commandLine } from "./shell.ts";
import { abridged, type Branch, drawn } from "./text.ts";

/** Two blockers are alike where their trees differ only in which objects they are about. */
function likeness({ type, message, advice, object, blockers = [] }: Blocker): string {
  const naming = ["dependent", "content", "instance", "in-use"].includes(type);
  // Each grace period ends at another time, and its advice says whether it has.
  const own = naming ? object?.kind : type === "grace-period" ? advice : message;
  return `${type} ${own}(${[...new Set(blockers.map(likeness))]})`;
}

/** The lines of `kubefetch why`. */
export function whyLines(
  subject: Parameters<typeof label>[0],
  { state, blockers }: DeletionExplanation,
  ageMs: number,
  { full, connection }: Pick<Question, "full" | "connection">,
): string[] {
  if (state === "gone") return [`${label(subject)} does not exist.`];
  if (state === "live") return [`${label(subject)} exists, and has not been deleted.`];

  const branches = (blockers: Blocker[]): Branch[] =>
    abridged(blockers, full ? Infinity : 3, {
      likeness,
      rest: (cut) => `and ${cut.length} more of the kind ${cut[0].object?.kind}, held alike`,
      branch: ({ message, advice, command, blockers = [] }) => ({
        lines: [
          message,
          ...advice ? [`→ ${advice}`] : [],
          ...command ? [`  ${commandLine(command, connection)}`] : [],
        ],
        children: branches(blockers),
      }),
    });
  const heading = `${label(subject)} has been terminating for ${duration(ageMs)}`;
  return [heading, ...drawn(branches(blockers))];
}
