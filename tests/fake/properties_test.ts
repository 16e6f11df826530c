import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { claimsOf, fromTree, toTree } from "../../src/fake/patch/field_set.ts";
import { jsonPatch } from "../../src/fake/patch/json_patch.ts";
import { mergePatch } from "../../src/fake/patch/merge_patch.ts";
import { strategicPatch } from "../../src/fake/patch/strategic_patch.ts";
import { Refusal } from "../../src/fake/refusals.ts";
import { parseFieldSelector } from "../../src/fake/rules/field_selector.ts";
import {
  formatLabelSelector,
  hasLabels,
  parseLabelSelector,
} from "../../src/fake/rules/label_selector.ts";
import { builtinShape } from "../../src/fake/schema/builtin.ts";
import { ANYTHING } from "../../src/fake/schema/shape.ts";
import { encodeSelectors } from "../../src/wire/selectors.ts";
import { APPLY } from "../support/raw.ts";
import { configMap, MAPS, start } from "./helpers.ts";

const holds = (name, ...args) =>
  Deno.test(
    name,
    () =>
      fc.assert(
        fc.asyncProperty(
          ...args.slice(0, -1),
          async (...values) => void await args.at(-1)(...values),
        ),
        { seed: 1, numRuns: 300 },
      ),
  );

const plain = (value) => JSON.parse(JSON.stringify(value));
const soup = (...words) =>
  fc.array(fc.constantFrom(...words), { maxLength: 10 }).map((it) => it.join(""));
const key = fc.constantFrom(
  "a",
  "b",
  "__proto__",
  "constructor",
  "a/b",
  "~0",
  "",
  ".",
  "%0A",
  "\n",
);
const objectOf = (value) =>
  fc.array(fc.tuple(key, value), { maxLength: 3 }).map(Object.fromEntries);
const { object } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, "x", false),
    fc.array(fc.nat(3)),
    tie("object"),
  ),
  object: objectOf(tie("value")),
}));

/** Gives the result, or `undefined` after a refusal with one of these codes. */
function orRefusal(codes, run) {
  try {
    return run();
  } catch (error) {
    if (!(error instanceof Refusal) || !codes.includes(error.status.code)) throw error;
  }
}

const word = fc.constantFrom("a", "b", "in", "notin", "1");
const term = fc.tuple(
  word,
  fc.constantFrom("In", "NotIn", "Exists", "DoesNotExist"),
  fc.array(word, { minLength: 1 }),
)
  .map(([key, operator, values]) => ({ key, operator, values }));

holds(
  "a label selector means the same once written and read",
  fc.array(term),
  fc.dictionary(word, word),
  (terms, labels) => {
    const meets = ({ key, operator, values }) =>
      (operator.endsWith("In") ? values.includes(labels[key]) : key in labels) !==
        operator.includes("Not");
    assertEquals(
      hasLabels({ metadata: { labels } }, parseLabelSelector(formatLabelSelector(terms))),
      terms.every(meets),
    );
  },
);

holds(
  "any text is a label selector with a term for each key, or a 400",
  soup(..."a1=!(), <\0é", " in ", "notin"),
  (text) => {
    const terms = orRefusal([400], () => parseLabelSelector(text));
    if (terms && /^[^\0]*\w/.test(text)) {
      assert(
        terms.length > 0 && terms.every(({ key }) => text.includes(key)),
      );
    }
  },
);

holds("any name is one term of a field selector", soup(..."a,=!\\ \n"), (name) => {
  const { fieldSelector } = encodeSelectors({ fieldSelector: { "metadata.name": name } });
  assertEquals(parseFieldSelector(fieldSelector), [{
    field: "metadata.name",
    value: name,
    negated: false,
  }]);
});

holds(
  "any text is a field selector with no more terms than operators, or a 400",
  soup(..."a,=!\\ "),
  (text) => {
    const terms = orRefusal([400], () => parseFieldSelector(text));
    if (terms) assert(terms.length < text.split("=").length);
  },
);

/** The merge patch from one object to another. */
function diff(from, to) {
  if (![from, to].every((it) => typeof it === "object" && !Array.isArray(it))) return to;
  const changed = Object.keys(to).map((
    key,
  ) => [key, diff(Object.hasOwn(from, key) ? from[key] : 0, to[key])]);
  return Object.fromEntries([...Object.keys(from).map((key) => [key, null]), ...changed]);
}

holds(
  "a merge or strategic patch reaches any object from any other",
  object,
  object,
  (from, to) => {
    const [patch, before] = [diff(from, to), plain(from)];
    assertEquals(mergePatch(from, patch), to);
    assertEquals(strategicPatch(from, patch), to);
    assertEquals([from, patch], [before, diff(from, to)]);
  },
);

holds(
  "a JSON patch adds, tests, moves and removes under any key",
  object,
  key,
  key,
  (document, first, second) => {
    const [from, path] = [first, second].map((key) =>
      `/box/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`
    );
    const steps = [
      { op: "add", path: "/box", value: {} },
      { op: "add", path: from, value: document },
      { op: "move", from, path },
      { op: "test", path, value: document },
    ];
    assertEquals(jsonPatch(document, steps), {
      ...document,
      box: Object.fromEntries([[second, document]]),
    });
    assertEquals(jsonPatch(document, [...steps, { op: "remove", path: "/box" }]), document);
  },
);

const pointer = soup(
  "/a",
  "/b",
  "/0",
  "/-",
  "/-1",
  "/__proto__",
  "/constructor",
  "/prototype",
  "/length",
  "x",
);
const operation = fc.record({
  op: fc.constantFrom("add", "remove", "replace", "move", "copy", "test", 1),
  path: pointer,
  from: pointer,
  value: object,
});

holds(
  "any JSON patch applies or is refused, and changes nothing else",
  object,
  fc.array(operation, { maxLength: 3 }),
  (document, steps) => {
    const before = plain([document, steps]);
    orRefusal([422], () => jsonPatch(document, steps));
    assertEquals(plain([document, steps]), before);
    assertEquals([Object.keys(Object.prototype), Object.keys(Object)], [[], []]);
  },
);

const names = fc.uniqueArray(fc.constantFrom(..."abcde"));

holds(
  "a strategic patch merges a list by its key, in the order of both",
  names,
  names,
  (old, added) => {
    const spec = (list, image) => ({ containers: list.map((name) => ({ name, image })) });
    const { containers } = strategicPatch(
      spec(old, "old"),
      spec(added, "new"),
      builtinShape("core.v1.PodSpec"),
    );
    const withImage = (image) => containers.filter((it) => it.image === image).map((it) => it.name);
    assertEquals([withImage("new"), withImage("old")], [
      added,
      old.filter((it) => !added.includes(it)),
    ]);
  },
);

holds("a set of fields is the same after its trip through fieldsV1", object, (value) => {
  const fields = claimsOf(value, ANYTHING);
  assertEquals(fromTree(plain(toTree(fields))), fields);
});

const applies = fc.array(
  fc.tuple(fc.constantFrom("one", "two"), fc.dictionary(word, word), fc.boolean()),
  { maxLength: 6 },
);

holds("server-side apply keeps just what some manager still wants", applies, async (steps) => {
  const { send } = start();
  const wanted = { one: {}, two: {} };
  for (const [manager, data, force] of steps) {
    const other = wanted[manager === "one" ? "two" : "one"];
    const clashes = Object.keys(data).filter((key) => key in other && other[key] !== data[key]);
    const config = configMap("a", {}, { data: { ...data, [manager]: "" } });
    const { status, body } = await send(
      "PATCH",
      `${MAPS}/a?fieldManager=${manager}&force=${force}`,
      config,
      APPLY,
    );
    assertEquals(status === 409, clashes.length > 0 && !force);
    if (status === 409) continue;
    for (const key of clashes) delete other[key];
    wanted[manager] = config.data;
    assertEquals(body.data, { ...wanted.one, ...wanted.two });
  }
});
