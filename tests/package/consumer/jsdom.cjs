// Run by Jest in jsdom, which has no TextDecoder, fetch, Response or streams.
const { name, exports: entries } = require("@kubefetch/client/package.json");

const LIBRARIES = Object.keys(entries).filter((key) => !["./cli", "./package.json"].includes(key));

test("jsdom lacks what this test is about", () => {
  expect([typeof TextDecoder, typeof fetch]).toEqual(["undefined", "undefined"]);
});

test.each(LIBRARIES)("%s loads, and adds no global", (key) => {
  // zod keeps its own settings on globalThis.
  const globals = () => Reflect.ownKeys(globalThis).filter((one) => !/^__zod/.test(String(one)));
  const before = globals();
  expect(Object.keys(require(name + key.slice(1)))).not.toEqual([]);
  expect(globals()).toEqual(before);
});

test("YAML is read", () => {
  const { parseManifests } = require(`${name}/manifests`);
  const [object] = parseManifests("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a");
  expect(object.metadata.name).toBe("a");
});
