import type { Client } from "@kubefetch/client";
import { ConfigMap, Pod } from "@kubefetch/client/kinds";
import { namespace, type Subject } from "./subject.ts";

/** The jobs, on a client however it was made. */
export function jobsOf(kube: Client): Subject {
  const [maps, pods] = [kube.api(ConfigMap, namespace), kube.api(Pod, namespace)];
  return {
    remove: (name, options) =>
      maps.delete(name, options ? { propagationPolicy: "Background" } : {}),
    list: async () => (await pods.list()).items,
    async iterate() {
      let count = 0;
      for await (const _ of pods.iterate()) count++;
      return count;
    },
    async watch(onEvent) {
      for await (const _ of pods.watch()) onEvent();
    },
  };
}
