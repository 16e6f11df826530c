import { createClient } from "../../mod.ts";
import { createFakeCluster } from "../../src/fake/mod.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { rawClient } from "../support/raw.ts";

export const MAPS = "/api/v1/namespaces/default/configmaps";

export const configMap = (name, metadata, more) => (
  { apiVersion: "v1", kind: "ConfigMap", metadata: { name, ...metadata }, ...more }
);

export const pod = (name, metadata) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, ...metadata },
  spec: { nodeName: "n", containers: [{ name: "c", image: "i" }] },
});

export const ownedBy = (name, kind = "ConfigMap") => (
  { ownerReferences: [{ apiVersion: "v1", kind, name, uid: name, blockOwnerDeletion: true }] }
);

/** A fake cluster, a client that never retries, its ConfigMaps, and a way past the client. */
export function start(options) {
  const fake = createFakeCluster(options);
  const kube = createClient({ server: fake.server, fetch: fake.fetch, retries: 0 });
  const open = (query = "", init) => fake.fetch(`${fake.server}${MAPS}?watch=true${query}`, init);
  return { fake, kube, maps: kube.api(ConfigMap), send: rawClient(fake), open };
}
