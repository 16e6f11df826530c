import { equal, type Loose } from "../../values.ts";
import { qualifiedNameFault } from "../names.ts";
import { checkLabels, IP, LABEL, SUBDOMAIN } from "./common.ts";
import { checkContainer, checkResources, checkSecurity } from "./containers.ts";
import { type Checks, type Field, without } from "./field.ts";
import { checkScheduling } from "./scheduling.ts";
import { checkVolumes } from "./volumes.ts";

function checkHostPorts(spec: Field): void {
  const taken = new Set();
  for (const port of spec.at("containers").items().flatMap((it) => it.at("ports").items())) {
    const { hostIP = "", hostPort, containerPort, protocol } = port.value;
    if (!hostPort) continue;
    port.at("hostPort").unique(taken, `${hostIP}/${protocol}/${hostPort}`);
    if (spec.value.hostNetwork && hostPort !== containerPort) {
      port.at("hostPort").invalid("must match `containerPort` when `hostNetwork` is true");
    }
  }
}

function checkNetwork(spec: Field): void {
  spec.at("dnsPolicy").oneOf("ClusterFirstWithHostNet", "ClusterFirst", "Default", "None");
  const servers = spec.at("dnsConfig.nameservers");
  if (spec.value.dnsPolicy === "None") {
    const why = "must be provided when `dnsPolicy` is None";
    spec.at("dnsConfig").required(why).ifSet(() => servers.required(why));
  }
  if (servers.items().length > 3) servers.invalid("must not have more than 3 nameservers");
  for (const server of servers.items()) server.follows(IP);
  for (const alias of spec.at("hostAliases").items()) alias.at("ip").required().follows(IP);
  for (const key of ["hostname", "subdomain"]) spec.at(key).follows(LABEL);
  checkHostPorts(spec);
}

function checkSleeps(spec: Field): void {
  for (const container of spec.at("containers").items()) {
    for (const hook of ["postStart", "preStop"]) {
      const sleep = container.at(`lifecycle.${hook}.sleep`);
      sleep.holding(sleep.value?.seconds).between(0, spec.value.terminationGracePeriodSeconds);
    }
  }
}

/** `claims` names the volumes that a StatefulSet adds. */
function checkPodSpec(spec: Field, claims: string[] = []): void {
  const volumes = new Set([...checkVolumes(spec.at("volumes")), ...claims]);
  const names = new Set();
  for (const container of spec.at("containers").required().items()) {
    checkContainer(container, names, volumes);
    container.at("restartPolicy").forbidden("may not be set for non-init containers");
  }
  for (const container of spec.at("initContainers").items()) {
    checkContainer(container, names, volumes);
    container.at("restartPolicy").oneOf("Always");
    if (container.value.restartPolicy === "Always") continue;
    for (const key of ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"]) {
      container.at(key).forbidden(
        "may not be set for init containers without restartPolicy=Always",
      );
    }
  }
  checkSleeps(spec);
  spec.at("restartPolicy").oneOf("Always", "OnFailure", "Never");
  for (const key of ["serviceAccountName", "nodeName", "priorityClassName", "runtimeClassName"]) {
    spec.at(key).follows(SUBDOMAIN);
  }
  spec.at("activeDeadlineSeconds").between(1, 2 ** 31 - 1);
  spec.at("preemptionPolicy").oneOf("PreemptLowerPriority", "Never");
  spec.at("os.name").oneOf("linux", "windows");
  spec.at("securityContext.fsGroupChangePolicy").oneOf("Always", "OnRootMismatch");
  checkSecurity(spec.at("securityContext"));
  checkResources(spec.at("resources"));
  checkNetwork(spec);
  checkScheduling(spec);
}

export function checkTemplate(template: Field, claims?: string[]): void {
  // The server leaves `metadata` out of these paths.
  const metadata = template.holding(template.value.metadata);
  checkLabels(metadata.at("labels"));
  const annotations = metadata.at("annotations");
  for (const key of annotations.keys()) {
    annotations.holding(key.toLowerCase()).follows(qualifiedNameFault);
  }
  checkPodSpec(template.at("spec"), claims);
  template.at("spec.ephemeralContainers").forbidden(
    "ephemeral containers not allowed in pod template",
  );
}

function checkPodChange(pod: Field, { spec: was }: Loose): void {
  const spec = pod.at("spec");
  for (const key of ["containers", "initContainers"]) {
    if (spec.value[key]?.length === was[key]?.length) continue;
    return spec.at(key).holding(true).forbidden("pod updates may not add or remove containers");
  }
  const deadline = spec.at("activeDeadlineSeconds");
  if ((deadline.value ?? Infinity) > was.activeDeadlineSeconds) {
    deadline.invalid("may only be lowered");
  }
  const timeless = (it: Loose): Loose => without(it, "tolerationSeconds");
  const isKept = (old: Loose): boolean =>
    spec.value.tolerations.some((it: Loose) => equal(timeless(it), timeless(old)));
  if (!(was.tolerations ?? []).every(isKept)) {
    spec.at("tolerations").forbidden(
      "existing toleration can not be modified except its tolerationSeconds",
    );
  }
  for (const gate of spec.at("schedulingGates").items()) {
    if (was.schedulingGates?.some((it: Loose) => it.name === gate.value.name)) continue;
    gate.at("name").forbidden("a scheduling gate can only be removed");
  }
  const fixed = (it: Loose): Loose => ({
    ...without(it, "activeDeadlineSeconds", "tolerations", "schedulingGates"),
    containers: it.containers?.map((container: Loose) => without(container, "image")),
    initContainers: it.initContainers?.map((container: Loose) => without(container, "image")),
    // A pod that is held back can still be steered.
    ...was.schedulingGates &&
      { nodeSelector: undefined, affinity: without(it.affinity ?? {}, "nodeAffinity") },
  });
  if (equal(fixed(spec.value), fixed(was))) return;
  spec.forbidden(
    "pod updates may not change fields other than `spec.containers[*].image`, `spec.initContainers[*].image`, " +
      "`spec.activeDeadlineSeconds` and `spec.tolerations` (only additions)",
  );
}

export const POD_CHECKS: Record<string, Checks> = {
  pods: {
    object(pod) {
      checkPodSpec(pod.at("spec"));
      for (const container of pod.at("spec.containers").items()) {
        container.at("image").follows((it) =>
          it !== it.trim() && "must not have leading or trailing whitespace"
        );
      }
    },
    create(pod) {
      if (pod.value.spec.schedulingGates) {
        pod.at("spec.nodeName").forbidden(
          "cannot be set until all schedulingGates have been cleared",
        );
      }
    },
    change: checkPodChange,
    status(status, old) {
      for (const key of ["podIPs", "hostIPs"]) {
        for (const item of status.at(key).items()) item.holding(item.value.ip).follows(IP);
      }
      status.at("qosClass").unchanged(old.status.qosClass);
    },
  },
  podtemplates: { object: (it) => checkTemplate(it.at("template")) },
};
