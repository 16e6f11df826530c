// When the built-in kinds that run no pods are ready.
import type { PersistentVolumeClaim, Service } from "../../kinds/mod.ts";
import { conditionOf, describe, failed, progressing, type Readiness, ready } from "./status.ts";

/** Why a CRD can never be served as it is, if so. */
export function crdFailure(crd: object): string | undefined {
  const clash = conditionOf(crd, "NamesAccepted", "False");
  return clash && describe(clash);
}

/** The server's words, if a CRD is not served until its webhook's certificate is filled in. */
export function awaitsCaBundle(crd: object): string | undefined {
  const condition = conditionOf(crd, "Established", "False");
  return condition?.reason === "InvalidCABundle" ? describe(condition) : undefined;
}

export function crdReadiness(crd: object): Readiness {
  const failure = crdFailure(crd);
  if (failure) return failed(failure);
  if (conditionOf(crd, "Established", "True")) return ready("it is established");
  return progressing(awaitsCaBundle(crd) ?? "it is not established yet");
}

export function claimReadiness({ status }: PersistentVolumeClaim): Readiness {
  const phase = status?.phase ?? "Pending";
  return phase === "Bound" ? ready("it is bound") : progressing(`it is ${phase}, not Bound`);
}

export function serviceReadiness({ spec }: Service): Readiness {
  const lacksAddress = spec?.type === "LoadBalancer" && !spec.clusterIP;
  return lacksAddress ? progressing("it has no cluster IP yet") : ready("it exists");
}

export function apiServiceReadiness(apiService: object): Readiness {
  const available = conditionOf(apiService, "Available");
  if (available?.status === "True") return ready("it is available");
  return progressing(available ? describe(available) : "it is not available yet");
}
