import type { Loose } from "../../values.ts";
import { hasLabels, requirementsOf } from "../label_selector.ts";
import { checkSelector } from "./common.ts";
import { type Checks, type Field, without } from "./field.ts";
import { checkTemplate } from "./pods.ts";
import { scheduleFault, timeZoneFault } from "./schedule.ts";
import { checkSelectsTemplate } from "./workloads.ts";

const COUNTS = [
  "parallelism",
  "completions",
  "activeDeadlineSeconds",
  "backoffLimit",
  "ttlSecondsAfterFinished",
  "backoffLimitPerIndex",
  "maxFailedIndexes",
];
const IMMUTABLE = [
  "completionMode",
  "podFailurePolicy",
  "backoffLimitPerIndex",
  "managedBy",
  "successPolicy",
];

function checkJobSpec(spec: Field): void {
  for (const key of COUNTS) spec.at(key).atLeast(0);
  spec.at("completionMode").oneOf("NonIndexed", "Indexed");
  spec.at("podReplacementPolicy").oneOf(
    "Failed",
    ...spec.value.podFailurePolicy ? [] : ["TerminatingOrFailed"],
  );
  if (spec.value.completionMode === "Indexed") {
    spec.at("completions").required("when completion mode is Indexed");
  } else {
    for (const key of ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"]) {
      spec.at(key).unchanged(undefined, "requires indexed completion mode");
    }
  }
  checkTemplate(spec.at("template"));
  const restart = spec.at("template.spec.restartPolicy");
  if (restart.value === "Always") restart.missing('valid values: "OnFailure", "Never"');
  else if (spec.value.podFailurePolicy) {
    restart.unchanged("Never", 'only "Never" is supported with a podFailurePolicy');
  }
  for (const rule of spec.at("podFailurePolicy.rules").items()) {
    rule.at("action").mustBe("Count", "FailIndex", "FailJob", "Ignore");
    if (rule.at("onExitCodes").isSet === rule.at("onPodConditions").isSet) {
      rule.invalid("must have exactly one of onExitCodes and onPodConditions");
    }
  }
}

function checkJobChange(job: Field, { spec: was, status }: Loose): void {
  const spec = job.at("spec");
  for (const key of IMMUTABLE) spec.at(key).unchanged(was[key]);
  const { completions, parallelism, completionMode } = spec.value;
  const isElastic = completionMode === "Indexed" && completions === parallelism;
  if (!isElastic) spec.at("completions").unchanged(was.completions);
  // A Job that has never started can still be steered.
  const fixed = (template: Loose): Loose =>
    !was.suspend || status.startTime ? template : {
      ...without(template.spec, "nodeSelector", "tolerations", "schedulingGates"),
      affinity: without(template.spec.affinity ?? {}, "nodeAffinity"),
    };
  spec.at("template").holding(fixed(spec.value.template)).unchanged(fixed(was.template));
}

function checkJobStatus(status: Field, { status: was }: Loose): void {
  const has = (type: string, { conditions = [] }: Loose = status.value): boolean =>
    conditions.some((it: Loose) => it.type === type && it.status === "True");
  const conditions = status.at("conditions").holding(undefined);
  for (const key of status.keys()) status.at(key).atLeast(0);
  for (const [end, sign] of [["Complete", "SuccessCriteriaMet"], ["Failed", "FailureTarget"]]) {
    if (has(end) && !has(sign)) {
      conditions.invalid(`cannot set ${end}=True without the ${sign}=True condition`);
    }
    if (has(end, was) && !has(end)) {
      conditions.invalid(`cannot disable the terminal ${end}=True condition`);
    }
  }
  if (has("Complete") && has("Failed")) conditions.invalid("cannot be both Complete and Failed");
  const completionTime = status.at("completionTime");
  if (has("Complete")) completionTime.required("completionTime is required for Complete jobs");
  else {completionTime.unchanged(
      undefined,
      "cannot be set when there is no Complete=True condition",
    );}
  if (has("Complete") || has("Failed")) {
    status.at("startTime").required("startTime is required for finished job");
    status.at("active").unchanged(undefined, "active>0 is invalid for finished job");
  }
  if (status.value.ready > (status.value.active ?? 0)) {
    status.at("ready").invalid("cannot set more ready pods than active");
  }
  if ((status.value.failed ?? 0) < was.failed) {
    status.at("failed").invalid("cannot decrease the failed counter");
  }
}

export const JOB_CHECKS: Record<string, Checks> = {
  "jobs.batch": {
    object(job) {
      const spec = job.at("spec");
      checkJobSpec(spec);
      checkSelector(spec.at("selector").required());
      checkSelectsTemplate(spec, spec.value.selector);
    },
    create(job) {
      const { metadata: { name, uid }, spec } = job.value;
      if (spec.manualSelector) return;
      const labels = {
        "controller-uid": uid,
        "job-name": name,
        "batch.kubernetes.io/controller-uid": uid,
        "batch.kubernetes.io/job-name": name,
      };
      if (hasLabels({ metadata: { labels } }, requirementsOf(spec.selector))) return;
      job.at("spec.selector").invalid("`selector` not auto-generated");
    },
    change: checkJobChange,
    status: checkJobStatus,
  },
  "cronjobs.batch": {
    object(cronJob) {
      const spec = cronJob.at("spec");
      spec.at("schedule").required().follows(scheduleFault);
      spec.at("timeZone").follows(timeZoneFault);
      spec.at("concurrencyPolicy").oneOf("Allow", "Forbid", "Replace");
      for (
        const key of [
          "startingDeadlineSeconds",
          "successfulJobsHistoryLimit",
          "failedJobsHistoryLimit",
        ]
      ) {
        spec.at(key).atLeast(0);
      }
      checkJobSpec(spec.at("jobTemplate.spec"));
      spec.at("jobTemplate.spec.selector").unchanged(
        undefined,
        "`selector` will be auto-generated",
      );
    },
    // Its Jobs add 11 characters, and their names must fit in a label.
    create: (it) =>
      it.at("metadata.name").follows((name) =>
        name.length > 52 && "must be no more than 52 characters"
      ),
  },
};
