// The defaults that the server gives pods, workloads and a few other kinds.
import { type Loose, put } from "../values.ts";

function fill(object: Loose, defaults: Loose): void {
  for (const key in defaults) object[key] ??= defaults[key];
}

function defaultPodSpec(spec: Loose): void {
  for (const container of [...spec.containers ?? [], ...spec.initContainers ?? []]) {
    const pinned = /@|:(?!latest$)[^/:]+$/.test(container.image ?? "@");
    fill(container, {
      terminationMessagePath: "/dev/termination-log",
      terminationMessagePolicy: "File",
      imagePullPolicy: pinned ? "IfNotPresent" : "Always",
    });
  }
  fill(spec, {
    restartPolicy: "Always",
    terminationGracePeriodSeconds: 30,
    dnsPolicy: "ClusterFirst",
    securityContext: {},
    schedulerName: "default-scheduler",
  });
}

function defaultWorkload(spec: Loose, defaults: Loose): void {
  fill(spec, defaults);
  if (spec.template) defaultPodSpec(spec.template.spec);
}

function inheritLabels({ metadata, spec }: Loose): void {
  const labels = spec.template?.metadata.labels;
  if (labels) metadata.labels ??= { ...labels };
}

/** By a kind's full name. Each changes the freshly decoded object that it is given. */
export const DEFAULTS: Record<string, (object: Loose) => void> = {
  pods({ spec, status }) {
    for (const condition of status.conditions ?? []) fill(condition, { lastProbeTime: null });
    defaultPodSpec(spec);
    spec.enableServiceLinks ??= true;
  },
  podtemplates: ({ template }) => defaultPodSpec(template.spec),
  replicationcontrollers(object) {
    defaultWorkload(object.spec, { selector: object.spec.template?.metadata.labels });
    inheritLabels(object);
  },
  namespaces({ metadata, status }) {
    status.phase ??= "Active";
    if (!metadata.name) return;
    metadata.labels = { ...metadata.labels, "kubernetes.io/metadata.name": metadata.name };
  },
  secrets(secret) {
    secret.type ||= "Opaque";
    for (const [key, text] of Object.entries<string>(secret.stringData ?? {})) {
      const bytes = Array.from(new TextEncoder().encode(text), (it) => String.fromCharCode(it));
      put(secret.data ??= {}, key, btoa(bytes.join("")));
    }
    delete secret.stringData;
  },
  services({ spec }) {
    fill(spec, { type: "ClusterIP", sessionAffinity: "None" });
    for (const port of spec.ports ?? []) port.targetPort ||= port.port;
  },
  persistentvolumeclaims({ spec, status }) {
    spec.volumeMode ??= "Filesystem";
    status.phase ??= "Pending";
  },
  persistentvolumes({ spec, status }) {
    fill(spec, { volumeMode: "Filesystem", persistentVolumeReclaimPolicy: "Retain" });
    status.phase ??= "Pending";
  },
  "deployments.apps"({ spec }) {
    defaultWorkload(spec, { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 });
    if ((spec.strategy.type ??= "RollingUpdate") !== "RollingUpdate") return;
    fill(spec.strategy.rollingUpdate ??= {}, { maxUnavailable: "25%", maxSurge: "25%" });
  },
  "replicasets.apps": ({ spec }) => defaultWorkload(spec, { replicas: 1 }),
  "statefulsets.apps": ({ spec }) => defaultWorkload(spec, { replicas: 1 }),
  "daemonsets.apps": ({ spec }) => defaultWorkload(spec, {}),
  "jobs.batch"(job) {
    const { spec } = job;
    if (spec.parallelism === undefined) spec.completions ??= 1;
    defaultWorkload(spec, {
      parallelism: 1,
      backoffLimit: 6,
      manualSelector: false,
      completionMode: "NonIndexed",
      suspend: false,
      podReplacementPolicy: spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed",
    });
    inheritLabels(job);
  },
  "customresourcedefinitions.apiextensions.k8s.io"({ spec }) {
    const { kind } = spec.names;
    fill(spec.names, { singular: kind.toLowerCase(), listKind: `${kind}List` });
    spec.conversion ??= { strategy: "None" };
  },
};
