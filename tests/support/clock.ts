/** Runs `body` with timers that cost no time: each fires once nothing else is left to do. */
export async function withFakeClock(body) {
  const real = { setTimeout, clearTimeout, now: Date.now };
  const timers = new Map();
  let [now, lastId, settled] = [real.now(), 0, false];
  globalThis.setTimeout = (
    action,
    ms = 0,
  ) => (timers.set(++lastId, { action, at: now + ms }), lastId);
  globalThis.clearTimeout = (id) => timers.delete(id);
  Date.now = () => now;
  try {
    const result = body({ pendingTimers: () => timers.size });
    result.catch(() => {}).then(() => settled = true);
    for (;;) {
      await new Promise((resolve) => real.setTimeout(resolve, 1));
      if (settled) return await result;
      const [first] = [...timers].sort(([, a], [, b]) => a.at - b.at);
      if (!first) throw new Error("The test waits for something that will never come");
      timers.delete(first[0]);
      now = first[1].at;
      first[1].action();
    }
  } finally {
    Object.assign(globalThis, { setTimeout: real.setTimeout, clearTimeout: real.clearTimeout });
    Date.now = real.now;
  }
}

/** A test that runs on the fake clock, and must leave no timer. */
export function clockTest(name, body) {
  Deno.test(name, () =>
    withFakeClock(async ({ pendingTimers }) => {
      await body();
      if (pendingTimers()) throw new Error(`${pendingTimers()} timers are left`);
    }));
}
