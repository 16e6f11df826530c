import { Namespace } from "../../kinds/mod.ts";
import type { Resource } from "../../wire/resource.ts";
import type { KubeObject } from "../../wire/types.ts";
import { type Entry, entryOf, refOf } from "../entry.ts";
import type { Survey } from "../survey.ts";
import type { Blocker, Unchecked } from "../types.ts";

/** What the finders of each cause share. */
export interface Inquiry {
  survey: Survey;
  /** The server's time. */
  now: number;
  /** Whether to leave some evidence of an object unread, where many are explained at once. */
  passesOver?(entry: Entry, evidence: "status" | "events" | "referents" | "log"): Promise<boolean>;
  /** What holds an object that is terminating. */
  holds(entry: Entry): Promise<Blocker[]>;
  /** Whether an object is among those that wait for the one in hand. */
  isAbove(entry: Entry): boolean;
  /** An entry's whole object. With neither it nor a gap, it has just gone. */
  whole<T extends KubeObject>(entry: Entry): Promise<{ object?: T; gap?: Unchecked }>;
}

/** Finds what one finalizer waits for. With nothing found, it is its controller's turn. */
export type Finder = (inquiry: Inquiry, entry: Entry) => Promise<Blocker[]>;

/** The part of a blocker that says what is known of it, and what to do. */
export type Remedy = Pick<
  Blocker,
  "cause" | "evidence" | "first" | "advice" | "command" | "stdin" | "blockers"
>;

/** What is known of the controller whose turn it is. */
export interface Turn {
  /** Whether it is at work, or can be brought back. */
  busy: boolean;
  remedy: Remedy;
  /** Whether it is down or reports trouble, which is then the likeliest cause. */
  isExplained?: boolean;
  isDown?: boolean;
  /** The sentence that offers to skip its cleanup, where that is all that is left. */
  lastResort?: string;
}

/** The entry of a whole object of this kind. */
export async function entryFor(
  { survey }: Inquiry,
  { apiVersion, kind }: Pick<Resource, "apiVersion" | "kind">,
  { metadata }: KubeObject,
): Promise<Entry> {
  return entryOf(await survey.resolve({ apiVersion, kind }), metadata);
}

/** When an object was deleted. Its timestamp is the end of the grace period, not its start. */
export function deletedAt({ deletionTimestamp, graceSeconds }: Entry): number {
  return Date.parse(deletionTimestamp ?? "") - graceSeconds * 1000;
}

/** Whether an object's namespace is being deleted. */
export async function isInEmptiedNamespace(
  { survey }: Inquiry,
  { namespace }: Entry,
): Promise<boolean> {
  return !!namespace &&
    !!(await survey.get(Namespace, namespace)).object?.metadata.deletionTimestamp;
}

/** How long any controller may take to react to a delete. No removal is offered before. */
export const PATIENCE: number = 10 * 60_000;

/** What is said where a deletion is held on purpose. Getting round that is never advised. */
export const SAFEGUARD: string =
  "That is a safeguard: once it is lifted, the deletion goes on, and cannot be undone. Leave it " +
  "so for as long as anyone may need what it protects.";

/** What is said of an error in another's words. Its cause may be meant, as a narrow role is. */
export const OBSTACLE: string =
  "The deletion waits for as long as that lasts. But widen no permission, and change nothing that " +
  "is in use, just to end it.";

/** What is said before a controller is brought back, which may be to a delete that nobody wants. */
export const RESUMES: string =
  "Once its controller can act, it deletes what the object manages, so first save any data that you need.";

/** What is said in place of a removal, while the delete is too young for one. */
export function tooEarly({ now }: Pick<Inquiry, "now">, entry: Entry): string | undefined {
  if (now - deletedAt(entry) >= PATIENCE) return undefined;
  return "No removal is offered in the first ten minutes: ask again then.";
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
  untouched: () => Promise<Remedy>,
): Promise<Blocker> {
  const object = refOf(entry);
  if (entry.deletionTimestamp) {
    return { type, message, object, blockers: await inquiry.holds(entry) };
  }
  const { finalizers } = entry;
  const then = finalizers.length ? ` (its finalizers: ${finalizers.join(", ")})` : "";
  const remedy = await untouched();
  return { type, message: `${message}, and has not been deleted${then}`, object, ...remedy };
}

/** The leaves of a tree. */
export function leaves(blockers: Blocker[]): Blocker[] {
  return blockers.flatMap((blocker) => blocker.blockers ? leaves(blocker.blockers) : [blocker]);
}
