// tests/live/quantity_test.ts compares parseQuantity with a real server.
import { assertEquals, assertStrictEquals, assertThrows } from "@std/assert";
import { parseQuantity, UsageError } from "../../mod.ts";

Deno.test("a quantity is the number that it stands for, with no error from float arithmetic", () => {
  for (
    const [quantity, expected] of [
      ["250m", 0.25],
      ["9m", 0.009],
      ["123456789n", 0.123456789],
      ["15u", 0.000015],
      ["1.1k", 1100],
      ["129M", 129_000_000],
      ["1G", 1e9],
      ["1T", 1e12],
      ["1P", 1e15],
      ["1E", 1e18],
      ["1E3", 1000],
      ["12e-1", 1.2],
      ["1Ki", 1024],
      ["1.5Gi", 1_610_612_736],
      ["1Ei", 2 ** 60],
      ["-.5", -0.5],
      ["+5.", 5],
      ["-0", 0],
      [2, 2],
      [1e-7, 1e-7],
      [2n ** 60n, 2 ** 60],
    ]
  ) assertStrictEquals(parseQuantity(quantity), expected, String(quantity));
});

Deno.test("a quantity is rounded up to nine places, and a binary one is capped", () => {
  const quantities = ["0.1n", "-1.1n", "1e-999999999999", "0e99999999999999999999999", "9Ei"];
  assertEquals(quantities.map(parseQuantity), [1e-9, -2e-9, 1e-9, 0, 2 ** 63]);
});

Deno.test("what is not a quantity is refused, and never NaN or Infinity", () => {
  const texts = ["", ".", "Mi", "1GB", "1K", "1ki", "1 Gi", "1,5", "0x10", "1e", "1e1.5", "1e3m"];
  for (const bad of [...texts, undefined, null, NaN, Infinity, ["1"], {}]) {
    assertThrows(() => parseQuantity(bad), UsageError, "A quantity must be");
  }
  for (const huge of ["1e999", "1e99999999999999999999999"]) {
    assertThrows(() => parseQuantity(huge), UsageError, "too large");
  }
});
