import { indexBy } from "./entry.ts";
import type { Blocker, Unchecked } from "./types.ts";

/** More names than this make a line that nobody reads. */
const MOST_NAMED = 4;

function forbiddenText(gaps: Unchecked[]): string {
  const kinds = new Set(gaps.map(({ resource }) => resource));
  if (kinds.size > MOST_NAMED) return `Forbidden to read ${kinds.size} kinds`;
  const alike = indexBy(gaps, ({ message, resource }) => [message.replace(` ${resource}`, " \0")]);
  return [...alike].map(([pattern, group]) => {
    return pattern.replace("\0", () => group.map(({ resource }) => resource).join(", "));
  }).join(". ");
}

/** Reports gaps: one blocker for each failure, and one for all the kinds that RBAC hides. */
export function unchecked(gaps: Unchecked[]): Blocker[] {
  const distinct = [...new Map(gaps.map((gap) => [gap.message, gap])).values()];
  const isHidden = ({ forbidden, resource }: Unchecked): boolean => forbidden && !!resource;
  const groups = indexBy(distinct, (gap) => [isHidden(gap) ? "" : gap.message]);
  return [...groups.values()].map((group) => ({
    type: "unchecked",
    message: isHidden(group[0]) ? forbiddenText(group) : group[0].message,
    cause: "unchecked",
    advice: group[0].forbidden
      ? "What is hidden may hold it too. Ask again as a user who may read that."
      : "What could not be read may hold it too.",
    unchecked: group,
  }));
}
