// The cluster that the samples of `why` and `plan` were taken on, here and in the README.
import * as kinds from "../../../src/kinds/mod.ts";
import { crdOf, eventually, installCrd, podOf } from "../../support/context.ts";
import {
  claimOf,
  createVolume,
  deploymentOf,
  draft,
  mounting,
  ownedBy,
} from "../../support/deletion.ts";

export async function setUp({ kube }) {
  const { Namespace, PersistentVolumeClaim: Claim, Pod } = kinds;
  for (const name of ["shop", "staging"]) await kube.api(Namespace).create(draft(name));

  // No StatefulSet controller runs, so this makes what it would.
  const { metadata, spec } = deploymentOf("db", 1);
  const set = await kube.api(kinds.StatefulSet, "shop").create({ metadata, spec });
  const ownerReferences = [ownedBy(set)];
  await kube.api(Pod, "shop").create(podOf("db-0", {}, { ownerReferences }));
  const data = claimOf("data-db-0");
  data.metadata.ownerReferences = ownerReferences;
  await createVolume(kube, await kube.api(Claim, "shop").create(data), "Delete", "disk-1");

  await kube.api(Claim, "shop").create(claimOf("uploads"));
  await kube.api(Pod, "shop").create(podOf("web", { ...mounting("uploads"), nodeName: "node-3" }));
  await kube.api(Pod, "shop").delete("web", { gracePeriodSeconds: 600 });
  await kube.api(Claim, "shop").delete("uploads");

  const crd = crdOf({ kind: "Database", plural: "databases" });
  [crd.metadata.name, crd.spec.group] = ["databases.example.com", "example.com"];
  const databases = kube.api(await installCrd(kube, crd), "staging");
  const orders = { metadata: { name: "orders", finalizers: ["example.com/backup"] } };
  await databases.apply(orders, { fieldManager: "db-operator" });
  await kube.api(Namespace).delete("staging");
  await eventually(async () => (await databases.get("orders")).metadata.deletionTimestamp);
}
