// A second batch, in the form of ./mistakes.ts. It was written after the rules, to measure them.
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
  pod,
  podSpec,
  rbac,
  role,
  service,
  statefulSet,
  storage,
  string,
  template,
  volume,
  webhook,
  widget,
} from "./objects.ts";

const named = (name, given) => ({ ...given, metadata: { name } });
const data = { name: "data", emptyDir: {} };
const mount = (mountPath, more) => ({ name: "data", mountPath, ...more });
const utilization = { type: "Utilization", averageUtilization: 50 };

export const MORE_MISTAKES = {
  "a Service's name with a dot": named("web.v1", service()),
  "a StatefulSet's name with a dot": named("db.v1", statefulSet()),
  "a long name for a CronJob": named("a".repeat(53), cronJob()),
  "a long name for a Job": named("a".repeat(64), job()),
  "a volume's name with an underscore": app({}, { volumes: [{ ...data, name: "app_data" }] }),
  "two mounts at one path": app({ volumeMounts: [mount("/a"), mount("/a")] }, { volumes: [data] }),
  "a subPath that climbs": app({ volumeMounts: [mount("/a", { subPath: "../b" })] }, {
    volumes: [data],
  }),
  "a shared mount with no privilege": app({
    volumeMounts: [mount("/a", { mountPropagation: "Bidirectional" })],
  }, { volumes: [data] }),
  "a claim's volume that names none": app({}, {
    volumes: [{ name: "a", persistentVolumeClaim: {} }],
  }),
  "a key projected to an absolute path": app({}, {
    volumes: [{ name: "a", configMap: { name: "a", items: [{ key: "a", path: "/etc/a" }] } }],
  }),
  "a misspelt type of host path": app({}, {
    volumes: [{ name: "a", hostPath: { path: "/a", type: "Dir" } }],
  }),
  "a short-lived token": app({}, {
    volumes: [{
      name: "a",
      projected: { sources: [{ serviceAccountToken: { path: "a", expirationSeconds: 60 } }] },
    }],
  }),
  "a container's port with no number": app({ ports: [{ name: "http" }] }),
  "two ports of one name": app({
    ports: [80, 81].map((containerPort) => ({ name: "http", containerPort })),
  }),
  "another host port on the host's network": pod(
    { ports: [{ containerPort: 80, hostPort: 8080 }] },
    { hostNetwork: true },
  ),
  "a memory limit in thousandths": app({
    resources: { requests: { memory: "128Mi" }, limits: { memory: "256m" } },
  }),
  "half a GPU": app({ resources: { limits: { "example.com/gpu": "0.5" } } }),
  "storage asked of a container": app({ resources: { requests: { storage: "1Gi" } } }),
  "an assignment for a variable's name": app({ env: [{ name: "A=1" }] }),
  "an empty envFrom": app({ envFrom: [{ prefix: "A" }] }),
  "a ConfigMap's name in capitals": app({ envFrom: [{ configMapRef: { name: "Settings" } }] }),
  "an HTTP probe with no port": app({ livenessProbe: { httpGet: { path: "/" } } }),
  "a scheme in lower case": app({ livenessProbe: { httpGet: { port: 80, scheme: "https" } } }),
  "a header's name with a colon": app({
    livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: "Host:", value: "a" }] } },
  }),
  "a probe on an init container": app({}, {
    initContainers: [container({ name: "init", readinessProbe: { exec: { command: ["true"] } } })],
  }),
  "an empty hook": app({ lifecycle: { preStop: {} } }),
  "a sleep beyond the grace period": app({ lifecycle: { preStop: { sleep: { seconds: 60 } } } }),
  "a seccomp profile by its old name": app({}, {
    securityContext: { seccompProfile: { type: "runtime/default" } },
  }),
  "an account with its namespace": app({}, { serviceAccountName: "default/web" }),
  "a deadline in a Deployment": app({}, { activeDeadlineSeconds: 60 }),
  "a misspelt effect": app({}, { tolerations: [{ key: "a", effect: "NoScheduling" }] }),
  "Equals in a node affinity": app({}, {
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{
            matchExpressions: [{ key: "a", operator: "Equals", values: ["b"] }],
          }],
        },
      },
    },
  }),
  "a preference with no weight": app({}, {
    affinity: {
      podAntiAffinity: {
        preferredDuringSchedulingIgnoredDuringExecution: [{
          podAffinityTerm: { topologyKey: "zone" },
        }],
      },
    },
  }),
  "no DNS and no servers": app({}, { dnsPolicy: "None" }),
  "a priority class that does not exist": pod({}, { priorityClassName: "high" }),
  "a runtime class that does not exist": pod({}, { runtimeClassName: "sandbox" }),
  "a template with no labels": deployment({ template: { spec: podSpec() } }),
  "a strategy of another tool": deployment({ strategy: { type: "BlueGreen" } }),
  "a deadline below the time to be ready": deployment({ minReadySeconds: 600 }),
  "a DaemonSet that surges and drops": daemonSet({
    updateStrategy: { rollingUpdate: { maxSurge: 1 } },
  }),
  "a claim template with no size": statefulSet({
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec({ resources: {} }) }],
  }),
  "a StatefulSet's mount with no claim": statefulSet({
    template: template({ volumeMounts: [mount("/a")] }),
  }),
  "a failure policy with restarts": job({
    template: template({}, { restartPolicy: "OnFailure" }),
    podFailurePolicy: {
      rules: [{ action: "FailJob", onExitCodes: { operator: "In", values: [1] } }],
    },
  }),
  "Sunday as day 7": cronJob({ schedule: "0 0 * * 7" }),
  "a zone in a schedule": cronJob({ schedule: "CRON_TZ=UTC 0 0 * * *" }),
  "a misspelt concurrency policy": cronJob({ concurrencyPolicy: "Forbidden" }),
  "a Service's port with only a target": service({ ports: [{ targetPort: 80 }] }),
  "HTTP as a protocol": service({ ports: [{ port: 80, protocol: "HTTP" }] }),
  "a target port in quotes": service({ ports: [{ port: 80, targetPort: "8080" }] }),
  "a cluster IP of none in lower case": service({ clusterIP: "none" }),
  "a traffic policy on a ClusterIP": service({ externalTrafficPolicy: "Local" }),
  "a URL for an ExternalName": service({
    type: "ExternalName",
    externalName: "https://example.com",
  }),
  "a loopback endpoint": core("Endpoints", {
    subsets: [{ addresses: [{ ip: "127.0.0.1" }], ports: [{ port: 80 }] }],
  }),
  "an address for a host": ingress({}, { host: "192.0.2.1" }),
  "a path type in lower case": ingress({ pathType: "prefix" }),
  "an Ingress's backend left empty": ingress({ backend: {} }),
  "a policy type in lower case": networking("NetworkPolicy", { policyTypes: ["ingress"] }),
  "an exception outside its block": networking("NetworkPolicy", {
    egress: [{ to: [{ ipBlock: { cidr: "10.0.0.0/8", except: ["192.168.0.0/16"] } }] }],
  }),
  "a claim of size 0": claim({ resources: { requests: { storage: 0 } } }),
  "a volume with no capacity": volume({ capacity: undefined }),
  "a binding mode cut short": storage("StorageClass", {
    provisioner: "example.com/disk",
    volumeBindingMode: "WaitForConsumer",
  }),
  "a rule with no resources": role({ resources: undefined }, "ClusterRole"),
  "a group on a ServiceAccount": binding({
    subjects: [{ kind: "ServiceAccount", name: "a", apiGroup: "rbac.authorization.k8s.io" }],
  }),
  "a version in a roleRef": binding({
    roleRef: { apiGroup: "rbac.authorization.k8s.io/v1", kind: "Role", name: "a" },
  }),
  "a binding with no role": rbac("RoleBinding"),
  "a registry's login that is no JSON": core("Secret", {
    type: "kubernetes.io/dockerconfigjson",
    stringData: { ".dockerconfigjson": "user:pass" },
  }),
  "a token for no account": core("Secret", { type: "kubernetes.io/service-account-token" }),
  "a ConfigMap above a megabyte": core("ConfigMap", { data: { a: "x".repeat(2 ** 20 + 1) } }),
  "an autoscaler down to zero": autoscaler({ minReplicas: 0 }),
  "a metric under the wrong type": autoscaler({
    metrics: [{ type: "Pods", resource: { name: "cpu", target: utilization } }],
  }),
  "a budget above 100%": budget({ minAvailable: "150%" }),
  "a default limit above the maximum": core("LimitRange", {
    spec: { limits: [{ type: "Container", max: { cpu: 1 }, default: { cpu: 2 } }] },
  }),
  "a quota on an unknown resource": core("ResourceQuota", { spec: { hard: { deployments: 5 } } }),
  "a webhook over plain HTTP": webhook({ clientConfig: { url: "http://127.0.0.1:1/" } }),
  "a webhook that may take a minute": webhook({ timeoutSeconds: 60 }),
  "a schema with a reference": crd({ $ref: "#/definitions/spec" }),
  "a schema with unique items": crd({ type: "array", items: string, uniqueItems: true }),
  "a schema's type of int": crd({ type: "int" }),
  "a column of the type int": crd(string, {
    additionalPrinterColumns: [{ name: "A", type: "int", jsonPath: ".spec" }],
  }),
  "a custom duration that is none": widget({ duration: "soon" }),
  "both of two custom alternatives": widget({ source: { git: "a", image: "b" } }),
  "an embedded object with no kind": widget({ inner: { apiVersion: "v1" } }),

  "a template's labels changed away": [deployment(), {
    spec: { template: { metadata: { labels: { app: "db" } } } },
  }],
  "a switch to Recreate by a patch": [deployment(), { spec: { strategy: { type: "Recreate" } } }],
  "a StatefulSet's changed Service": [statefulSet({ serviceName: "a" }), {
    spec: { serviceName: "b" },
  }],
  "a sidecar added to a pod": [pod(), {
    spec: { containers: [container(), container({ name: "side" })] },
  }],
  "a pod's changed resources": [pod(), { spec: podSpec({ resources: { limits: { cpu: 1 } } }) }],
  "a pod's changed node selector": [pod(), { spec: { nodeSelector: labels } }],
  "an unbound claim that grows": [claim(), {
    spec: { resources: { requests: { storage: "2Gi" } } },
  }],
  "a claim's changed access": [claim(), { spec: { accessModes: ["ReadWriteMany"] } }],
  "a priority class's changed value": [{
    apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    value: 1,
  }, { value: 2 }],
  "a driver's changed need to attach": [storage("CSIDriver", { spec: {} }), {
    spec: { attachRequired: false },
  }],
  "more available replicas than ready": [deployment(), {
    status: { replicas: 1, availableReplicas: 1 },
  }, "status"],
  "a Job failed out of nowhere": [job(), {
    status: { conditions: [{ type: "Failed", status: "True" }] },
  }, "status"],
  "an address on a plain Service": [service(), {
    status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } },
  }, "status"],
};
