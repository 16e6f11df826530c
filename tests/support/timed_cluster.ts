import { createClient } from "../../mod.ts";
import { createFakeCluster } from "../../src/fake/mod.ts";
import { virtualClock } from "./clock.ts";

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
