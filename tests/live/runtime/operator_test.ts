import { assertMatch } from "@std/assert";
import { ConfigMap, Node } from "../../../src/kinds/mod.ts";
import { createRecorder } from "../../../src/runtime/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { kubectl, OPERATOR_CASES } from "./operator_cases.ts";
import { WEBHOOK_CASES } from "./webhook_cases.ts";

// With it, a reference from `controllerRef` needs a right of its own, as it does on OpenShift.
const flags = { "enable-admission-plugins": "OwnerReferencesPermissionEnforcement" };

clusterSuite("operators on a real server", { real: true, flags }, {
  async "kubectl describe shows a repeated Event once, for a cluster-scoped object too"(context) {
    const { api, kube, ns, plane } = context;
    const events = createRecorder(kube, { component: "tester" });
    for (const resource of [ConfigMap, Node]) {
      const object = await api(resource).create({ metadata: { name: "a" } });
      for (let n = 0; n < 3; n++) events.warning(object, "Odd", "It looks odd");
      await events.flush();
      const text = await kubectl(plane, "describe", resource.plural, "a", "-n", ns);
      assertMatch(text, /Warning +Odd +\S+ \(x3 over \S+\) +tester +It looks odd/);
    }
  },
  ...WEBHOOK_CASES,
  ...OPERATOR_CASES,
});
