import type { Client, KubeObject } from "@kubefetch/client";
import { ConfigMap, Pod } from "@kubefetch/client/kinds";
import { namespace, type Subject } from "./subject.ts";

function withoutManagedFields<T extends KubeObject>(pod: T): T {
  pod.metadata.managedFields = undefined;
  return pod;
}

function nameOnly({ apiVersion, kind, metadata: { name } }: KubeObject): KubeObject {
  return { apiVersion, kind, metadata: { name } as KubeObject["metadata"] };
}

/** The jobs, on a client however it was made. */
export function jobsOf(kube: Client): Subject {
  const [maps, pods] = [kube.api(ConfigMap, namespace), kube.api(Pod, namespace)];
  return {
    remove: (name, options) =>
      maps.delete(name, options ? { propagationPolicy: "Background" } : {}),
    removeAndWait: (name) => maps.delete(name, { wait: true }),
    list: async () => (await pods.list()).items,
    async iterate() {
      let count = 0;
      for await (const _ of pods.iterate()) count++;
      return count;
    },
    async watch(onEvent, { lean, metadataOnly }) {
      const remember = lean ? nameOnly : undefined;
      const events = metadataOnly ? pods.watch({ metadataOnly }) : pods.watch({ remember });
      for await (const _ of events) onEvent();
    },
    async cache({ lean, metadataOnly }) {
      // Loaded only here, or it would count in the start-up.
      const { createInformer } = await import("@kubefetch/client/runtime");
      const informer = lean
        ? createInformer(pods, { metadataOnly, transform: withoutManagedFields })
        : createInformer(pods, { metadataOnly });
      await informer.synced;
      return () => informer.list().length;
    },
    async control(count, lean) {
      const { createController, runAsLeader } = await import("@kubefetch/client/runtime");
      const lease = { name: crypto.randomUUID(), identity: "bench", leaseDurationMs: 2000 };
      await runAsLeader(kube, { ...lease, namespace: "default" }, async (signal) => {
        const controller = createController(pods, {
          signal,
          transform: lean ? withoutManagedFields : undefined,
          reconcile: () => void (--count || controller.stop()),
        });
        await controller.stopped;
      });
    },
  };
}
