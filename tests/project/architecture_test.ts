import { assertEquals } from "@std/assert";
import { ENTRIES, rootManifest } from "../../scripts/npm/manifest.mjs";
import { readSource, SOURCES } from "./sources.ts";

const roomOf = (path) => path === "mod.ts" ? "main" : path.match(/^src\/([^/]+)\//)?.[1];
const isPackage = (to) => !to.endsWith(".ts") && !to.startsWith("node:");
const packageOf = (to) => to.match(/^(@[^/]+\/)?[^/]+/)[0];

/** The rooms that may touch files, processes, the environment and TLS. */
const HOSTED = ["transport", "kubeconfig", "cli"];
const LIBRARIES = ENTRIES.map(({ path }) => roomOf(path))
  .filter((room) => room && !["fake", "cli"].includes(room));

function mayImport(room, other) {
  const below = {
    base: [],
    yaml: ["base"],
    wire: ["base"],
    kinds: ["wire"],
    client: ["base", "wire"],
    transport: ["base", "wire", "client"],
    main: ["base", "wire", "client"],
    fake: ["base", "yaml", "wire", "kinds"],
  }[room] ?? ["base", "yaml", "wire", "client", "transport", "main", ...LIBRARIES];
  // An entry that needs only `fetch` must not come to need Node through another.
  return room === other ||
    below.includes(other) && (HOSTED.includes(room) || !HOSTED.includes(other));
}

function faults({ path, imports, uses }) {
  const room = roomOf(path);
  const hosted = HOSTED.includes(room);
  const wrongImports = imports.filter((to) => {
    if (to.startsWith("node:")) return !hosted;
    return isPackage(to) ? !["zod", "yaml"].includes(packageOf(to)) : !mayImport(room, roomOf(to));
  });
  const banned = [
    ...["Deno", "eval", "Function()", "import.meta", "top-level await", "Object.hasOwn"],
    ...(hosted ? [] : ["process", "Buffer", "require", "Bun"]),
    ...(room === "wire" ? ["fetch"] : []),
  ];
  return [
    ...wrongImports.map((to) => `${path} imports ${to}`),
    ...banned.filter((name) => uses.has(name)).map((name) => `${path} uses ${name}`),
  ];
}

/** Everything that a file imports, however indirectly. */
function reachedFrom(start) {
  const reached = new Set(SOURCES.find(({ path }) => path === start).imports);
  for (const next of reached) {
    for (const to of SOURCES.find(({ path }) => path === next)?.imports ?? []) reached.add(to);
  }
  return [...reached];
}

Deno.test("imports go one way, and only kubeconfig and cli touch the host", () => {
  assertEquals(SOURCES.flatMap(faults), []);
});

Deno.test("no two rooms import each other, however indirectly", () => {
  const edges = SOURCES.flatMap(({ path, imports }) =>
    imports.map((to) => [roomOf(path), roomOf(to)]).filter(([from, to]) => to && from !== to)
  );
  const circular = [...new Set(edges.map(([from]) => from))].filter((room) => {
    const reached = new Set(edges.filter(([from]) => from === room).map(([, to]) => to));
    for (const next of reached) for (const [from, to] of edges) if (from === next) reached.add(to);
    return reached.has(room);
  });
  assertEquals(circular, []);
});

Deno.test("the main entry loads no package but zod, and no YAML reader", () => {
  const reached = reachedFrom("mod.ts");
  assertEquals([...new Set(reached.filter((to) => !roomOf(to)).map(packageOf))], ["zod"]);
  assertEquals(reached.filter((to) => /yaml/.test(to)), []);
});

Deno.test("the package depends on what the source imports, and on nothing else", () => {
  const imported = SOURCES.flatMap(({ imports }) => imports.filter(isPackage).map(packageOf));
  assertEquals(Object.keys(rootManifest().dependencies).sort(), [...new Set(imported)].sort());
});

Deno.test("each kind of fault is found", () => {
  for (
    const [path, text, fault] of [
      ["src/wire/a.ts", `import type { A } from "../client/a.ts";`, "imports src/client/a.ts"],
      ["src/fake/a.ts", `export * from "../client/a.ts";`, "imports src/client/a.ts"],
      ["src/cli/a.ts", `import("../fake/mod.ts");`, "imports src/fake/mod.ts"],
      ["src/pods/a.ts", `import "../cli/mod.ts";`, "imports src/cli/mod.ts"],
      ["src/pods/a.ts", `import "../kubeconfig/mod.ts";`, "imports src/kubeconfig/mod.ts"],
      ["src/pods/a.ts", `import "../../tests/a.ts";`, "imports tests/a.ts"],
      ["src/client/a.ts", `import "node:fs";`, "imports node:fs"],
      ["src/cli/a.ts", `import "left-pad";`, "imports left-pad"],
      ["src/cli/a.ts", `Deno.exit();`, "uses Deno"],
      ["src/client/a.ts", `(globalThis as never).process.env;`, "uses process"],
      ["src/client/a.ts", `new Function("");`, "uses Function()"],
      ["src/cli/a.ts", `await 1;`, "uses top-level await"],
      ["src/cli/a.ts", `import.meta.url;`, "uses import.meta"],
    ]
  ) assertEquals(faults(readSource(path, text)), [`${path} ${fault}`]);
});
