// Small valid objects, each of which takes the fields that a case wants to add or replace.
const make = (apiVersion, kind, rest) => ({ apiVersion, kind, metadata: {}, ...rest });
export const core = (kind, rest) => make("v1", kind, rest);
export const rbac = (kind, rest) => make("rbac.authorization.k8s.io/v1", kind, rest);
export const storage = (kind, rest) => make("storage.k8s.io/v1", kind, rest);
export const networking = (kind, spec) => make("networking.k8s.io/v1", kind, { spec });

export const labels = { app: "web" };
export const selector = { matchLabels: labels };
export const container = (more) => ({ name: "web", image: "nginx:1.27", ...more });
export const podSpec = (inContainer, more) => ({ containers: [container(inContainer)], ...more });
export const template = (...parts) => ({ metadata: { labels }, spec: podSpec(...parts) });
export const pod = (...parts) => core("Pod", template(...parts));

const workload = (kind) => (spec) =>
  make("apps/v1", kind, { spec: { selector, template: template(), ...spec } });
export const deployment = workload("Deployment");
export const replicaSet = workload("ReplicaSet");
export const statefulSet = workload("StatefulSet");
export const daemonSet = workload("DaemonSet");
/** A Deployment with these fields in its container and in its pod. */
export const app = (...parts) => deployment({ template: template(...parts) });

const jobSpec = (more) => ({ template: template({}, { restartPolicy: "Never" }), ...more });
export const job = (spec) => make("batch/v1", "Job", { spec: jobSpec(spec) });
export const cronJob = (spec, inJob) =>
  make("batch/v1", "CronJob", {
    spec: { schedule: "0 3 * * *", jobTemplate: { spec: jobSpec(inJob) }, ...spec },
  });

export const service = (spec) =>
  core("Service", { spec: { selector: labels, ports: [{ port: 80 }], ...spec } });
export const backend = { service: { name: "web", port: { number: 80 } } };
export const ingress = (path, rule, spec) =>
  networking("Ingress", {
    rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend, ...path }] }, ...rule }],
    ...spec,
  });

export const claimSpec = (more) => (
  { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...more }
);
export const claim = (spec) => core("PersistentVolumeClaim", { spec: claimSpec(spec) });
export const volume = (spec) =>
  core("PersistentVolume", {
    spec: {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      hostPath: { path: "/data" },
      ...spec,
    },
  });

export const role = (rule, kind = "Role") =>
  rbac(kind, { rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"], ...rule }] });
export const binding = (more, kind = "RoleBinding") =>
  rbac(kind, {
    roleRef: { kind: "ClusterRole", name: "view" },
    subjects: [{ kind: "User", name: "reader" }],
    ...more,
  });

export const autoscaler = (spec, version = "v2") =>
  make(`autoscaling/${version}`, "HorizontalPodAutoscaler", {
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
      maxReplicas: 5,
      ...spec,
    },
  });
export const budget = (spec) =>
  make("policy/v1", "PodDisruptionBudget", { spec: { selector, ...spec } });

/** It has no rules, so it is never called. */
export const webhook = (more, kind = "ValidatingWebhookConfiguration") =>
  make("admissionregistration.k8s.io/v1", kind, {
    webhooks: [{
      name: "check.example.com",
      clientConfig: { url: "https://127.0.0.1:1/" },
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
      ...more,
    }],
  });

export const object = (properties, more) => ({ type: "object", properties, ...more });
export const string = { type: "string" };
/** A CRD whose objects have a `spec` with this schema. */
export const crd = (spec, version, kind = "Gadget") =>
  make("apiextensions.k8s.io/v1", "CustomResourceDefinition", {
    metadata: { name: `${kind.toLowerCase()}s.example.com` },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [{
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: object({ spec }) },
        ...version,
      }],
    },
  });

const formats = ["date-time", "date", "uuid", "ipv4", "ipv6", "cidr", "byte", "duration", "email"];
/** The one CRD that the cases can make objects of. */
export const WIDGETS = crd(
  object({
    ...Object.fromEntries(
      [...formats, "uri", "hostname", "mac"].map((format) => [format, { ...string, format }]),
    ),
    size: { type: "integer", format: "int32", minimum: 1, default: 3 },
    step: { type: "integer", multipleOf: 5 },
    tags: { type: "array", items: string, "x-kubernetes-list-type": "set" },
    ports: {
      type: "array",
      items: object({ name: string, port: { type: "integer" } }, { required: ["name"] }),
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
    },
    notes: { type: "object", additionalProperties: string, maxProperties: 2, minProperties: 1 },
    source: object({ git: string, image: string }, {
      oneOf: [{ required: ["git"] }, { required: ["image"] }],
    }),
    inner: {
      type: "object",
      "x-kubernetes-embedded-resource": true,
      "x-kubernetes-preserve-unknown-fields": true,
    },
  }),
  {},
  "Widget",
);
export const widget = (spec) => make("example.com/v1", "Widget", { spec });
