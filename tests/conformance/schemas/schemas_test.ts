// The fake does not judge values or encode objects as a real server does, so it would prove nothing.
import { clusterSuite } from "../../support/cluster.ts";
import { BUILT_IN_CASES } from "./built_in_cases.ts";
import { CRD_CASES } from "./crd_cases.ts";
import { PROPERTY_CASES } from "./property_cases.ts";

if (Deno.env.get("KUBEFETCH_SERVER")) {
  clusterSuite("./schemas", { real: true }, { ...BUILT_IN_CASES, ...CRD_CASES, ...PROPERTY_CASES });
}
