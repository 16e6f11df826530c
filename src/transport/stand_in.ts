const REAL = Symbol("real");

/**
 * Answers from `quick` what it can, and all else from the real thing, which is built only then.
 * On Node the first `Headers` or `Response` loads undici, and each web stream is costly.
 */
export function standIn<T extends object>(quick: object, build: () => T): T {
  let built: T | undefined;
  const real = (): T => built ??= build();
  return new Proxy(quick, {
    get(_, key): unknown {
      if (key === REAL) return real();
      // `await` asks for `then`.
      if (key === "then") return undefined;
      if (!built && key in quick && !(key in Object.prototype)) return Reflect.get(quick, key);
      const value = Reflect.get(real(), key);
      return typeof value === "function" && key !== "constructor" ? value.bind(built) : value;
    },
    has: (_, key) => key in quick || key in real(),
    getPrototypeOf: () => Object.getPrototypeOf(real()),
  }) as T;
}

/** The runtime's own object behind a stand-in. Any other value is given back as it is. */
export function realOf<T extends object>(value: T): T {
  return (value as { [REAL]?: T })[REAL] ?? value;
}
