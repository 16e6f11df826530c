// The deletes that the API server turns down by itself, and those that hurt the cluster itself.
import { SelfSubjectAccessReview } from "../../kinds/mod.ts";
import { groupOf } from "../../wire/resource.ts";
import { type Entry, isOf } from "../entry.ts";
import type { Survey } from "../survey.ts";
import type { Findings } from "./findings.ts";
import type { Outcome } from "./outcome.ts";

/** The objects that no one may delete, by the full name of their kind. */
const PROTECTED = new Map([
  ["namespaces", ["default", "kube-system", "kube-public"]],
  ["priorityclasses.scheduling.k8s.io", ["system-cluster-critical", "system-node-critical"]],
]);

/** Whether this user may delete the object, or with no `name`, all of its kind around it. */
function mayDelete(survey: Survey, entry: Entry, name?: string): Promise<boolean> {
  const { apiVersion, plural: resource } = entry.resource;
  // The server takes a Namespace to be in itself.
  const namespace = isOf(entry, "namespaces") ? entry.name : entry.namespace;
  const resourceAttributes = {
    verb: "delete",
    group: groupOf(apiVersion),
    resource,
    namespace,
    name,
  };
  return survey.once(`may ${JSON.stringify(resourceAttributes)}`, async () => {
    const { status } = await survey.kube.api(SelfSubjectAccessReview)
      .create({ metadata: {}, spec: { resourceAttributes } }, { signal: survey.signal });
    return !!status?.allowed;
  });
}

async function warnOfPermissions(findings: Findings, targets: Entry[]): Promise<void> {
  const { survey } = findings;
  const { resources } = await survey.catalog();
  // A server with no such kind has no authorizer to ask.
  if (!resources.some(({ kind }) => kind === SelfSubjectAccessReview.kind)) return;
  try {
    for (const entry of targets) {
      if (await mayDelete(survey, entry) || await mayDelete(survey, entry, entry.name)) continue;
      findings.warn("refused", entry, "would be refused: this user may not delete it");
    }
  } catch {
    // A proxy or a wrapper that lets only GETs through may answer this POST with anything. That is
    // no gap: it hides nothing that would go, and a delete that is not allowed does no harm.
    survey.signal?.throwIfAborted();
  }
}

/** Whether the cluster itself runs on this object. */
function isMachinery(entry: Entry): boolean {
  if (isOf(entry, "namespaces")) return entry.name === "kube-node-lease";
  if (isOf(entry, "services") && entry.namespace === "default") return entry.name === "kubernetes";
  const { labels = {} } = entry;
  return "kubernetes.io/bootstrapping" in labels ||
    "kube-aggregator.kubernetes.io/automanaged" in labels;
}

/** Warns of each delete that the server would refuse, and of targets that the cluster runs on. */
export async function warnOfRefusals(findings: Findings, outcome: Outcome): Promise<void> {
  for (const [kind, names] of PROTECTED) {
    for (const entry of outcome.of(kind).filter(({ name }) => names.includes(name))) {
      findings.warn("refused", entry, "would be refused: the server lets no one delete it");
    }
  }
  const targets = [...outcome.doomed.values()].filter(({ by }) => by === "user")
    .map(({ entry }) => entry);
  for (const entry of targets) {
    if (!entry.resource.verbs.includes("delete")) {
      findings.warn("refused", entry, "would be refused: the server cannot delete its kind");
    } else if (isMachinery(entry)) {
      findings.warn(
        "breaks",
        entry,
        "is among the cluster's own objects, which it may need to run",
      );
    } else if (entry.namespace === "kube-system") {
      findings.warn(
        "breaks",
        entry,
        "is in kube-system: check that the cluster does not run on it",
      );
    }
  }
  await warnOfPermissions(findings, targets);
}
