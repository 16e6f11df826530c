import { refuse, show } from "../base/check.ts";

const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const BINARY_PREFIXES = "KMGTPE";
const DECIMAL_EXPONENTS: Record<string, number> = {
  n: -9,
  u: -6,
  m: -3,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};
/** The server keeps nine decimal places. */
const MIN_EXPONENT = -9;
/** The server cuts a larger amount with a binary suffix down to this. */
const MAX_BINARY = 2 ** 63;

/** `digits` × 10^`exponent`, rounded up as the server does it, and only then made a float. */
function scale(digits: bigint, exponent: number): number {
  if (digits === 0n) return 0;
  if (exponent >= MIN_EXPONENT) return Number(`${digits}e${exponent}`);
  // Dropping more places than there are digits changes nothing, and could take very long.
  const divisor = 10n ** BigInt(Math.min(MIN_EXPONENT - exponent, String(digits).length));
  return Number(`${(digits + divisor - 1n) / divisor}e${MIN_EXPONENT}`);
}

/**
 * The number that a Kubernetes quantity stands for: cores for CPU, bytes for memory and storage.
 * It is the nearest float, so an amount of bytes is exact up to 8 PiB.
 *
 * @example
 * ```ts
 * import { parseQuantity } from "@kubefetch/client";
 *
 * console.log(parseQuantity("250m")); // 0.25
 * console.log(parseQuantity("1.5Gi")); // 1610612736
 * ```
 *
 * @throws {UsageError} if it is not a quantity, such as `"1GB"` or `"1K"`.
 */
export function parseQuantity(quantity: string | number | bigint): number {
  const isScalar = ["string", "number", "bigint"].includes(typeof quantity);
  const match = isScalar && QUANTITY.exec(String(quantity).trim());
  if (!match) {
    refuse(`A quantity must be such as "250m", "1.5Gi" or "2e3", not ${show(quantity)}`);
  }
  const [, sign, whole, fraction = "", binary, decimal, exponent = "0"] = match;
  const factor = binary ? 1024n ** BigInt(BINARY_PREFIXES.indexOf(binary) + 1) : 1n;
  const power = decimal ? DECIMAL_EXPONENTS[decimal] : Number(exponent);
  const exact = scale(BigInt(whole + fraction) * factor, power - fraction.length);
  const amount = binary ? Math.min(exact, MAX_BINARY) : exact;
  if (!Number.isFinite(amount)) refuse(`The quantity ${show(quantity)} is too large for a number`);
  return sign === "-" && amount > 0 ? -amount : amount;
}
