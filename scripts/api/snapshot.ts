import { createHash } from "node:crypto";
import { join } from "node:path";
import ts from "typescript";
import { ROOT } from "../npm/manifest.mjs";
import { type PublicApi, statementOf } from "./declarations.ts";

/** Where the snapshot is kept. */
export const SNAPSHOT_FILE = join(ROOT, "tests/data/public-api.txt");

const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });

const statementsOf = (symbol: ts.Symbol): ts.Node[] => symbol.declarations?.map(statementOf) ?? [];

function signature(symbol: ts.Symbol): string {
  return statementsOf(symbol)
    .map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()))
    .map((text) => text.replace(/^(export )?(declare )?/, "").replaceAll("    ", "  "))
    .join("\n");
}

/** The project's types that no entry exports, but that an export's signature leads to. */
export function namedOnly({ entries, resolve }: PublicApi): ts.Symbol[] {
  const exported = new Set(entries.flatMap(({ exports }) => [...exports.values()]));
  const reached = new Set(exported);
  // A namespace such as `z` is declared by a whole file, which has no parent.
  const isOurs = ({ parent }: ts.Node): boolean =>
    !!parent && ts.isSourceFile(parent) && !parent.isDeclarationFile;
  function visit(node: ts.Node): void {
    const symbol = ts.isIdentifier(node) ? resolve(node) : undefined;
    if (symbol && statementsOf(symbol).some(isOurs)) reached.add(symbol);
    node.forEachChild(visit);
  }
  // A Set's iterator also yields what is added meanwhile.
  for (const symbol of reached) statementsOf(symbol).forEach(visit);
  return [...reached].filter((symbol) => !exported.has(symbol));
}

/** Generated types are many and long, so each gets one line, with a digest of its fields. */
function summary(name: string, symbol: ts.Symbol): string {
  const digest = createHash("sha256").update(signature(symbol)).digest("hex").slice(0, 8);
  return `${symbol.flags & ts.SymbolFlags.Value ? "kind" : "type"} ${name} ${digest}`;
}

function section(title: string, symbols: [string, ts.Symbol][]): string {
  const lines = symbols.map(([name, symbol]) => {
    const isGenerated = statementsOf(symbol)[0]?.getSourceFile().fileName.includes("/src/kinds/");
    const alias = name === symbol.name ? "" : `${name} is `;
    return { name, text: isGenerated ? summary(name, symbol) : alias + signature(symbol) };
  });
  lines.sort((a, b) => `${a.name} ${a.text}` < `${b.name} ${b.text}` ? -1 : 1);
  return [`## ${title}`, ...lines.map(({ text }) => text)].join("\n");
}

/** Every exported name with its signature, in an order that moving code does not change. */
export function renderSnapshot(api: PublicApi): string {
  return [
    "The public API. Written by `deno task api`.",
    ...api.entries.map(({ key, exports }) => section(key, [...exports])),
    section(
      "Named in the signatures above, and not exported",
      namedOnly(api).map((symbol) => [symbol.name, symbol]),
    ),
  ].join("\n\n") + "\n";
}
