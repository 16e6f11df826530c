import { indexBy, label } from "../deletion/entry.ts";
import { unchecked } from "../deletion/inquiry.ts";
import type { DeletionPlan, ObjectRef } from "../deletion/types.ts";
import type { Question } from "./arguments.ts";
import { abridged, type Branch, counted, drawn } from "./text.ts";

const leaf = (line: string): Branch => ({ lines: [line], children: [] });

/** The lines of `kubefetch plan`, for an object that exists. */
export function planLines(
  plan: DeletionPlan,
  { full, propagationPolicy: asked }: Pick<Question, "full" | "propagationPolicy">,
): string[] {
  const { deleted: [root, ...others], orphaned, kept, warnings, parents } = plan;
  const most = full ? Infinity : 5;
  const byParent = indexBy(others, ({ uid }) => [parents[uid]]);
  const below = (refs: ObjectRef[]): number =>
    refs.reduce(
      (sum, { uid }) => sum + (byParent.get(uid)?.length ?? 0) + below(byParent.get(uid) ?? []),
      0,
    );

  const branches = (refs: ObjectRef[] = []): Branch[] =>
    abridged(refs, most, {
      likeness: ({ kind }) => kind,
      branch: (ref) => ({ lines: [label(ref)], children: branches(byParent.get(ref.uid)) }),
      rest: (cut) =>
        `and ${cut.length} more of the kind ${cut[0].kind}` +
        (below(cut) ? `, with ${counted(below(cut), "object")} below them` : ""),
    });
  const section = (heading: string, branches: Branch[]): string[] =>
    branches.length ? ["", heading, ...drawn(branches)] : [];

  const policy = plan.propagationPolicy.toLowerCase();
  const count = `${plan.unchecked.length ? "at least " : ""}${
    counted(others.length + 1, "object")
  }`;
  const lines = [
    `Deleting ${label(root)} (--cascade=${policy}) would remove ${count}`,
    ...drawn([{ lines: [label(root)], children: branches(byParent.get(root.uid)) }]),
    ...section(`It would orphan ${counted(orphaned.length, "object")}`, branches(orphaned)),
    ...section(
      "Kept by another owner",
      abridged(kept, most, {
        likeness: ({ object }) => object.kind,
        branch: ({ message }) => leaf(message),
        rest: (cut) => `and ${cut.length} more of the kind ${cut[0].object.kind}`,
      }),
    ),
    ...section("Warnings", warnings.map(({ message }) => leaf(message))),
    ...section(
      "Not checked, so more may go",
      unchecked(plan.unchecked).map((b) => leaf(b.message)),
    ),
  ];
  if (asked && asked !== plan.propagationPolicy) {
    lines.push("", `The server would ignore --cascade=${asked.toLowerCase()} for this object.`);
  } else if (!asked && policy === "orphan") {
    lines.push("", "That is the API's default. kubectl delete sends --cascade=background instead.");
  }
  return lines;
}
