// Puts the same objects to the fake and to a real server, and compares defaults and verdicts.
import { assert, assertEquals } from "@std/assert";
import { startControlPlane } from "../../../scripts/control_plane/mod.ts";
import { createFakeCluster } from "../../../src/fake/mod.ts";
import { stepThrough } from "../../support/cases.ts";
import { rawClient } from "../../support/raw.ts";
import { MISTAKES } from "./fidelity/mistakes.ts";
import { MORE_MISTAKES } from "./fidelity/more_mistakes.ts";
import { outcomeOf, prepare } from "./fidelity/run.ts";
import { VALID } from "./fidelity/valid.ts";

/** The fake gives the real server's answer, with no warning. */
function sameObject(real, strict, lenient) {
  assert(real.status < 300, real.message);
  assertEquals(strict, { ...real, warning: null });
  assertEquals(lenient, strict);
}

/** The fake blames the real server's fields. Where that blames several, one may be enough. */
function sameVerdict(real, strict, lenient, { allFields }) {
  assert(real.status >= 400, "The real server accepts this");
  assertEquals(strict.status, real.status, real.message);
  if (allFields || !real.fields.length) assertEquals(strict.fields, real.fields, real.message);
  else assert(strict.fields.some((field) => real.fields.includes(field)), real.message);
  assert(lenient.status === real.status || lenient.warning, "It is neither refused nor warned of");
}

const settings = { sanitizeOps: false, sanitizeResources: false };
Deno.test("the fake defaults and refuses as a real server does", settings, async (t) => {
  const plane = await startControlPlane();
  try {
    const fakes = [true, false].map((validate) => createFakeCluster({ validate }));
    const clusters = [plane, ...fakes].map(rawClient);
    await Promise.all(clusters.map(prepare));
    let count = 0;
    const casesOf = (table, judge, options) =>
      Object.entries(table).map(([name, given]) => [name, async () => {
        const index = count++;
        const outcomes = await Promise.all(clusters.map((send) => outcomeOf(send, given, index)));
        judge(...outcomes, options);
      }]);
    const cases = Object.fromEntries([
      ...casesOf(VALID, sameObject),
      ...casesOf(MISTAKES, sameVerdict, { allFields: true }),
      ...casesOf(MORE_MISTAKES, sameVerdict, { allFields: false }),
    ]);
    await stepThrough(t, cases, (run) => run());
  } finally {
    await plane.stop();
  }
});
