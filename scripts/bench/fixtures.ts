import type { Client } from "../../mod.ts";
import { inParallel } from "../../src/base/pool.ts";
import { ConfigMap, Namespace, Pod } from "../../src/kinds/mod.ts";

/** The whole numbers from `from`, up to but without `to`. */
export const range = (from: number, to: number): number[] =>
  Array.from({ length: to - from }, (_, index) => from + index);

/** Makes a namespace and gives its name. */
export async function newNamespace(kube: Client): Promise<string> {
  return (await kube.api(Namespace).create({ metadata: { generateName: "bench-" } })).metadata.name;
}

/** Creates the ConfigMaps `item-0` and up. */
export function createConfigMaps(
  kube: Client,
  namespace: string,
  count: number,
  finalizers?: string[],
): Promise<void> {
  return inParallel(range(0, count), 16, async (index) => {
    const metadata = { name: `item-${index}`, labels: { app: "bench" }, finalizers };
    await kube.api(ConfigMap, namespace).create({ metadata });
  });
}

/** Creates pods like a web service's, of about 2.5 kB each as the server lists them. */
export function createPods(
  kube: Client,
  namespace: string,
  from: number,
  to: number,
): Promise<void> {
  return inParallel(range(from, to), 16, async (index) => {
    await kube.api(Pod, namespace).create({
      metadata: { name: `web-${index}`, labels: { app: "web", shard: `${index & 15}` } },
      spec: {
        containers: [{
          name: "web",
          image: "registry.example.com/web:1.2.3",
          ports: [{ containerPort: 8080 }],
          env: [{ name: "MODE", value: "production" }, { name: "INDEX", value: `${index}` }],
          resources: { requests: { cpu: "100m", memory: "128Mi" } },
          readinessProbe: { httpGet: { path: "/ready", port: 8080 } },
        }],
      },
    });
  });
}
