// What a server accepts. A case is an object to create, or `[object, merge patch, subresource?]`.
import {
  app,
  autoscaler,
  binding,
  budget,
  claim,
  claimSpec,
  container,
  core,
  crd,
  cronJob,
  daemonSet,
  deployment,
  ingress,
  job,
  labels,
  networking,
  object,
  pod,
  podSpec,
  rbac,
  replicaSet,
  role,
  selector,
  service,
  statefulSet,
  storage,
  string,
  template,
  volume,
  webhook,
  widget,
} from "./objects.ts";

const cpu = (amount) => ({ resources: { limits: { cpu: amount } } });
const probe = { httpGet: { port: "http" }, initialDelaySeconds: 0, periodSeconds: 0 };
const busy = [{
  ports: [{ name: "http", containerPort: 80, protocol: "" }],
  env: [
    { name: "EMPTY", value: "" },
    { name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
    { name: "APP", valueFrom: { fieldRef: { fieldPath: "metadata.labels['app']" } } },
    { name: "CPU", valueFrom: { resourceFieldRef: { resource: "limits.cpu" } } },
    { name: "a key", valueFrom: { secretKeyRef: { name: "db", key: "a", optional: false } } },
  ],
  resources: { limits: { cpu: 0.5, memory: "1.5Gi" } },
  livenessProbe: probe,
  readinessProbe: { grpc: { port: 9000 } },
  lifecycle: { preStop: { httpGet: { port: 80 } }, postStart: { sleep: { seconds: 0 } } },
  volumeMounts: [{ name: "bare", mountPath: "/bare", readOnly: false }],
  securityContext: { privileged: false, runAsUser: 0 },
  tty: false,
}, {
  hostNetwork: true,
  hostPID: false,
  serviceAccount: "web",
  initContainers: [container({ name: "side", restartPolicy: "Always", startupProbe: probe })],
  volumes: [
    { name: "bare" },
    { name: "host", hostPath: { path: "/var/log" } },
    { name: "secret", secret: { secretName: "a" } },
    { name: "map", configMap: { name: "a", defaultMode: 0 } },
    {
      name: "own",
      downwardAPI: { items: [{ path: "a", fieldRef: { fieldPath: "metadata.labels" } }] },
    },
    { name: "token", projected: { sources: [{ serviceAccountToken: { path: "token" } }] } },
    { name: "memory", emptyDir: { medium: "Memory", sizeLimit: "1024Mi" } },
    { name: "scratch", ephemeral: { volumeClaimTemplate: { spec: claimSpec() } } },
  ],
}];
const IMAGES = [
  "a",
  "a:latest",
  "a:1",
  "example.com:5000/a",
  `a@sha256:${"0".repeat(64)}`,
  "$(IMAGE)",
];
const QUANTITIES = [
  "0.5",
  "1000m",
  "1.500",
  "+1",
  "0.0001",
  "1e3",
  "12e-1",
  "1500e0",
  "1024Mi",
  "1.5Gi",
  "0.5Ki",
  "1000Ki",
  "1536",
  "2000000",
  "0Gi",
  "007",
  "100n",
  "1.0001Ki",
  1e21,
  129e6,
  ".5M",
  "5.",
  "8Ei",
];
const nodePort = service({ type: "NodePort" });
const local = service({ type: "LoadBalancer", externalTrafficPolicy: "Local" });

export const VALID = {
  "a bare pod": pod(),
  "a busy pod": pod(...busy),
  "a busy template": app(...busy),
  "images": pod({}, { containers: IMAGES.map((image, i) => ({ name: `c${i}`, image })) }),
  "quantities": pod({}, {
    containers: QUANTITIES.map((it, i) => container({ name: `c${i}`, ...cpu(it) })),
  }),
  "equal amounts written differently": pod({
    resources: { requests: { cpu: 1, memory: "1Gi" }, limits: { cpu: "1000m", memory: "1024Mi" } },
  }),
  "requests of nothing": pod({ resources: { requests: { cpu: 0 } } }),
  "a pod's own limits": pod({ resources: { requests: { cpu: "100m" } } }, {
    resources: { limits: { cpu: 1, memory: "1Gi" } },
  }),
  "a critical pod": pod({}, { priorityClassName: "system-cluster-critical" }),
  "a gated pod": pod({}, { schedulingGates: [{ name: "example.com/wait" }] }),
  "a spread by label keys": pod({}, {
    topologySpreadConstraints: [{
      maxSkew: 1,
      topologyKey: "zone",
      whenUnsatisfiable: "DoNotSchedule",
      labelSelector: {},
      matchLabelKeys: ["app"],
    }],
  }),
  "a PodTemplate": core("PodTemplate", { template: template() }),
  "a ReplicationController": core("ReplicationController", { spec: { template: template() } }),
  "a ReplicaSet": replicaSet({ replicas: 0, minReadySeconds: 0 }),
  "a Deployment that recreates": deployment({ strategy: { type: "Recreate" }, paused: false }),
  "half a rolling update": deployment({ strategy: { rollingUpdate: { maxSurge: 0 } } }),
  "a StatefulSet": statefulSet({
    template: template({ volumeMounts: [{ name: "data", mountPath: "/data" }] }),
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec() }],
  }),
  "a StatefulSet that names its strategy": statefulSet({
    updateStrategy: { type: "RollingUpdate" },
  }),
  "a DaemonSet": daemonSet(),
  "a DaemonSet that waits for deletes": daemonSet({ updateStrategy: { type: "OnDelete" } }),
  "a Job": job(),
  "an indexed Job": job({
    completionMode: "Indexed",
    completions: 3,
    backoffLimitPerIndex: 1,
    podFailurePolicy: {
      rules: [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget" }] }],
    },
  }),
  "a Job with a manual selector": job({ manualSelector: true, selector }),
  "a CronJob": cronJob({ schedule: "*/5 1-3,7 ? jan MON-fri", timeZone: "Europe/Paris" }),
  "a CronJob by interval": cronJob({ schedule: "@every 1h30m" }),
  "a Service": service(),
  "a headless Service": service({ clusterIP: "None", ports: [] }),
  "a headless Service with no selector": service({ clusterIP: "None", selector: undefined }),
  "a sticky NodePort": service({ type: "NodePort", sessionAffinity: "ClientIP" }),
  "one node port for two protocols": service({
    type: "NodePort",
    ports: [{ name: "tcp", port: 53 }, { name: "udp", port: 53, protocol: "UDP" }],
  }),
  "a local load balancer": local,
  "a load balancer with no node ports": service({
    type: "LoadBalancer",
    allocateLoadBalancerNodePorts: false,
  }),
  "an ExternalName": service({ type: "ExternalName", externalName: "example.com." }),
  "Endpoints": core("Endpoints", {
    subsets: [{ addresses: [{ ip: "10.1.0.1" }], ports: [{ port: 80 }] }],
  }),
  "an empty EndpointSlice": {
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    addressType: "IPv4",
  },
  "an Ingress": ingress({}, { host: "*.example.com" }, { tls: [{ hosts: ["*.example.com"] }] }),
  "a NetworkPolicy": networking("NetworkPolicy", { egress: [{ ports: [{ port: 53 }] }] }),
  "a claim": claim({ dataSource: { kind: "PersistentVolumeClaim", name: "other" } }),
  "a volume": volume(),
  "a StorageClass": storage("StorageClass", { provisioner: "example.com/disk" }),
  "a CSIDriver": storage("CSIDriver", { spec: {} }),
  "a Role": role(),
  "a ClusterRole with no rules": rbac("ClusterRole"),
  "a binding": binding({
    subjects: [{ kind: "Group", name: "a" }, { kind: "ServiceAccount", name: "a" }],
  }),
  "a Secret": core("Secret", { stringData: { a: "é" }, immutable: false }),
  "a LimitRange": core("LimitRange", {
    spec: { limits: [{ type: "Container", max: { cpu: 2 }, min: { memory: "1024Ki" } }] },
  }),
  "a ResourceQuota": core("ResourceQuota", { spec: { hard: { pods: 1000 } } }),
  "an autoscaler": autoscaler({ behavior: { scaleDown: { stabilizationWindowSeconds: 60 } } }),
  "an autoscaler of v1": autoscaler({}, "v1"),
  "a budget": budget({ maxUnavailable: 0 }),
  "a PriorityClass": {
    apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    value: 0,
    globalDefault: false,
  },
  "a validating webhook": webhook({
    rules: [{
      operations: ["CREATE"],
      apiGroups: ["none.example.com"],
      apiVersions: ["*"],
      resources: ["*"],
    }],
  }),
  "a mutating webhook": webhook({}, "MutatingWebhookConfiguration"),
  "a CRD": crd({
    type: "array",
    items: object({ a: { ...string, nullable: false, description: "" } }),
  }, { deprecated: false }),
  "a custom object": widget({
    "date-time": "2026-01-02T03:04:05.5+01:00",
    date: "2026-02-28",
    uuid: "123e4567-e89b-12d3-a456-426614174000",
    ipv4: "10.0.0.1",
    ipv6: "2001:db8::1",
    cidr: "10.0.0.0/8",
    byte: "YQ==",
    duration: "1h30m",
    email: "a@example.com",
    uri: "https://example.com/a",
    hostname: "example.com",
    mac: "00:11:22:33:44:55",
    step: 10,
    tags: ["a", "b"],
    ports: [{ name: "a" }, { name: "b" }],
    source: { git: "a" },
    inner: pod(),
  }),

  "the same amount written differently": [app(cpu("500m")), {
    spec: { template: template(cpu(0.5)) },
  }],
  "a zero value": [app(), { spec: { template: { spec: { hostNetwork: false } } } }],
  "a default removed": [statefulSet(), {
    spec: { revisionHistoryLimit: null, updateStrategy: null },
  }],
  "a DaemonSet's new image": [daemonSet(), {
    spec: { template: template({ image: "nginx:1.28" }) },
  }],
  "a StatefulSet scaled": [statefulSet(), { spec: { replicas: 3, minReadySeconds: 5 } }],
  "a pod's new image": [pod(), {
    spec: podSpec({ image: "nginx:1.28" }, { activeDeadlineSeconds: 5 }),
  }],
  "a pod's gate lifted": [pod({}, { schedulingGates: [{ name: "a" }] }), {
    spec: { schedulingGates: null, nodeSelector: labels },
  }],
  "a suspended Job steered": [job({ suspend: true }), {
    spec: { parallelism: 2, template: { spec: { nodeSelector: labels } } },
  }],
  "a Service's address and port left out": [nodePort, {
    spec: { clusterIP: null, clusterIPs: null, ports: [{ port: 80 }] },
  }],
  "a NodePort made a ClusterIP": [nodePort, { spec: { type: "ClusterIP" } }],
  "a ClusterIP made a load balancer": [service(), { spec: { type: "LoadBalancer" } }],
  "a load balancer made an ExternalName": [local, {
    spec: { type: "ExternalName", externalName: "example.com" },
  }],
  "a load balancer's address": [local, {
    status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } },
  }, "status"],
  "a claim given its volume and class": [claim(), {
    spec: { volumeName: "a", storageClassName: "b" },
  }],
  "a claim's source left out once": [
    claim({ dataSource: { kind: "PersistentVolumeClaim", name: "a" } }),
    { metadata: { labels }, spec: { dataSourceRef: null } },
  ],
  "a claim template's kind misspelt": [
    statefulSet({ volumeClaimTemplates: [{ spec: claimSpec(), metadata: { name: "a" } }] }),
    {
      spec: {
        volumeClaimTemplates: [{ kind: "Claim", spec: claimSpec(), metadata: { name: "a" } }],
      },
    },
  ],
  "a running pod": [pod(), {
    status: {
      phase: "Running",
      podIP: "10.1.0.1",
      conditions: [{ type: "Ready", status: "True" }],
    },
  }, "status"],
  "a ready Deployment": [deployment(), {
    status: { replicas: 1, readyReplicas: 1, unavailableReplicas: 0 },
  }, "status"],
};
