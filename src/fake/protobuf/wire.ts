// Protobuf's wire format, which knows numbers and lengths but no names.

/** A varint, or the bytes of any other value. */
export type WireValue = bigint | Uint8Array;

const [VARINT, FIXED_64, DELIMITED, FIXED_32] = [0, 1, 2, 5];

/** Each field of a message with its number, in the order sent. It throws on a malformed one. */
export function* fieldsOf(bytes: Uint8Array): Generator<[number, WireValue]> {
  let at = 0;
  function take(length: number): Uint8Array {
    if (length > bytes.length - at) throw new Error("it ends within a field");
    return bytes.subarray(at, at += length);
  }
  function varint(): bigint {
    let value = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const [byte] = take(1);
      value |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw new Error("a number is too long");
  }
  while (at < bytes.length) {
    const tag = varint();
    const [number, wireType] = [Number(tag >> 3n), Number(tag & 7n)];
    if (!number) throw new Error("a field has the number 0");
    if (wireType === VARINT) yield [number, varint()];
    else if (wireType === DELIMITED) yield [number, take(Number(varint()))];
    else if (wireType === FIXED_64) yield [number, take(8)];
    else if (wireType === FIXED_32) yield [number, take(4)];
    else throw new Error(`a field has the wire type ${wireType}`);
  }
}

export function bytesOf(value: WireValue = new Uint8Array()): Uint8Array {
  if (typeof value === "bigint") throw new Error("a number stands where bytes belong");
  return value;
}

/** A signed integer: a `bigint` only where a number would lose digits. */
export function integerOf(value: WireValue = 0n, bits = 64): number | bigint {
  if (typeof value !== "bigint") throw new Error("bytes stand where a number belongs");
  const signed = BigInt.asIntN(bits, value);
  return Number.isSafeInteger(Number(signed)) ? Number(signed) : signed;
}

let decoder: TextDecoder | undefined;

export function textOf(value?: WireValue): string {
  return (decoder ??= new TextDecoder("utf-8", { ignoreBOM: true })).decode(bytesOf(value));
}

/** The last value of each field of a message. */
export function lastOf(message?: WireValue): Map<number, WireValue> {
  return new Map(fieldsOf(bytesOf(message)));
}

/** Every value of one repeated field. */
export function allOf(message: WireValue | undefined, wanted: number): WireValue[] {
  return [...fieldsOf(bytesOf(message))].filter(([number]) => number === wanted)
    .map(([, value]) => value);
}
