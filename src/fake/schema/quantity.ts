// Quantities as the server writes them back. They are exact here, since their text is compared.

const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d{1,3})?$/;
const BINARY = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/** From 10^-9, in steps of a thousand. */
const DECIMAL = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
/** Exact arithmetic on a million digits would hold the cluster up for minutes. */
const MAX_LENGTH = 1000;
const ONE = 10n ** 9n;
const MILLI = 10n ** 6n;
const MAX_BINARY = (2n ** 63n - 1n) * ONE;

interface Parsed {
  negative: boolean;
  /** The size in billionths, rounded up. */
  nanos: bigint;
  format: "binary" | "decimal" | "exponent";
  /** The server takes this text for canonical without a closer look, so "1.500" stays. */
  verbatim: boolean;
}

const roundUp = (amount: bigint, step: bigint): bigint => (amount + step - 1n) / step;

function parse(text: string): Parsed {
  const [, sign, whole, fraction = "", suffix = ""] = QUANTITY.exec(text)!;
  const digits = (whole.replace(/^0+/, "") || "0") + fraction;
  const negative = sign === "-";
  const scaled = (amount: bigint, power: number): bigint =>
    power < 0 ? roundUp(amount, 10n ** BigInt(-power)) : amount * 10n ** BigInt(power);
  if (suffix.endsWith("i")) {
    const step = BINARY.indexOf(suffix);
    const nanos = scaled(BigInt(digits) * 1024n ** BigInt(step), 9 - fraction.length);
    const verbatim = !fraction && digits.length + 3 * step < 15 && BigInt(digits) % 8n !== 0n;
    return { negative, nanos: nanos > MAX_BINARY ? MAX_BINARY : nanos, format: "binary", verbatim };
  }
  const named = DECIMAL.indexOf(suffix);
  const power = (named < 0 ? Number(suffix.slice(1)) : 3 * named - 9) - fraction.length;
  return {
    negative,
    nanos: scaled(BigInt(digits), power + 9),
    format: named < 0 ? "exponent" : "decimal",
    verbatim: digits.length <= 18 && power >= -9 && power % 3 === 0 && !/^0|000$/.test(digits),
  };
}

function format({ negative, nanos, format }: Parsed): string {
  if (!nanos) return "0";
  const sign = negative ? "-" : "";
  let step = 0;
  if (format === "binary" && nanos >= 1024n * ONE && nanos % ONE === 0n) {
    let amount = nanos / ONE;
    for (; amount % 1024n === 0n; step++) amount /= 1024n;
    return sign + amount + BINARY[step];
  }
  for (; nanos % 1000n === 0n; step++) nanos /= 1000n;
  const power = 3 * step - 9;
  if (format === "exponent") return sign + nanos + (power ? `e${power}` : "");
  return sign + nanos + (DECIMAL[step] ?? "");
}

export function isQuantity(value: unknown): boolean {
  const isScalar = ["string", "number", "bigint"].includes(typeof value);
  const text = isScalar ? String(value).trim() : "";
  return text.length <= MAX_LENGTH && QUANTITY.test(text);
}

/** A quantity's canonical text. A list of resources keeps no less than a thousandth: `toMilli`. */
export function canonicalQuantity(quantity: unknown, toMilli = false): string {
  const text = String(quantity).trim();
  const parsed = parse(text);
  const nanos = toMilli ? roundUp(parsed.nanos, MILLI) * MILLI : parsed.nanos;
  return parsed.verbatim && nanos === parsed.nanos ? text : format({ ...parsed, nanos });
}

/** A decoded quantity in billionths, to compare or add. One that is unset is 0. */
export function amountOf(quantity = "0"): bigint {
  const { negative, nanos } = parse(quantity);
  return negative ? -nanos : nanos;
}

/** The sum of decoded quantities, in the format of the first. */
export function sumOf(quantities: string[]): string {
  const sum = quantities.reduce((total, it) => total + amountOf(it), 0n);
  return format({ ...parse(quantities[0] ?? "0"), negative: sum < 0, nanos: sum < 0 ? -sum : sum });
}
