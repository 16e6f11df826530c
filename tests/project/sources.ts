import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ts from "typescript";
import { ROOT } from "../../scripts/npm/manifest.mjs";

const isFunction = (node) => ts.isFunctionLike(node) || ts.isClassStaticBlockDeclaration(node);

/** The name in `a.name`, `{ name: a }` or `name(): void` is no variable. */
const isMemberName = (node) =>
  node.parent.name === node && !ts.isShorthandPropertyAssignment(node.parent) &&
  !(ts.isPropertyAccessExpression(node.parent) &&
    /\bglobalThis\b/.test(node.parent.expression.getText()));

/**
 * What a file asks of its surroundings: `imports` (a package, or a path from the root) and `uses`
 * (undeclared names, `a.b`, `a()`, `import.meta`, `export *` and `top-level await`).
 * `sharedSymbols` has the `key` of each `Symbol.for`, and the `name` of the variable that holds it.
 */
export function readSource(path, text) {
  const file = ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
  const imports = ts.preProcessFile(text).importedFiles
    .map(({ fileName: to }) => to.startsWith(".") ? posix.join(path, "..", to) : to);
  const uses = new Set();
  const declared = new Set();
  const sharedSymbols = [];
  (function visit(node) {
    if (ts.isCallExpression(node) && node.expression.getText() === "Symbol.for") {
      sharedSymbols.push({ key: node.arguments[0].getText(), name: node.parent.name?.getText() });
    }
    if (ts.isExportDeclaration(node) && !node.exportClause) uses.add("export *");
    if (ts.isIdentifier(node)) {
      const { parent } = node;
      const declares = ts.isVariableDeclaration(parent) || ts.isParameter(parent) ||
        ts.isFunctionDeclaration(parent);
      if (!isMemberName(node)) uses.add(node.text);
      else if (declares) declared.add(node.text);
    }
    if (ts.isCallOrNewExpression(node)) uses.add(`${node.expression.getText()}()`);
    if (ts.isMetaProperty(node) || ts.isPropertyAccessExpression(node)) uses.add(node.getText());
    if ((ts.isAwaitExpression(node) || node.awaitModifier) && !ts.findAncestor(node, isFunction)) {
      uses.add("top-level await");
    }
    node.forEachChild(visit);
  })(file);
  for (const name of declared) uses.delete(name);
  return { path, imports, uses, sharedSymbols };
}

/** The paths, from the root, of the programs in a folder. */
export const filesIn = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .map((name) => `${folder}/${name.replaceAll("\\", "/")}`)
    .filter((path) => /\.(ts|mjs)$/.test(path));

export const readFile = (path) => readSource(path, readFileSync(join(ROOT, path), "utf8"));

/** The published source files. */
export const SOURCES = [...filesIn("src"), "mod.ts"].map(readFile);

/** Each circle of imports among these files, those of types too, as `a -> b -> a`. */
export function circlesIn(files) {
  const importsOf = new Map(files.map(({ path, imports }) => [path, new Set(imports)]));
  const [circles, done] = [[], new Set()];
  function visit(path, trail) {
    if (trail.includes(path)) {
      circles.push([...trail.slice(trail.indexOf(path)), path].join(" -> "));
    } else if (!done.has(path)) {
      for (const next of importsOf.get(path) ?? []) visit(next, [...trail, path]);
      done.add(path);
    }
  }
  for (const { path } of files) visit(path, []);
  return circles;
}
