import type ts from "typescript";
import { type PublicApi, statementOf } from "./declarations.ts";

/** The interfaces whose methods count as public functions. */
const WITH_METHODS = ["Api", "Client"];

/** One example on any overload will do. */
function hasExample(name: string, { declarations = [] }: ts.Symbol): boolean {
  return declarations.map(statementOf).some((node) => {
    const comment = node.getFullText().slice(0, node.getLeadingTriviaWidth());
    const code = comment.match(/@example\b.*?```ts\n(.*?)```/s)?.[1] ?? "";
    const body = code.replace(/import\b[^;]*;/g, "");
    return code.includes('"@kubefetch/client') && new RegExp(`\\b${name}\\b`).test(body);
  });
}

/** The public functions that have no `@example` which imports the package and uses them. */
export function withoutExample({ entries, checker }: PublicApi): string[] {
  const isFunction = (symbol: ts.Symbol): boolean =>
    checker.getTypeOfSymbol(symbol).getCallSignatures().length > 0;
  const lacks = (name: string, symbol: ts.Symbol): boolean =>
    isFunction(symbol) && !hasExample(name, symbol);
  return entries.flatMap(({ key, exports }) =>
    [...exports].flatMap(([name, symbol]) => {
      if (!WITH_METHODS.includes(name)) return lacks(name, symbol) ? [`${name} of ${key}`] : [];
      return checker.getDeclaredTypeOfSymbol(symbol).getProperties()
        .filter((member) => lacks(member.name, member))
        .map((member) => `${name}.${member.name} of ${key}`);
    })
  );
}
