// `KUBEFETCH_SEEDS=101-200` runs other seeds.
import { assert } from "@std/assert";
import { clusterSuite } from "../../support/cluster.ts";
import { assertWorldsEndAsPlanned } from "../../support/worlds.ts";

const [first, last] = (Deno.env.get("KUBEFETCH_SEEDS") ?? "1-24").split("-").map(Number);

clusterSuite("plans of random object graphs", { real: true, controllers: true }, {
  "come true, unless they warned of a race or a hang": async ({ kube }) => {
    const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);
    const plans = await assertWorldsEndAsPlanned(kube, seeds);
    const count = (test) => plans.filter(test).length;
    const warned = (...types) => count((plan) => plan.warnings.some((w) => types.includes(w.type)));
    const tally = {
      plans: plans.length,
      clear: count(({ warnings }) => !warnings.length),
      exact: plans.length - warned("race", "hangs"),
      finalizer: warned("finalizer"),
      race: warned("race"),
      hangs: warned("hangs"),
      hung: count(({ hung }) => hung),
      cascading: count(({ deleted }) => deleted.length > 3),
    };
    console.log(tally);
    // A plan that always warned would promise nothing.
    assert(tally.clear > plans.length / 3 && tally.exact > plans.length * 2 / 3);
    assert(tally.cascading > plans.length / 5 && tally.finalizer > 0);
  },
});
