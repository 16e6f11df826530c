import type { Loose } from "../values.ts";
import {
  AGE,
  type Column,
  column,
  count,
  isTrue,
  listed,
  NAME,
  NONE,
  pairs,
  since,
  wide,
} from "./column.ts";

function endOf({ reason, signal, exitCode }: Loose): string {
  return reason || (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);
}

function initStatus({ spec, status }: Loose): string | undefined {
  const all: Loose[] = status.initContainerStatuses ?? [];
  const at = all.findIndex((it) => it.state?.terminated?.exitCode !== 0 && !isSidecarUp(spec, it));
  if (at < 0) return undefined;
  const { terminated, waiting } = all[at].state ?? {};
  if (terminated) return `Init:${endOf(terminated)}`;
  if (waiting?.reason && waiting.reason !== "PodInitializing") return `Init:${waiting.reason}`;
  return `Init:${at}/${spec.initContainers?.length ?? 0}`;
}

const sidecarsOf = ({ initContainers = [] }: Loose): Loose[] =>
  initContainers.filter((it: Loose) => it.restartPolicy === "Always");

const isSidecarUp = (spec: Loose, { name, started }: Loose): boolean =>
  !!started && sidecarsOf(spec).some((it) => it.name === name);

function podStatus(pod: Loose): string {
  const { metadata, status } = pod;
  const hasEnded = ["Succeeded", "Failed"].includes(status.phase);
  if (metadata.deletionTimestamp && !hasEnded) return "Terminating";
  const states: Loose[] = (status.containerStatuses ?? []).map((it: Loose) => it.state ?? {});
  const trouble = states
    .map(({ waiting, terminated }) => waiting?.reason || (terminated && endOf(terminated)))
    .find(Boolean);
  if (trouble === "Completed" && states.some((it) => it.running)) {
    return isTrue(pod, "Ready") ? "Running" : "NotReady";
  }
  const gated = status.conditions?.find((it: Loose) => it.reason === "SchedulingGated");
  return initStatus(pod) ?? trouble ?? gated?.reason ?? status.reason ?? status.phase;
}

/** The statuses of the containers that run for as long as the pod does. */
function lasting({ spec, status }: Loose): Loose[] {
  const sidecars = status.initContainerStatuses?.filter((it: Loose) => isSidecarUp(spec, it));
  return [...sidecars ?? [], ...status.containerStatuses ?? []];
}

function readyContainers(pod: Loose): string {
  const ready = lasting(pod).filter((it) => it.ready && it.state?.running);
  return `${ready.length}/${(pod.spec.containers?.length ?? 0) + sidecarsOf(pod.spec).length}`;
}

function restarts(pod: Loose, now: number): string {
  const total = lasting(pod).reduce((sum, it) => sum + (it.restartCount ?? 0), 0);
  const last = lasting(pod).map((it) => it.lastState?.terminated?.finishedAt).filter(Boolean)
    .sort().pop();
  return total && last ? `${total} (${since(last, now)} ago)` : String(total);
}

function readinessGates(pod: Loose): string {
  const gates: Loose[] = pod.spec.readinessGates ?? [];
  const open = gates.filter((it) => isTrue(pod, it.conditionType));
  return gates.length ? `${open.length}/${gates.length}` : NONE;
}

function jobStatus(job: Loose): string {
  const ending = ["Complete", "Failed"].find((type) => isTrue(job, type));
  if (ending) return ending;
  if (job.metadata.deletionTimestamp) return "Terminating";
  return ["Suspended", "FailureTarget", "SuccessCriteriaMet"].find((type) => isTrue(job, type)) ??
    "Running";
}

function completions({ spec, status: { succeeded = 0 } }: Loose): string {
  if (spec.completions !== undefined) return `${succeeded}/${spec.completions}`;
  return `${succeeded}/1${spec.parallelism > 1 ? ` of ${spec.parallelism}` : ""}`;
}

function duration({ status: { startTime, completionTime } }: Loose, now: number): string {
  return startTime ? since(startTime, completionTime ? Date.parse(completionTime) : now) : "";
}

/** The spec that holds the pod template. */
const specOf = ({ spec }: Loose): Loose => spec.jobTemplate?.spec ?? spec;

function selectorOf(object: Loose): string {
  const { matchLabels, matchExpressions = [] } = specOf(object).selector ?? {};
  const terms = matchExpressions.map(({ key, operator, values }: Loose) => {
    if (values) return `${key} ${operator.toLowerCase()} (${[...values].sort()})`;
    return operator === "Exists" ? key : `!${key}`;
  });
  return listed([...pairs(matchLabels), ...terms]);
}

const ofContainers = (key: string) => (object: Loose): string =>
  (specOf(object).template?.spec?.containers ?? []).map((it: Loose) => it[key]).join(",");

const TEMPLATE = [wide("Containers", ofContainers("name")), wide("Images", ofContainers("image"))];
const SELECTOR = wide("Selector", selectorOf);
const READY = column(
  "Ready",
  ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}`,
);

/** The columns of the kinds that run containers. */
export const WORKLOAD_COLUMNS: Record<string, Column[]> = {
  pods: [
    NAME,
    column("Ready", readyContainers),
    column("Status", podStatus),
    column("Restarts", restarts),
    AGE,
    wide("IP", ({ status }) => status.podIP ?? NONE),
    wide("Node", ({ spec }) => spec.nodeName ?? NONE),
    wide("Nominated Node", ({ status }) => status.nominatedNodeName ?? NONE),
    wide("Readiness Gates", readinessGates),
  ],
  "deployments.apps": [
    NAME,
    READY,
    count("Up-to-date", ({ status }) => status.updatedReplicas),
    count("Available", ({ status }) => status.availableReplicas),
    AGE,
    ...TEMPLATE,
    SELECTOR,
  ],
  "replicasets.apps": [
    NAME,
    count("Desired", ({ spec }) => spec.replicas),
    count("Current", ({ status }) => status.replicas),
    count("Ready", ({ status }) => status.readyReplicas),
    AGE,
    ...TEMPLATE,
    SELECTOR,
  ],
  "statefulsets.apps": [NAME, READY, AGE, ...TEMPLATE],
  "daemonsets.apps": [
    NAME,
    count("Desired", ({ status }) => status.desiredNumberScheduled),
    count("Current", ({ status }) => status.currentNumberScheduled),
    count("Ready", ({ status }) => status.numberReady),
    count("Up-to-date", ({ status }) => status.updatedNumberScheduled),
    count("Available", ({ status }) => status.numberAvailable),
    column("Node Selector", ({ spec }) => listed(pairs(spec.template.spec?.nodeSelector))),
    AGE,
    ...TEMPLATE,
    SELECTOR,
  ],
  "jobs.batch": [
    NAME,
    column("Status", jobStatus),
    column("Completions", completions),
    column("Duration", duration),
    AGE,
    ...TEMPLATE,
    SELECTOR,
  ],
  "cronjobs.batch": [
    NAME,
    column("Schedule", ({ spec }) => spec.schedule),
    column("Timezone", ({ spec }) => spec.timeZone ?? NONE),
    column("Suspend", ({ spec }) => spec.suspend ? "True" : "False"),
    count("Active", ({ status }) => status.active?.length),
    column("Last Schedule", ({ status: { lastScheduleTime: last } }, now) => {
      return last ? since(last, now) : NONE;
    }),
    AGE,
    ...TEMPLATE,
    SELECTOR,
  ],
};
