import { denoRuntime } from "../support/program.ts";
import { CASES } from "./cases.ts";
import { runCases } from "./lab.ts";

// tests/live/connect runs the same cases on Node and Bun, and on kubectl.
Deno.test(
  "connect()",
  { sanitizeOps: false, sanitizeResources: false },
  (t) => runCases(t, denoRuntime(), CASES),
);
