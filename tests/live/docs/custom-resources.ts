import { crdOf, installCrd } from "../../support/context.ts";

export async function setUp({ kube }) {
  const crd = crdOf({ kind: "Backup", plural: "backups", subresources: { status: {} } });
  crd.metadata.name = "backups.example.com";
  crd.spec.group = "example.com";
  await installCrd(kube, crd);
}
