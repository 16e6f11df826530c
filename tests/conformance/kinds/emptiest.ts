// Objects that leave out all that they may. `nulls` are fields that 1.34 then sends as `null`.
// A `status` is written afterwards, through the subresource.

const labels = { app: "a" };
const containers = [{ name: "main", image: "pause" }];
const template = { metadata: { labels }, spec: { containers } };
const workload = { selector: { matchLabels: labels }, template };
const job = { template: { spec: { containers, restartPolicy: "Never" } } };
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const conditions = [{ type: "Ready", status: "True" }];
const scaleIO = { gateway: "a", system: "a", volumeName: "a" };
const source = { kind: "PersistentVolumeClaim", name: "a" };
const TRANSITION = "status.conditions.0.lastTransitionTime";

const withConditions = (kind, spec) => ({
  kind,
  object: { spec },
  status: { conditions },
  nulls: [TRANSITION],
});

export const emptiestIn = (namespace) => [
  withConditions("Deployment", workload),
  withConditions("DaemonSet", workload),
  withConditions("ReplicaSet", workload),
  withConditions("ReplicationController", { selector: labels, template }),
  withConditions("Service", { ports: [{ port: 80 }] }),
  withConditions("Namespace", {}),
  withConditions("Job", job),
  withConditions("StatefulSet", {
    ...workload,
    serviceName: "a",
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
  }),
  {
    kind: "Job",
    object: { spec: { ...job, podFailurePolicy: {} } },
    nulls: ["spec.podFailurePolicy.rules"],
  },
  { kind: "CronJob", object: { spec: { schedule: "@daily", jobTemplate: { spec: job } } } },
  {
    kind: "Pod",
    object: {
      spec: { containers, volumes: [{ name: "a", projected: {} }, { name: "b", scaleIO }] },
    },
    status: {
      conditions,
      containerStatuses: [{ name: "main", state: { running: {} }, lastState: { terminated: {} } }],
    },
    nulls: [
      "spec.volumes.0.projected.sources",
      "spec.volumes.1.scaleIO.secretRef",
      "status.conditions.0.lastProbeTime",
      "status.containerStatuses.0.state.running.startedAt",
    ],
  },
  {
    kind: "Node",
    object: {},
    status: { conditions, images: [{}] },
    nulls: ["status.images.0.names", "status.conditions.0.lastHeartbeatTime"],
  },
  {
    kind: "PersistentVolumeClaim",
    object: { spec: { ...claim, dataSource: source } },
    status: { conditions },
    nulls: ["spec.dataSource.apiGroup", TRANSITION],
  },
  {
    kind: "PersistentVolume",
    object: { spec: { accessModes: claim.accessModes, capacity: { storage: "1Gi" }, scaleIO } },
    nulls: ["spec.scaleIO.secretRef"],
  },
  { kind: "EndpointSlice", object: { addressType: "IPv4" }, nulls: ["endpoints", "ports"] },
  { kind: "ClusterRole", object: {}, nulls: ["rules"] },
  { kind: "Role", object: {}, nulls: ["rules"] },
  { kind: "LimitRange", object: {}, nulls: ["spec.limits"] },
  { kind: "CSINode", object: {}, nulls: ["spec.drivers"] },
  { kind: "ResourceClaim", object: {}, nulls: ["spec.devices.requests"] },
  {
    kind: "Event",
    object: { involvedObject: { namespace }, series: {} },
    nulls: ["eventTime", "firstTimestamp", "lastTimestamp", "series.lastObservedTime"],
  },
  {
    kind: "HorizontalPodAutoscaler",
    object: {
      spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" },
        maxReplicas: 1,
      },
    },
    status: { conditions },
    nulls: ["status.currentMetrics", TRANSITION],
  },
  ...[
    "ConfigMap",
    "Secret",
    "Endpoints",
    "ServiceAccount",
    "ResourceQuota",
    "Lease",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "PriorityClass",
    "CSIDriver",
    "DeviceClass",
  ].map((kind) => ({ kind, object: {} })),
];
