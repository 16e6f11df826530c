import { CoreV1Api, KubeConfig, Watch } from "@kubernetes/client-node";
import { namespace, type Subject, timeoutMs } from "./subject.ts";

const config = new KubeConfig();
config.loadFromDefault();
const core = config.makeApiClient(CoreV1Api);

export const subject: Subject = {
  remove: (name, options) =>
    core.deleteNamespacedConfigMap({
      name,
      namespace,
      body: options ? { propagationPolicy: "Background" } : undefined,
    }),
  list: async () => (await core.listNamespacedPod({ namespace })).items,
  watch: (onEvent) =>
    Object.assign(new Watch(config), { requestTimeoutMs: timeoutMs }).watch(
      `/api/v1/namespaces/${namespace}/pods`,
      {},
      onEvent,
      (error: unknown) => console.error("The watch ended:", error),
    ),
};
