// Random zod schemas, each with a source of values near the edge of what it takes.
// A sample is `{ schema, text, value() }`, where `text` shows the schema in a failure.

const TEXTS = ["", "a", "b", "ab", "AB", "abc", "a-1", "1", "é", "a/b", "a b", "a\nb", "[", "😀😀"];
const NUMBERS = [-2, -1, 0, 1, 2, 3, 4, 6, 65, 0.5, 1.5, -0.5, 2.5, 2 ** 31, 2 ** 40];
const STRAYS = [null, true, "a", "A", 1, 65, 1.5, [], ["a"], {}];
const PATTERNS = [
  ...[/^[a-z]+$/, /^ab?$/i, /b/, /^\w-\d$/, /^\u00e9$/, /^(?<first>a)\/b$/, /^b$/m, /^a.b$/s],
  ...[/^\p{L}+$/u, /^[^]{2}$/u, /^[[a]/, /^\u{1F600}+$/u, /a\sb/, /\bb/, /^(a|b){1,2}$/],
];
const FORMATS = {
  "email": ["a@example.com", "a.b+c@d.example.org", "a@b", "a..b@example.com", "A <a@example.com>"],
  "uuid": ["0e7c6f0a-3b1d-4c5e-8f2a-9d4b6c8e0a1f", "0e7c6f0a3b1d4c5e8f2a9d4b6c8e0a1f"],
  "url": ["https://example.com/a?b=c", "mailto:a@example.com", "/path", "example.com"],
  "ipv4": ["10.0.0.1", "10.0.0.256", "010.0.0.1", "::1"],
  "ipv6": ["::1", "2001:db8::8a2e:370:7334", "10.0.0.1", ":::"],
  "cidrv4": ["10.0.0.0/8", "10.0.0.0/33", "10.0.0.0"],
  "base64": ["YQ==", "YWJj", "YQ=", ""],
  "hostname": ["example.com", "example.com.", "-a.com", "a_b", `${"a.".repeat(127)}a`],
  "iso.datetime": ["2030-01-31T12:00:00Z", "2030-02-30T12:00:00Z", "2030-01-31T12:00:00+01:00"],
  "iso.date": ["2030-01-31", "2030-02-30", "2030-1-3"],
  "iso.time": ["12:00", "12:00:61", "12:00:00.5"],
  "iso.duration": ["P1D", "PT1.5S", "P1Y2MT3M", "P2W", "P1W1D", "P", "PT", "P1DT", "5m"],
};

/** `z` is classic zod or mini, and `random` gives numbers from 0 up to 1. */
export function samplesOf(z, random, hasEmptyText) {
  const chance = (share) => random() < share;
  function oneOf(list) {
    const one = list[Math.floor(random() * list.length)];
    return one === "" && !hasEmptyText ? "a" : one;
  }
  const some = (most, make) => Array.from({ length: Math.floor(random() * (most + 1)) }, make);
  let fields = 0;

  /** Mostly a value that the schema takes, so that a whole object often has one fault or none. */
  function sample(schema, text, draw) {
    function value() {
      if (chance(0.04)) return oneOf(STRAYS);
      let drawn = draw();
      const tries = chance(0.5) ? 6 : 0;
      for (let n = 0; n < tries && !z.safeParse(schema, drawn).success; n++) drawn = draw();
      return drawn;
    }
    return { schema, text, value };
  }

  function checked(base, text, choices, draw) {
    const checks = some(2, () => oneOf(choices)());
    const schema = base.check(...checks.map(([name, bound]) => z[name](bound)));
    return sample(
      schema,
      text + checks.map(([name, bound]) => `.${name}(${bound})`).join(""),
      draw,
    );
  }

  const LENGTHS = ["minLength", "maxLength"].map((name) => () => [name, oneOf([1, 2, 3])]);
  const literal = (values, pool) =>
    sample(
      z.literal(values),
      `literal(${JSON.stringify(values)})`,
      () => oneOf([...values, oneOf(pool)]),
    );

  function string() {
    if (chance(0.2)) return literal([...new Set([oneOf(TEXTS), oneOf(["A", "b"])])], TEXTS);
    if (chance(0.25)) {
      const name = oneOf(Object.keys(FORMATS));
      const make = name.split(".").reduce((at, key) => at[key], z);
      return sample(make(), name, () => oneOf(FORMATS[name]));
    }
    const patterns = [() => ["regex", oneOf(PATTERNS)], () => ["startsWith", oneOf(["a", "["])]];
    return checked(z.string(), "string", [...LENGTHS, ...patterns], () => oneOf(TEXTS));
  }

  function number(type = oneOf(["int", "int32", "number"])) {
    if (chance(0.2)) {
      const values = [oneOf([1, 65]), oneOf(type === "number" ? [2, 1.5] : [2])];
      return literal(values, NUMBERS);
    }
    const bounds = ["gt", "gte", "lt", "lte"].map(
      (name) => () => [name, oneOf([-1, 0, 2, 0.5, -0.5, 2.5])],
    );
    const steps = () => ["multipleOf", oneOf([2, 3, 0.5])];
    return checked(z[type](), type, [...bounds, steps], () => oneOf(NUMBERS));
  }

  const boolean = () =>
    chance(0.2) ? literal([true], [false]) : sample(z.boolean(), "boolean", () => chance(0.5));

  function union(options, make = "union", ...first) {
    const schema = z[make](...first, options.map((option) => option.schema));
    const text = `${make}(${options.map((option) => option.text).join(" | ")})`;
    return sample(schema, text, () => oneOf(options).value());
  }

  function intersection(a, b, draw) {
    return sample(z.intersection(a.schema, b.schema), `(${a.text} & ${b.text})`, draw);
  }

  function array(item) {
    return checked(z.array(item.schema), `array(${item.text})`, LENGTHS, () => some(3, item.value));
  }

  function record(item) {
    const draw = () => Object.fromEntries(some(2, () => [oneOf(["a", "b", "c"]), item.value()]));
    const [make, keys] = oneOf([["record", z.string()], ["partialRecord", z.enum(["a", "b"])]]);
    return sample(z[make](keys, item.schema), `${make}(${item.text})`, draw);
  }

  function field(depth, mayDefault) {
    const { schema, text, value } = any(depth);
    const orMissing = () => chance(0.3) ? undefined : value();
    const fallback = value();
    // The server wants a default to be valid, and to have nothing that it would prune.
    const isSound = typeof fallback !== "object" && z.safeParse(schema, fallback).success;
    if (mayDefault && isSound && chance(0.3)) {
      return {
        schema: z._default(schema, fallback),
        text: `${text} = ${fallback}`,
        value: orMissing,
      };
    }
    if (chance(0.4)) return { schema: z.optional(schema), text: `${text}?`, value: orMissing };
    return { schema, text, value: () => chance(0.04) ? undefined : value() };
  }

  /** An option of a union is `given` the fields that tell it from the others. */
  function object(depth, given, make = oneOf(["object", "object", "looseObject", "strictObject"])) {
    const own = some(2, () => [`f${fields++}`, field(depth - 1, !given)]);
    const all = [...Object.entries(given ?? {}), ...own];
    const each = (part) => Object.fromEntries(all.map(([name, one]) => [name, part(one)]));
    const text = `${make}({ ${all.map(([name, one]) => `${name}: ${one.text}`).join(", ")} })`;
    const draw = () =>
      JSON.parse(JSON.stringify({ ...each((one) => one.value()), ...chance(0.1) && { extra: 1 } }));
    return sample(z[make](each((one) => one.schema)), text, draw);
  }

  function objects(depth) {
    const shared = oneOf([
      string,
      number,
      () => array(string()),
      () => oneOf([string, () => number("int")])(),
    ]);
    // A strict option cannot stand beside a loose one.
    const makers = ["object", oneOf(["looseObject", "strictObject"])];
    const option = (given) => object(depth, { ...given, shared: shared() }, oneOf(makers));
    if (chance(0.6)) {
      // No value has the tag of another option, whose fields the server would check too.
      const options = ["x", "y", "z"].map((tag) => option({ tag: literal([tag], ["none"]) }));
      return union(options, "discriminatedUnion", "tag");
    }
    return union([0, 1].map(() => option({ [`f${fields++}`]: string() })), oneOf(["union", "xor"]));
  }

  function any(depth) {
    const flat = [
      ...[string, string, number, number, boolean],
      () => sample(z.unknown(), "unknown", () => oneOf([...STRAYS, { a: { b: [1, null] } }])),
      () => union([string(), string()], oneOf(["union", "xor"])),
      () => union([number(), number()], oneOf(["union", "xor"])),
      () => union([number("int"), string(), ...some(1, string)]),
      () => intersection(string(), string(), () => oneOf(TEXTS)),
      () => intersection(number(), number(), () => oneOf(NUMBERS)),
    ];
    const deep = [
      () => array(any(depth - 1)),
      () => record(any(depth - 1)),
      () => object(depth),
      () => objects(depth),
      () => union([array(string()), array(string())]),
      () => {
        const [a, b] = [0, 1].map(() => object(depth, undefined, "object"));
        const described = { ...a, schema: a.schema.check(z.describe("zod does not merge this")) };
        return intersection(oneOf([a, described]), b, () => ({ ...a.value(), ...b.value() }));
      },
    ];
    const one = oneOf(depth > 0 && chance(0.7) ? deep : flat)();
    if (!chance(0.15)) return one;
    return sample(
      z.nullable(one.schema),
      `nullable(${one.text})`,
      () => chance(0.3) ? null : one.value(),
    );
  }

  return () => object(oneOf([1, 1, 2, 3]), { value: any(oneOf([0, 1, 2])) }, "object");
}
