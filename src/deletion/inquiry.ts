import type { KubeObject } from "../wire/types.ts";
import { type Entry, indexBy, refOf } from "./entry.ts";
import type { Survey } from "./survey.ts";
import type { Blocker, Unchecked } from "./types.ts";

/** What the finders of each cause share. */
export interface Inquiry {
  survey: Survey;
  /** The server's time. */
  now: number;
  /** What holds an object that is terminating. */
  holds(entry: Entry): Promise<Blocker[]>;
  /** An entry's whole object. With neither it nor a gap, it has just gone. */
  whole<T extends KubeObject>(entry: Entry): Promise<{ object?: T; gap?: Unchecked }>;
}

/**
 * The blocker for an object that must go first. One that is terminating gets its own blockers, and
 * any other what `untouched` says.
 */
export async function waitFor(
  inquiry: Inquiry,
  type: Blocker["type"],
  entry: Entry,
  message: string,
  untouched: Pick<Blocker, "advice" | "command" | "blockers">,
): Promise<Blocker> {
  const object = refOf(entry);
  if (entry.deletionTimestamp) {
    return { type, message, object, blockers: await inquiry.holds(entry) };
  }
  const { finalizers } = entry;
  const then = finalizers.length ? ` (its finalizers: ${finalizers.join(", ")})` : "";
  return { type, message: `${message}, and has not been deleted${then}`, object, ...untouched };
}

/** The blocker for a controller that has nothing left to wait for. */
export function overdue(who: string, message: string): Blocker {
  return {
    type: "controller",
    message,
    advice: `If this lasts, check that ${who} runs, and read its log.`,
  };
}

/** Reports gaps, with all that one role would open as one blocker. */
export function unchecked(gaps: Unchecked[]): Blocker[] {
  const groups = indexBy(gaps, ({ forbidden, message, resource }) => {
    return [forbidden && resource ? message.replace(` ${resource}`, " \0") : message];
  });
  return [...groups].map(([pattern, group]) => ({
    type: "unchecked",
    message: pattern.replace("\0", () => group.map(({ resource }) => resource).join(", ")),
    advice: group[0].forbidden
      ? "What is hidden may hold it too. Ask again as a user who may read that."
      : "What could not be read may hold it too.",
  }));
}
