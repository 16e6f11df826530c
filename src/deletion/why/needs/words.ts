// What a finalizer's name, or a controller's report, says of an object being in use.
import { isRecord } from "../../../base/json.ts";
import type { UnknownObject } from "../../../wire/types.ts";

const GUARD =
  /protect|prevent|in[-_.]?use|guard|exists|referenced|(?<![a-z])(used|usages?|lock|keep)(?![a-z])|do[-_]?not[-_]?(delete|remove)|block[-_]?delet/i;

const IN_USE =
  /(?<!address already )\bin[- ]?use(?!r)|\b(used|referenced|needed|required) by\b|\bstill (being )?(used|referenced|attached|bound|ha(s|ve)|contains?|exists?)\b|(?<!in)dependents?\b|\bdepends? on (it|this)\b|DeletionIsBlocked|\bdeletion (is )?blocked/i;

const KEEPS =
  /not.?empty|(?<!be )non.?empty|(delet|terminat)\w*.?protect|\bprotected\b|prevent.?(destroy|delet)|(under|subject to|due to) .{0,20}retention|retention.?(period|lock|has not|policy.?not.?met)|DependencyViolation/i;

const COUNTS_USERS = /^(users|usedBy|inUse|inUseBy|referencedBy|dependents|consumers)$/;

/** Whether a finalizer's name says that it guards the object, and does not clean up after it. */
export function isGuard(finalizer: string): boolean {
  return GUARD.test(finalizer);
}

/** Whether a report says that something still uses the object. */
export function saysInUse(text: string): boolean {
  return IN_USE.test(text);
}

/** Whether a report says that the cleanup stops so as not to destroy data, or what is in use. */
export function saysSafeguard(text: string): boolean {
  return KEEPS.test(text) || IN_USE.test(text);
}

/** The fields in which a status counts the object's users, as lines of evidence. */
export function usersInStatus(object: UnknownObject | undefined): string[] {
  return Object.entries(isRecord(object?.status) ? object.status : {}).flatMap(([field, value]) => {
    const count = Array.isArray(value) ? value.length : Number(value);
    if (!COUNTS_USERS.test(field) || !(count > 0)) return [];
    return [
      `Its status says that it is in use: ${field} is ${JSON.stringify(value).slice(0, 200)}`,
    ];
  });
}
