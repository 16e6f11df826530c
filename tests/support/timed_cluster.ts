// Virtual time, so that a test of timing is exact however busy the machine is.
import { setImmediate } from "node:timers/promises";
import { createClient } from "../../mod.ts";
import { createFakeCluster } from "../../src/fake/mod.ts";

/** Replaces the timers, both clocks and the jitter until it is disposed of. */
function virtualClock() {
  const real = { setTimeout, clearTimeout, Date };
  const { random } = Math;
  const timers = new Map();
  let [now, nextId, seed] = [0, 1, 7];
  const epoch = Date.now();
  const settle = async () => {
    for (let turn = 0; turn < 3; turn++) await setImmediate();
  };
  const clock = {
    /** Added to the wall clock alone. */
    offset: 0,
    pending: () => timers.size,
    /** Lets `ms` pass. Whatever a timer sets off runs before the next one fires. */
    async advance(ms = 0) {
      for (const end = now + ms;;) {
        await settle();
        const [next] = [...timers].sort(([, a], [, b]) => a.at - b.at);
        if (!next || next[1].at > end) return void (now = end);
        timers.delete(next[0]);
        now = next[1].at;
        next[1].action();
      }
    },
    [Symbol.dispose]() {
      Object.assign(globalThis, real);
      delete performance.now;
      Math.random = random;
    },
  };
  performance.now = () => now;
  Math.random = () => (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;
  Object.assign(globalThis, {
    setTimeout: (
      action,
      ms = 0,
    ) => (timers.set(nextId, { at: now + Math.max(ms, 0), action }), nextId++),
    clearTimeout: (id) => timers.delete(id),
    Date: class extends real.Date {
      static now = () => Math.floor(epoch + now + clock.offset);
      constructor(...args) {
        super(...args.length ? args : [Date.now()]);
      }
    },
  });
  return clock;
}

/** Runs `test` in virtual time on a fake cluster. `through(fetch)` gives a client with a filter. */
export async function inVirtualTime(test) {
  using clock = virtualClock();
  const fake = createFakeCluster({ controllers: false });
  const through = (filter) =>
    createClient({
      server: fake.server,
      timeoutMs: 240_000,
      fetch: (url, init) => filter(() => fake.fetch(url, init), url, init),
    });
  await test({ clock, fake, through, kube: through((send) => send()) });
}

export const timedTest = (name, test) => Deno.test(name, () => inVirtualTime(test));
