import { Deployment, Pod, StatefulSet } from "../../kinds/mod.ts";
import { type Entry, fullName } from "../entry.ts";
import { knownFinalizer } from "../finalizers.ts";
import { type Findings, someOf } from "./findings.ts";
import type { Outcome } from "./outcome.ts";

/** Kubernetes' own finalizers whose wait no other part of a plan looks into. */
const UNEXAMINED = ["kubernetes.io/vac-protection", "networking.k8s.io/service-cidr-finalizer"];

/** The doomed workloads that could be an operator. A pod counts only where nothing owns it. */
function possibleOperators({ of }: Outcome): Entry[] {
  return [Deployment, StatefulSet, Pod].flatMap((kind) => of(fullName(kind)))
    .filter((entry) => entry.resource.kind !== "Pod" || !entry.owners.length);
}

/** Warns of each finalizer that Kubernetes itself would not remove, or not at once. */
export function warnOfFinalizers(findings: Findings, outcome: Outcome): void {
  const operators = possibleOperators(outcome);
  const workloads = new Set(operators);
  const risk = operators.length
    ? `. It hangs if that controller is among what goes too: ${someOf(operators)}`
    : "";
  for (const { entry } of outcome.doomed.values()) {
    for (const name of entry.finalizers) {
      const about = knownFinalizer(name, entry.resource);
      const has = `has the finalizer ${name}`;
      if (about?.own) {
        if (!UNEXAMINED.includes(name)) continue;
        findings.warn("hangs", entry, `${has}: it stays until ${about.when}`);
        continue;
      }
      const meaning = about
        ? `${about.who} removes it once ${about.when}`
        : "it stays until a controller removes that, which may delete more first";
      findings.warn("finalizer", entry, `${has}: ${meaning}${workloads.has(entry) ? "" : risk}`);
    }
  }
}
