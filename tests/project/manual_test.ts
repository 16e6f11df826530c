import { assertEquals } from "@std/assert";
import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ROOT } from "../../scripts/npm/manifest.mjs";
import { PAGES } from "../support/examples.ts";

const MAX_ROW = 160;

/** A page's lines, with those of its code blocks left blank. */
const proseOf = (text) =>
  text.replace(/^ *```.*?^ *```/gms, (block) => block.replace(/.+/g, "")).split(/\r?\n/);

function wideRows({ path, text }) {
  return proseOf(text).flatMap((line, at) =>
    /^\s*\|/.test(line) && [...line].length > MAX_ROW ? [`${path}:${at + 1}`] : []
  );
}

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(text) {
  const anchors = [];
  for (const line of proseOf(text).filter((line) => /^#+ /.test(line))) {
    const slug = line.replace(/^#+ |\]\([^)]*\)/g, "").toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "").replaceAll(" ", "-");
    let anchor = slug;
    for (let count = 1; anchors.includes(anchor); count++) anchor = `${slug}-${count}`;
    anchors.push(anchor);
  }
  return anchors;
}

/** The links to files of the project, each as the `file` from the root and an `anchor`. */
function linksOf({ path, text }) {
  return proseOf(text).flatMap((line, at) =>
    [...line.replace(/`[^`]*`/g, "").matchAll(/\]\(([^)\s]+)\)|^\[[^\]]+\]: (\S+)/g)]
      .map((match) => match[1] ?? match[2])
      .filter((target) => !/^[a-z]+:/.test(target))
      .map((target) => {
        const [file, anchor] = target.split("#");
        const place = `${path}:${at + 1} ${target}`;
        return { file: file ? posix.join(path, "..", file) : path, anchor, place };
      })
  );
}

function brokenLinks(page) {
  const resolves = ({ file, anchor }) =>
    existsSync(join(ROOT, file)) &&
    (!anchor || anchorsOf(readFileSync(join(ROOT, file), "utf8")).includes(anchor));
  return linksOf(page).filter((link) => !resolves(link)).map(({ place }) => place);
}

Deno.test(`no table row is wider than ${MAX_ROW} characters`, () => {
  assertEquals(PAGES.flatMap((page) => wideRows(page).slice(0, 3)), []);
});

Deno.test("every link leads to a file, and to a heading in it", () => {
  assertEquals(PAGES.flatMap(brokenLinks), []);
});

Deno.test("every page is in the README's table", () => {
  const [readme, ...others] = PAGES;
  const text = proseOf(readme.text).filter((line) => line.startsWith("|")).join("\n");
  const listed = linksOf({ ...readme, text }).map(({ file }) => file);
  assertEquals(others.map(({ path }) => path).filter((path) => !listed.includes(path)), []);
});

Deno.test("a wide row and a broken link are found, but not in code", () => {
  const row = (width) => "|".padEnd(width, "x");
  const lines = [row(MAX_ROW), row(MAX_ROW + 1), "```", row(200), "[a](none.md)", "```"];
  lines.push("[a](none.md) [`b`](../README.md#none) [c](../README.md) `[d](none.md)`");
  const page = { path: "docs/a.md", text: lines.join("\n") };
  assertEquals(wideRows(page), ["docs/a.md:2"]);
  assertEquals(brokenLinks(page), ["docs/a.md:7 none.md", "docs/a.md:7 ../README.md#none"]);
  assertEquals(anchorsOf("# `a()`, or b?\n## C\n## C"), ["a-or-b", "c", "c-1"]);
});
