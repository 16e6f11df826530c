import { assert, assertEquals } from "@std/assert";
import * as classic from "zod";
import * as mini from "zod/mini";
import { isRecord } from "../../../src/base/json.ts";
import { install, judge, widgetOf } from "./helpers.ts";
import { samplesOf } from "./random.ts";

/** Each seed is one CRD. For a long run, set KUBEFETCH_SEEDS. */
const SEEDS = Number(Deno.env.get("KUBEFETCH_SEEDS") ?? 4);
const SCHEMAS_PER_SEED = 30;
const VALUES_PER_SCHEMA = 8;

function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Whether `whole` has all that `part` has. */
function holds(whole, part) {
  if (!isRecord(part) && !Array.isArray(part)) return whole === part;
  return !!whole && Object.keys(part).every((key) => holds(whole[key], part[key]));
}

/** How the server and zod disagree about a value, if they do. */
function disagreement(schema, value, { stored, refusal }) {
  const parsed = mini.safeParse(schema, value);
  if (refusal) return parsed.success ? `zod takes it, but ${refusal}` : undefined;
  const shown = `the server stores ${JSON.stringify(stored)}`;
  if (!mini.safeParse(schema, stored).success) return `${shown}, which zod refuses`;
  if (parsed.success) {
    return holds(stored, parsed.data) ? undefined : `${shown}, which lacks a part`;
  }
  // What zod refuses may pass only because the server pruned the fault.
  return holds(stored, value) ? `zod refuses it, but ${shown}` : undefined;
}

async function trySeed(context, seed, tally) {
  const z = seed % 2 ? mini : classic;
  // The build of 1.20 under test takes "" for null.
  const samples = Array.from(
    { length: SCHEMAS_PER_SEED },
    samplesOf(z, seeded(seed), context.minor > 20),
  );
  const shape = Object.fromEntries(samples.map(({ schema }, at) => [`s${at}`, z.optional(schema)]));
  const widgets = await install(context, widgetOf(z.object(shape)));
  await Promise.all(samples.map(async ({ schema, text, value }, at) => {
    for (const sent of Array.from({ length: VALUES_PER_SCHEMA }, value).filter(isRecord)) {
      const { stored, refusal } = await judge(widgets, { [`s${at}`]: sent });
      tally[refusal ? "refused" : "stored"]++;
      const fault = disagreement(schema, sent, { stored: stored?.[`s${at}`], refusal });
      if (fault) tally.faults.push(`seed ${seed}: ${text}\n  ${JSON.stringify(sent)}\n  ${fault}`);
    }
  }));
}

export const PROPERTY_CASES = {
  async "the server takes the CRD of a random schema, and judges random values as zod does"(
    context,
  ) {
    const tally = { stored: 0, refused: 0, faults: [] };
    // The server holds back writes to a new kind for a moment, so several are tried at once.
    const seeds = Array.from({ length: SEEDS }, (_, seed) => seed);
    while (seeds.length) {
      await Promise.all(seeds.splice(0, 4).map((seed) => trySeed(context, seed, tally)));
    }
    const shortest = tally.faults.sort((a, b) => a.length - b.length).slice(0, 20);
    assertEquals(tally.faults.length, 0, `${tally.faults.length} faults:\n${shortest.join("\n")}`);
    const { stored, refused } = tally;
    assert(
      Math.min(stored, refused) > (stored + refused) / 5,
      `${stored} to ${refused} is lopsided`,
    );
  },
};
