import { join } from "node:path";
import ts from "typescript";
import { ENTRIES, ROOT } from "../npm/manifest.mjs";

/** One entry, as a user's compiler sees it. */
export interface PublicEntry {
  /** Its key in `exports`. */
  key: string;
  /** The text of its source file. */
  source: string;
  /** What it exports, by name. A name may be both a type and a value, or have overloads. */
  exports: Map<string, ts.Symbol>;
}

/** The declarations of every entry. */
export interface PublicApi {
  entries: PublicEntry[];
  checker: ts.TypeChecker;
  /** What a name in a declaration stands for, through any imports. */
  resolve(name: ts.Node): ts.Symbol | undefined;
}

const OPTIONS: ts.CompilerOptions = {
  module: ts.ModuleKind.ES2022,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  target: ts.ScriptTarget.ES2022,
  allowImportingTsExtensions: true,
  declaration: true,
  emitDeclarationOnly: true,
  noCheck: true,
  strict: true,
  types: [],
};

/** Compiles the entries to declarations, in memory. Packages are left unresolved. */
export function readPublicApi(root: string = ROOT, entries = ENTRIES): PublicApi {
  const sources = entries.map(({ path }) => join(root, `${path}.ts`));
  const host = ts.createCompilerHost(OPTIONS);
  host.directoryExists = (path) => !path.endsWith("node_modules") && ts.sys.directoryExists(path);
  const emitted = new Map<string, string>();
  ts.createProgram(sources, OPTIONS, host)
    .emit(undefined, (path, text) => emitted.set(path.replace(/\.d\.ts$/, ".ts"), text));

  // Each file's declarations now stand in for it, under the same name.
  host.readFile = (path) => emitted.get(path) ?? ts.sys.readFile(path);
  const program = ts.createProgram(sources, OPTIONS, host);
  const checker = program.getTypeChecker();
  const original = (symbol: ts.Symbol): ts.Symbol =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  return {
    entries: entries.map(({ key }, index) => {
      const module = checker.getSymbolAtLocation(program.getSourceFile(sources[index])!);
      const symbols = module ? checker.getExportsOfModule(module) : [];
      const exports = new Map(symbols.map((symbol) => [symbol.name, original(symbol)]));
      return { key, source: ts.sys.readFile(sources[index])!, exports };
    }),
    checker,
    resolve(name) {
      const symbol = checker.getSymbolAtLocation(name);
      return symbol && original(symbol);
    },
  };
}

/** The whole statement of a declaration, which is where its modifiers and its comment are. */
export function statementOf(declaration: ts.Declaration): ts.Node {
  return ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
}

/** The entries that have no `@module` comment, and the exports that have no doc comment. */
export function undocumented({ entries }: PublicApi): string[] {
  const hasComment = (declaration: ts.Declaration): boolean =>
    ts.getJSDocCommentsAndTags(declaration).some((doc) => ts.isJSDoc(doc) && doc.comment);
  return entries.flatMap(({ key, source, exports }) => [
    ...(/^\s*(\/\*)?\* @module\b/m.test(source) ? [] : [key]),
    ...[...exports].filter(([, symbol]) => !symbol.declarations?.every(hasComment))
      .map(([name]) => `${name} of ${key}`),
  ]);
}
