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
 * (undeclared names, `a.b`, `a()`, `import.meta` and `top-level await`).
 */
export function readSource(path, text) {
  const file = ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
  const imports = ts.preProcessFile(text).importedFiles
    .map(({ fileName: to }) => to.startsWith(".") ? posix.join(path, "..", to) : to);
  const uses = new Set();
  const declared = new Set();
  (function visit(node) {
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
  return { path, imports, uses };
}

/** The published source files. */
export const SOURCES = readdirSync(join(ROOT, "src"), { recursive: true })
  .map((name) => `src/${name.replaceAll("\\", "/")}`)
  .filter((path) => path.endsWith(".ts"))
  .concat("mod.ts")
  .map((path) => readSource(path, readFileSync(join(ROOT, path), "utf8")));
