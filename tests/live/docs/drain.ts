import { Node, Pod } from "../../../src/kinds/mod.ts";
import { podOf } from "../../support/context.ts";

export async function setUp({ kube }) {
  await kube.api(Node).create({ metadata: { name: "node-1" } });
  await kube.api(Pod).create(podOf("web-0"));
  // There is no kubelet to stop a pod, but a finished one goes at once.
  await kube.api(Pod).create(podOf("report", { nodeName: "node-1" }));
  await kube.api(Pod).patch("report", { status: { phase: "Succeeded" } }, {
    subresource: "status",
  });
}
