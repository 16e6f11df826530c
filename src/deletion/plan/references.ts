// Which built-in kinds need which others, and in which fields they name them.
import { isRecord } from "../../base/json.ts";
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  type Container,
  CronJob,
  CSIDriver,
  DaemonSet,
  Deployment,
  Ingress,
  IngressClass,
  Job,
  PersistentVolume,
  PersistentVolumeClaim as Claim,
  Pod,
  type PodSpec,
  type PodTemplateSpec,
  PriorityClass,
  ResourceClaim,
  ResourceClaimTemplate,
  Role,
  RoleBinding,
  RuntimeClass,
  Secret,
  type SecretReference,
  Service,
  ServiceAccount,
  StatefulSet,
  StorageClass,
  type Volume,
} from "../../kinds/mod.ts";
import type { Resource } from "../../wire/resource.ts";
import type { KubeObject } from "../../wire/types.ts";
import { fullName } from "../entry.ts";
import { hasEnded } from "../pods.ts";

/** An object that another needs. Unless it says otherwise, it is in that other's namespace. */
type Need = [kind: Resource, name: string | undefined, namespace?: string];

/** A kind whose objects stop working without others. */
export interface Referrer {
  kind: Resource;
  /** The full names of the kinds that `needs` can give. */
  of: string[];
  needs(object: KubeObject): Need[];
}

function referrer<T extends KubeObject>(
  kind: Resource<T>,
  of: Resource[],
  needs: (object: T) => Need[],
): Referrer {
  return { kind, of: of.map(fullName), needs };
}

/** A reference that may be marked as optional. */
function unlessOptional(kind: Resource, ref?: { name?: string; optional?: boolean }): Need[] {
  return ref && !ref.optional ? [[kind, ref.name]] : [];
}

function containerNeeds({ env, envFrom }: Container): Need[] {
  return [
    ...(env ?? []).flatMap(({ valueFrom }) => [
      ...unlessOptional(ConfigMap, valueFrom?.configMapKeyRef),
      ...unlessOptional(Secret, valueFrom?.secretKeyRef),
    ]),
    ...(envFrom ?? []).flatMap(({ configMapRef, secretRef }) => [
      ...unlessOptional(ConfigMap, configMapRef),
      ...unlessOptional(Secret, secretRef),
    ]),
  ];
}

/** The Secrets that a driver logs in with. Each has its own field, such as `nodeStageSecretRef`. */
function driverSecrets(source: object | undefined): Need[] {
  return Object.values(source ?? {}).filter(isRecord).flatMap((driver) => {
    const refs = Object.entries(driver).filter(([field]) => /secretRef$/i.test(field))
      .map(([, ref]) => ref as SecretReference | null);
    return refs.map((ref): Need => [Secret, ref?.name, ref?.namespace]);
  });
}

function volumeNeeds(volume: Volume): Need[] {
  const { configMap, secret, projected, persistentVolumeClaim, ephemeral } = volume;
  return [
    ...unlessOptional(ConfigMap, configMap),
    ...unlessOptional(Secret, secret && { name: secret.secretName, optional: secret.optional }),
    ...(projected?.sources ?? []).flatMap(({ configMap, secret }) => [
      ...unlessOptional(ConfigMap, configMap),
      ...unlessOptional(Secret, secret),
    ]),
    ...driverSecrets(volume),
    [Claim, persistentVolumeClaim?.claimName],
    [StorageClass, ephemeral?.volumeClaimTemplate?.spec?.storageClassName],
  ];
}

function podNeeds(spec: PodSpec | undefined): Need[] {
  if (!spec) return [];
  return [
    ...[...spec.initContainers ?? [], ...spec.containers ?? []].flatMap(containerNeeds),
    ...(spec.volumes ?? []).flatMap(volumeNeeds),
    ...(spec.imagePullSecrets ?? []).map(({ name }): Need => [Secret, name]),
    ...(spec.resourceClaims ?? []).flatMap((claim): Need[] => [
      [ResourceClaim, claim.resourceClaimName],
      [ResourceClaimTemplate, claim.resourceClaimTemplateName],
    ]),
    [ServiceAccount, spec.serviceAccountName || "default"],
    [PriorityClass, spec.priorityClassName],
    [RuntimeClass, spec.runtimeClassName],
  ];
}

function ingressNeeds({ spec }: Ingress): Need[] {
  const paths = spec?.rules?.flatMap(({ http }) => http?.paths ?? []) ?? [];
  return [
    ...[spec?.defaultBackend, ...paths.map(({ backend }) => backend)]
      .map((backend): Need => [Service, backend?.service?.name]),
    ...(spec?.tls ?? []).map(({ secretName }): Need => [Secret, secretName]),
    [IngressClass, spec?.ingressClassName],
  ];
}

function roleNeeds({ roleRef }: { roleRef?: { kind: string; name: string } }): Need[] {
  return [[roleRef?.kind === "Role" ? Role : ClusterRole, roleRef?.name]];
}

/** Every referrer, with workloads before their pods so that a warning names the workload. */
export function referrers(): Referrer[] {
  const ofPods = [
    ConfigMap,
    Secret,
    Claim,
    ServiceAccount,
    StorageClass,
    PriorityClass,
    RuntimeClass,
    ResourceClaim,
    ResourceClaimTemplate,
  ];
  const templated = ({ spec }: { spec?: { template?: PodTemplateSpec } }): Need[] =>
    podNeeds(spec?.template?.spec);
  return [
    referrer(Deployment, ofPods, templated),
    referrer(DaemonSet, ofPods, templated),
    referrer(StatefulSet, [...ofPods, Service], (set) => [
      ...templated(set),
      [Service, set.spec?.serviceName],
      ...(set.spec?.volumeClaimTemplates ?? [])
        .map(({ spec }): Need => [StorageClass, spec?.storageClassName]),
    ]),
    referrer(CronJob, ofPods, ({ spec }) => templated(spec?.jobTemplate ?? {})),
    referrer(Job, ofPods, (job) => {
      const ended = job.status?.conditions
        ?.some(({ type, status }) => status === "True" && ["Complete", "Failed"].includes(type));
      return ended ? [] : templated(job);
    }),
    referrer(Pod, ofPods, (pod) => hasEnded(pod) ? [] : podNeeds(pod.spec)),
    referrer(ServiceAccount, [Secret], ({ imagePullSecrets }) => {
      return (imagePullSecrets ?? []).map(({ name }) => [Secret, name]);
    }),
    referrer(Ingress, [Service, Secret, IngressClass], ingressNeeds),
    referrer(Claim, [StorageClass], ({ spec }) => [[StorageClass, spec?.storageClassName]]),
    referrer(PersistentVolume, [CSIDriver, Secret], ({ spec }) => {
      return [[CSIDriver, spec?.csi?.driver], ...driverSecrets(spec)];
    }),
    referrer(RoleBinding, [Role, ClusterRole], roleNeeds),
    referrer(ClusterRoleBinding, [ClusterRole], roleNeeds),
  ];
}
