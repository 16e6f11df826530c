// The snapshot follows every change. This list changes only at a release, and only grows.
import { join } from "node:path";
import ts from "typescript";
import { ROOT } from "../npm/manifest.mjs";
import type { PublicApi } from "./declarations.ts";

/** Where the names of the last release are kept. */
export const RELEASED_FILE = join(ROOT, "tests/data/released-names.txt");

const isOurs = ({ declarations = [] }: ts.Symbol): boolean =>
  declarations.some((node) => !node.getSourceFile().isDeclarationFile);

/** A type's fields and methods, the inherited ones and those of each side of a union too. */
function membersOf(type: ts.Type): string[] {
  const sides = type.isUnion() ? type.types : [type];
  const members = sides.flatMap((side) => side.getProperties()).filter(isOurs);
  // The compiler gives a member that is keyed by a symbol a name that changes from run to run.
  return [...new Set(members.map(({ name }) => name))].filter((name) => !name.startsWith("__"));
}

/** A line for each export: `ENTRY value NAME`, or `ENTRY type NAME MEMBER ...`. */
export function renderNames({ entries, checker }: PublicApi): string {
  const lines: string[] = [];
  for (const { key, exports } of entries) {
    for (const [name, symbol] of exports) {
      if (symbol.flags & ts.SymbolFlags.Value) lines.push(`${key} value ${name}`);
      if (symbol.flags & ts.SymbolFlags.Type) {
        const members = membersOf(checker.getDeclaredTypeOfSymbol(symbol)).sort();
        lines.push([key, "type", name, ...members].join(" "));
      }
    }
  }
  return lines.sort().join("\n") + "\n";
}

function promisesIn(names: string): string[] {
  return names.trim().split(/\r?\n/).flatMap((line) => {
    const words = line.split(" ");
    const name = words.splice(0, 3).join(" ");
    return [name, ...words.map((member) => `${name} ${member}`)];
  });
}

/** The names and members that `released`, a text from {@link renderNames}, has and `api` lacks. */
export function lostSince(released: string, api: PublicApi): string[] {
  const kept = new Set(promisesIn(renderNames(api)));
  return promisesIn(released).filter((promise) => !kept.has(promise));
}
