import { CoreV1Api, KubeConfig, makeInformer, Watch } from "@kubernetes/client-node";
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
  async cache() {
    const path = `/api/v1/namespaces/${namespace}/pods`;
    const informer = makeInformer(config, path, () => core.listNamespacedPod({ namespace }));
    await informer.start();
    return () => informer.list().length;
  },
  watch: (onEvent) =>
    Object.assign(new Watch(config), { requestTimeoutMs: timeoutMs }).watch(
      `/api/v1/namespaces/${namespace}/pods`,
      {},
      onEvent,
      (error: unknown) => console.error("The watch ended:", error),
    ),
};
