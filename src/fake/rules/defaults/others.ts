import { type Loose, put } from "../../values.ts";
import { alignFirst, type Defaults, fill } from "./fill.ts";

const selectAll = (holder: Loose): void =>
  fill(holder, { namespaceSelector: {}, objectSelector: {} });

function countDevices(request: Loose): void {
  if (request.allocationMode === "ExactCount") request.count ??= 1;
}

/** Whether traffic from outside the cluster can reach a Service with this spec. */
export function isExternal({ type, externalIPs }: Loose): boolean {
  return type === "NodePort" || type === "LoadBalancer" || (type === "ClusterIP" && !!externalIPs);
}

function defaultService({ spec, status }: Loose): void {
  if (spec.sessionAffinity === "None") delete spec.sessionAffinityConfig;
  if (spec.sessionAffinity === "ClientIP") {
    fill((spec.sessionAffinityConfig ??= {}).clientIP ??= {}, { timeoutSeconds: 10_800 });
  }
  for (const port of spec.ports ?? []) port.targetPort ||= port.port;
  if (isExternal(spec)) spec.externalTrafficPolicy ??= "Cluster";
  if (spec.type !== "ExternalName") spec.internalTrafficPolicy ??= "Cluster";
  if (spec.type !== "LoadBalancer") return;
  spec.allocateLoadBalancerNodePorts ??= true;
  for (const ingress of status.loadBalancer.ingress ?? []) if (ingress.ip) ingress.ipMode ??= "VIP";
}

export const OTHER_DEFAULTS: Defaults = {
  "core.v1.Service": defaultService,
  "core.v1.Namespace"({ metadata }) {
    if (!metadata.name) return;
    metadata.labels = { ...metadata.labels, "kubernetes.io/metadata.name": metadata.name };
  },
  "core.v1.Secret"(secret) {
    for (const [key, text] of Object.entries<string>(secret.stringData ?? {})) {
      const bytes = Array.from(new TextEncoder().encode(text), (it) => String.fromCharCode(it));
      put(secret.data ??= {}, key, btoa(bytes.join("")));
    }
    delete secret.stringData;
  },
  "core.v1.Node"({ spec, status }) {
    alignFirst(spec, "podCIDR", "podCIDRs");
    fill(status, { allocatable: status.capacity });
  },
  "core.v1.PersistentVolume"({ spec }) {
    fill(spec, { volumeMode: "Filesystem", persistentVolumeReclaimPolicy: "Retain" });
  },
  "resource.v1.ExactDeviceRequest": countDevices,
  "resource.v1.DeviceSubRequest": countDevices,
  "core.v1.LimitRangeItem"(item) {
    if (item.type !== "Container") return;
    if (item.max) item.default = { ...item.max, ...item.default };
    if (!item.min && !item.default) return;
    item.defaultRequest = { ...item.min, ...item.default, ...item.defaultRequest };
  },
  "networking.v1.NetworkPolicySpec"(spec) {
    spec.policyTypes ??= spec.egress ? ["Ingress", "Egress"] : ["Ingress"];
  },
  "rbac.v1.Subject"(subject) {
    if (["User", "Group"].includes(subject.kind)) subject.apiGroup ??= "rbac.authorization.k8s.io";
  },
  "storage.v1.CSIDriverSpec": (spec) => fill(spec, { volumeLifecycleModes: ["Persistent"] }),
  "admissionregistration.v1.MutatingWebhook": selectAll,
  "admissionregistration.v1.ValidatingWebhook": selectAll,
  "admissionregistration.v1.MatchResources": selectAll,
  "apiextensions.v1.CustomResourceDefinitionSpec"(spec) {
    const { kind } = spec.names;
    if (kind) fill(spec.names, { singular: kind.toLowerCase(), listKind: `${kind}List` });
    spec.conversion ??= { strategy: "None" };
  },
};
