// Makes one fix for a group out of the commands for its objects.
import { type Entry, indexBy } from "../entry.ts";
import { removal } from "../why/skip.ts";
import type { Group } from "./trace.ts";
import type { FixCommand } from "./types.ts";

/** Keeps a command line well below every system's limit on its length. */
const MOST_NAMES = 100;

/** The finalizers that each object has left once the commands so far have run, by its uid. */
export type Remaining = Map<string, string[]>;

/** A removal names its finalizer by position, which an earlier group's removal may have changed. */
function rebased(command: string[], entry: Entry, remaining: Remaining): string[] | undefined {
  const written = JSON.stringify(command);
  const name = entry.finalizers.find((_, at) => JSON.stringify(removal(entry, at)) === written);
  if (name === undefined) return command;
  const finalizers = remaining.get(entry.uid) ?? [...entry.finalizers];
  const index = finalizers.lastIndexOf(name);
  // A cycle may be met from several sides, and is broken once.
  if (index < 0) return undefined;
  remaining.set(entry.uid, finalizers.filter((_, at) => at !== index));
  return removal({ ...entry, finalizers }, index);
}

/** Commands with the same key differ only in their `kind/name`, of which kubectl takes many. */
function shapeOf({ command: [, verb, target, ...flags], stdin }: FixCommand): string {
  const takesMany = ["patch", "delete"].includes(verb) && stdin === undefined;
  return JSON.stringify([verb, takesMany || target, flags, stdin]);
}

function merged(alike: FixCommand[]): FixCommand[] {
  const [program, verb, , ...flags] = alike[0].command;
  const targets = [...new Set(alike.map(({ command }) => command[2]))];
  return Array.from({ length: Math.ceil(targets.length / MOST_NAMES) }, (_, batch) => {
    const names = targets.slice(batch * MOST_NAMES, (batch + 1) * MOST_NAMES);
    return { ...alike[0], command: [program, verb, ...names, ...flags] };
  });
}

/** The fewest commands that do for a whole group what its objects' commands do for each. */
export function fixOf({ roots }: Group, remaining: Remaining): FixCommand[] {
  const singles = roots.flatMap(({ entry, blocker: { command: own, stdin } }) => {
    const command = own && rebased(own, entry, remaining);
    return command ? [{ command, ...stdin && { stdin } }] : [];
  });
  return [...indexBy(singles, (single) => [shapeOf(single)]).values()].flatMap(merged);
}
