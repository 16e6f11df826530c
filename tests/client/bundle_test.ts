import { assert, assertEquals } from "@std/assert";
import { bundle, ONE_DELETE } from "../../scripts/bundle.ts";
import * as kinds from "../../src/kinds/mod.ts";

Deno.test(
  "unused kinds cost a bundle nothing",
  { sanitizeOps: false, sanitizeResources: false },
  async () => {
    const code = await bundle(ONE_DELETE, { minify: true });
    assert(Object.keys(kinds).length > 60);
    const bundled = Object.values(kinds).filter(({ plural }) =>
      code.includes(`plural:"${plural}"`)
    );
    assertEquals(bundled, [kinds.ConfigMap]);
  },
);
