// The cluster and the file that the samples of `plan` were taken on.
import { join } from "node:path";
import * as kinds from "../../../src/kinds/mod.ts";
import { crdOf, installCrd, podOf } from "../../support/context.ts";
import {
  claimOf,
  createVolume,
  deploymentOf,
  draft,
  jobOf,
  ownedBy,
} from "../../support/deletion.ts";

const { ConfigMap, Namespace, PersistentVolumeClaim: Claim, StatefulSet } = kinds;

async function setUpShop(kube, dir) {
  await kube.api(Namespace).create(draft("shop"));
  // No StatefulSet controller runs, so this makes what it would.
  const set = await kube.api(StatefulSet, "shop").create(deploymentOf("db", 1));
  const ownerReferences = [ownedBy(set)];
  await kube.api(kinds.Pod, "shop").create(podOf("db-0", {}, { ownerReferences }));
  const data = claimOf("data-db-0");
  data.metadata.ownerReferences = ownerReferences;
  await createVolume(kube, await kube.api(Claim, "shop").create(data), "Delete", "disk-1");

  for (const name of ["settings", "old-settings"]) {
    await kube.api(ConfigMap, "shop").create(draft(name));
  }
  await kube.api(kinds.Job, "shop").create(jobOf("migrate", 0));
  const manifests = [[ConfigMap, "settings"], [kinds.Secret, "login"], [kinds.Job, "migrate"]]
    .map(([{ apiVersion, kind }, name]) =>
      JSON.stringify({ apiVersion, kind, metadata: { name } })
    );
  await Deno.writeTextFile(join(dir, "app.yaml"), manifests.join("\n---\n"));
}

async function setUpBackups(kube) {
  await kube.api(Namespace).create(draft("backups"));
  await kube.api(StatefulSet, "backups").create(deploymentOf("operator", 1));
  const spec = { clusterIP: "None", ports: [{ port: 443 }] };
  await kube.api(kinds.Service, "backups").create({ ...draft("hook"), spec });
  const crd = crdOf({ kind: "Backup", plural: "backups" });
  const backups = kube.api(await installCrd(kube, crd), "backups");
  await backups.create(draft("nightly", [], { finalizers: ["example.com/prune"] }));
  // The Service has no endpoint, and nothing that the webhook matches is written after this.
  await kube.api(kinds.ValidatingWebhookConfiguration).create({
    ...draft("backups"),
    webhooks: [{
      name: "check.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { service: { namespace: "backups", name: "hook" } },
      rules: [{
        apiGroups: [crd.spec.group],
        apiVersions: ["v1"],
        operations: ["CREATE"],
        resources: ["backups"],
      }],
    }],
  });
}

export async function setUp({ kube, dir }) {
  await setUpShop(kube, dir);
  await setUpBackups(kube);
}
