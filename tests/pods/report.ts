import { assertEquals } from "@std/assert";
import { pickCases, placeOf } from "../support/cases.ts";
import { POD_CASES } from "./cases.ts";

/** Asserts that a report of `runPodCases` has every picked case as passed. */
export function assertAllPassed(report) {
  const failed = report.failed.map(({ name, error }) => `${name} (${placeOf(name)}): ${error}`);
  const passed = pickCases(POD_CASES).map(([name]) => name);
  assertEquals({ ...report, failed }, { passed, failed: [] });
}
