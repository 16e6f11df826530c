const WORDS = new Map<string, unknown>(
  ([
    [true, "y Y yes Yes YES true True TRUE on On ON"],
    [false, "n N no No NO false False FALSE off Off OFF"],
    [null, " ~ null Null NULL"],
    [NaN, ".nan .NaN .NAN"],
    [Infinity, ".inf .Inf .INF +.inf +.Inf +.INF"],
    [-Infinity, "-.inf -.Inf -.INF"],
  ] as const).flatMap(([value, words]) => words.split(" ").map((word) => [word, value] as const)),
);
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const TAG_TYPES = new Map([
  ["!!bool", ["boolean"]],
  ["!!null", ["object"]],
  ["!!int", ["number", "bigint"]],
  ["!!float", ["number", "bigint"]],
]);

function readInteger(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  const literal = digits?.replace(/^0(?=\d)/, "0o");
  const size = Number(literal);
  if (size <= Number.MAX_SAFE_INTEGER) return sign === "-" ? 0 - size : size;
  if (!(size <= 2 ** 64)) return undefined;
  const value = sign === "-" ? -BigInt(literal) : BigInt(literal);
  // The server has no integer wider than int64.
  return BigInt.asIntN(64, value) === value ? value : Number(value);
}

/** What kubectl takes an unquoted scalar for: YAML 1.1, without its dates and base-60 numbers. */
export function plainValue(text: string): unknown {
  if (text.length <= 5 && WORDS.has(text)) return WORDS.get(text);
  if (!"0123456789+-.".includes(text[0])) return text;
  // After a leading dot, Go allows an underscore only between digits.
  const bare = text.replace(text[0] === "." ? /(?<=\d)_(?=\d)/g : /_/g, "");
  return readInteger(bare) ?? (FLOAT.test(bare) && isFinite(+bare) ? +bare + 0 : text);
}

/** The value of a tagged scalar, or `undefined` where the text does not fit the tag. */
export function taggedValue(text: string, tag: string): unknown {
  const name = tag.replace("tag:yaml.org,2002:", "!!");
  if (name === "!!binary") {
    try {
      return new TextDecoder().decode(Uint8Array.from(atob(text), (char) => char.charCodeAt(0)));
    } catch {
      return undefined;
    }
  }
  const types = TAG_TYPES.get(name);
  if (!types) return text;
  const value = plainValue(text);
  return types.includes(typeof value) ? value : undefined;
}

/** Sets a key as `JSON.parse` does: `__proto__` is a key like any other. */
export function setKey(object: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== "__proto__") object[key] = value;
  else {
    const own = { value, enumerable: true, writable: true, configurable: true };
    Object.defineProperty(object, key, own);
  }
}
