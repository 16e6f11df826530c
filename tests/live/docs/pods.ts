import { kubectlPath } from "../../../scripts/control_plane/programs.ts";
import { registerKubelet, startKubelet } from "../../pods/kubelet/mod.ts";

export async function setUp({ kube }) {
  const kubelet = await startKubelet({ kubectl: await kubectlPath() });
  await registerKubelet(kube, kubelet);
  return kubelet.stop;
}
