// The cluster that the sample of `kubefetch stuck` was taken on.
import * as kinds from "../../../src/kinds/mod.ts";
import { eventually, HOLD } from "../../support/context.ts";
import { draft } from "../../support/deletion.ts";

export async function setUp({ kube }) {
  const { Namespace } = kinds;
  await kube.api(Namespace).create(draft("billing"));
  const secrets = kube.api(kinds.Secret, "billing");
  const keys = { metadata: { name: "keys", finalizers: ["example.com/backup"] } };
  await secrets.apply(keys, { fieldManager: "vault-sync" });
  await kube.api(Namespace).delete("billing");
  await eventually(async () => (await secrets.get("keys")).metadata.deletionTimestamp);

  const labels = { policy: "strict" };
  const teams = ["team-a", "team-b"];
  for (const name of teams) {
    await kube.api(Namespace).create(draft(name, [], { labels }));
    await kube.api(kinds.ConfigMap, name).create(draft("settings", [], { finalizers: [HOLD] }));
  }
  await kube.api(kinds.ValidatingWebhookConfiguration).create({
    metadata: { name: "policy" },
    webhooks: [{
      name: "check.example.com",
      clientConfig: { service: { namespace: "policy", name: "webhook" } },
      namespaceSelector: { matchLabels: labels },
      rules: [{
        apiGroups: [""],
        apiVersions: ["v1"],
        resources: ["configmaps"],
        operations: ["UPDATE"],
      }],
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
    }],
  });
  for (const name of teams) {
    const maps = kube.api(kinds.ConfigMap, name);
    const probe = () => maps.patch("settings", { data: { a: "b" } }, { dryRun: true });
    await eventually(() => probe().then(() => false, () => true));
    await kube.api(Namespace).delete(name);
    await eventually(async () => (await maps.get("settings")).metadata.deletionTimestamp);
  }
}
