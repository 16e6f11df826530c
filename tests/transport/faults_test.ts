import { denoRuntime } from "../support/program.ts";
import { allScenarios, assertSurvives } from "./faults.ts";

// tests/live/connect plays all the scenarios, on Node and Bun too.
Deno.test(
  "a call that is aborted, times out or is cut has one outcome, and the process ends well",
  { sanitizeOps: false, sanitizeResources: false },
  () => assertSurvives(denoRuntime(), allScenarios().slice(0, 60)),
);
