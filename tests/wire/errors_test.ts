import { assert, assertEquals, assertFalse } from "@std/assert";
import * as errors from "../../mod.ts";

const copy = await import("../../src/wire/errors.ts?copy");
const baseCopy = await import("../../src/base/errors.ts?copy");

Deno.test("instanceof holds between two copies of the package, and only for the right class", () => {
  const error = new copy.NetworkError("lost");
  assert(copy.NetworkError !== errors.NetworkError);
  assert(error instanceof errors.NetworkError && error instanceof errors.KubeError);
  assert(new baseCopy.UsageError() instanceof errors.UsageError);
  assertFalse(error instanceof errors.UsageError);
  assertEquals(String(error), "NetworkError: lost");
  for (const other of [new Error("lost"), null, "text"]) {
    assertFalse(other instanceof errors.KubeError);
  }
});

Deno.test("a user's subclass matches only its own instances", () => {
  class Mine extends errors.KubeError {}
  assert(new Mine() instanceof Mine && new Mine() instanceof errors.KubeError);
  assertFalse(new errors.UsageError() instanceof Mine);
});
