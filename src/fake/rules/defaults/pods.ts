import { amountOf, sumOf } from "../../schema/quantity.ts";
import type { Loose } from "../../values.ts";
import { alignFirst, type Defaults, fill } from "./fill.ts";

/** An image's name with the tag `latest`, or with neither tag nor digest. */
const LATEST = /^([\w.-]+(:\d+)?\/)?[a-z\d][a-z\d._/-]*(:latest(@.+)?)?$/;

function defaultContainer(container: Loose): void {
  container.imagePullPolicy ??= LATEST.test(container.image ?? "") ? "Always" : "IfNotPresent";
}

/** The containers of a pod's spec that count for its resources. */
export function containersOf({ containers, initContainers }: Loose): Loose[] {
  return [...containers ?? [], ...initContainers ?? []];
}

/** What a pod's containers request at most at one time. Sidecars run beside all that follow. */
function peakRequest({ containers = [], initContainers = [] }: Loose, name: string): string {
  const requests = (all: Loose[]): string[] =>
    all.flatMap(({ resources }) => resources.requests?.[name] ?? []);
  const sidecars = (end?: number): Loose[] =>
    initContainers.slice(0, end).filter((it: Loose) => it.restartPolicy === "Always");
  const phases: Loose[][] = [
    [...containers, ...sidecars()],
    ...initContainers.map((it: Loose, index: number) => [it, ...sidecars(index)]),
  ];
  return phases.map((phase) => sumOf(requests(phase)))
    .reduce((most, it) => amountOf(it) > amountOf(most) ? it : most);
}

function defaultPodRequests(spec: Loose): void {
  const { resources } = spec;
  if (!resources?.limits) return;
  const requests = { ...resources.limits };
  for (const name of ["cpu", "memory"]) {
    const isRequested = containersOf(spec).some((it) => it.resources.requests?.[name]);
    if (isRequested) requests[name] = peakRequest(spec, name);
  }
  resources.requests = { ...requests, ...resources.requests };
}

export const POD_DEFAULTS: Defaults = {
  "core.v1.Container": defaultContainer,
  "core.v1.EphemeralContainer": defaultContainer,
  "core.v1.Volume"(volume) {
    if (Object.keys(volume).every((key) => key === "name")) volume.emptyDir = {};
  },
  "core.v1.PodSpec"(spec) {
    spec.securityContext ??= {};
    const account = spec.serviceAccountName ?? spec.serviceAccount;
    if (account) spec.serviceAccount = spec.serviceAccountName = account;
  },
  "core.v1.PodStatus"(status) {
    alignFirst(status, "podIP", "podIPs", "ip");
  },
  // A template gets none of these.
  "core.v1.Pod"({ spec }) {
    spec.enableServiceLinks ??= true;
    if (spec.terminationGracePeriodSeconds < 0) spec.terminationGracePeriodSeconds = 1;
    for (const { resources, ports = [] } of containersOf(spec)) {
      if (resources.limits) resources.requests = { ...resources.limits, ...resources.requests };
      if (spec.hostNetwork) ports.forEach((it: Loose) => fill(it, { hostPort: it.containerPort }));
    }
    defaultPodRequests(spec);
  },
};
