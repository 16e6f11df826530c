import { assert, assertEquals, assertRejects, assertThrows } from "@std/assert";
import { ApiError, parseQuantity, UsageError } from "../../mod.ts";
import { Pod } from "../../src/kinds/mod.ts";
import { clusterSuite } from "../support/cluster.ts";
import { podOf } from "../support/context.ts";

const SUFFIXES = "n u m k M G T P E Ki Mi Gi Ti Pi Ei e0 e3 E6 e+2 e-2 e-11".split(" ");

/** The server's own form of each quantity. It would round a container's resources further. */
async function canonical({ api }, quantities) {
  const volumes = quantities.map((sizeLimit, i) => ({ name: `v${i}`, emptyDir: { sizeLimit } }));
  const { spec } = await api(Pod).create(podOf("probe", { volumes }), { dryRun: true });
  return spec.volumes.map(({ emptyDir }) => emptyDir.sizeLimit);
}

clusterSuite("parseQuantity", { real: true }, {
  async "a quantity and the server's form of it are the same number"(context) {
    const numbers = "0 1 +7 5. .5 0.1 1.5 007 999 1024 0.000000000123 3.141592653589".split(" ");
    const written = numbers.flatMap((number) => ["", ...SUFFIXES].map((unit) => number + unit));
    const given = [...written, " 1Gi ", 0.5, 1e-7];
    const stored = await canonical(context, given);
    const differing = given.map((one, i) => [one, stored[i]])
      .filter(([ours, theirs]) => parseQuantity(ours) !== parseQuantity(theirs));
    assertEquals(differing, []);
    assert(
      given.filter((one, i) => one !== stored[i]).length > given.length / 2,
      "most are rewritten",
    );
  },

  async "what the server refuses is refused"(context) {
    for (
      const bad of ["", "1GB", "1K", "1ki", "1mi", "1 Gi", "1,5", "0x10", "1e", "1e1.5", "--1"]
    ) {
      await assertRejects(() => canonical(context, [bad]), ApiError);
      assertThrows(() => parseQuantity(bad), UsageError);
    }
  },
});
