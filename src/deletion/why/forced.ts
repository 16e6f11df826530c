// A namespace that was finalized by force leaves its objects in etcd, where none can be changed.
import { Namespace } from "../../kinds/mod.ts";
import { namespaceContent } from "../contents.ts";
import { type Entry, labelOf, refOf } from "../entry.ts";
import { unchecked } from "../gaps.ts";
import type { Survey } from "../survey.ts";
import type { Blocker } from "../types.ts";

const creation = (name: string): string[] => ["kubectl", "create", "namespace", name];

/** The blocker for an object whose namespace is gone. */
export async function missingNamespace(survey: Survey, { namespace }: Entry): Promise<Blocker[]> {
  if (!namespace) return [];
  const { object, gap } = await survey.get(Namespace, namespace);
  if (object || gap) return [];
  return [{
    type: "namespace",
    message: `Its namespace ${namespace} is gone, so the server refuses every update in it`,
    cause: `namespace:${namespace}`,
    advice:
      "That namespace was finalized by force. Make it again, which starts any workload left in it:",
    command: creation(namespace),
  }];
}

/** What is left in a namespace that does not exist. It is empty if nothing is seen to be. */
export async function leftBehind(survey: Survey, name: string): Promise<Blocker[]> {
  const { items, gaps } = await namespaceContent(survey, name);
  // It may have been made again since, with new content.
  if (!items.size || (await survey.get(Namespace, name)).object) return [];
  const left = [...items.values()].map((entry): Blocker => {
    const { finalizers } = entry;
    const held = finalizers.length ? ` (its finalizers: ${finalizers.join(", ")})` : "";
    const message = `${labelOf(entry)} is left${held}`;
    return { type: "content", message, object: refOf(entry), cause: `namespace:${name}` };
  });
  return [{
    type: "namespace",
    message: "It was finalized by force, and left objects behind that cannot be changed",
    cause: `namespace:${name}`,
    first: {
      advice: "Make the namespace again, which brings them back, but not its labels:",
      command: creation(name),
    },
    advice: "Only to be rid of them all, and of any claim's data, delete it properly:",
    command: ["kubectl", "delete", `namespaces/${name}`, "--wait=false"],
    blockers: [...left, ...unchecked(gaps)],
  }];
}
