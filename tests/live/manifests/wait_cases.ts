import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { previewService } from "../../../examples/preview.ts";
import { isNotFound, WaitTimeoutError } from "../../../mod.ts";
import { Deployment, Namespace, Pod } from "../../../src/kinds/mod.ts";
import { applyAll, ReadinessError } from "../../../src/manifests/mod.ts";
import {
  claimOf,
  deploymentOf,
  fieldManager,
  intercepting,
  manifest,
  namesIn,
} from "../../conformance/manifests/helpers.ts";
import { eventually, installCrd } from "../../support/context.ts";
import { withKubelet } from "./helpers.ts";

const running = (image) => ({ containers: [{ name: "main", image }] });
const jobOf = (image, ns) =>
  manifest("batch/v1", "Job", image, ns, {
    spec: { backoffLimit: 0, template: { spec: { ...running(image), restartPolicy: "Never" } } },
  });

/** A client that calls `action` once, when a wait has begun to watch. */
function whenWatching(context, action) {
  let acted;
  return intercepting(context, async (_request, _send, url) => {
    if (url.includes("watch=")) await (acted ??= action());
  });
}

export const WAIT_CASES = {
  async "wait returns when a rollout is done and a Job has completed, with their status"(
    { kube, ns },
  ) {
    for (const image of ["v1", "v2"]) {
      const objects = [
        deploymentOf("web", ns, running(image), { replicas: 2 }),
        jobOf("succeeding", ns),
      ];
      const [web, job] = await withKubelet(
        kube,
        ns,
        () => applyAll(kube, objects, { fieldManager, wait: true }),
      );
      const { observedGeneration, replicas, updatedReplicas, availableReplicas } = web.status;
      assertEquals([observedGeneration, replicas, updatedReplicas, availableReplicas], [
        web.metadata.generation,
        2,
        2,
        2,
      ]);
      assertEquals(job.status.succeeded, 1);
    }
  },

  async "a timeout names each object that is not ready, and what is wrong with its pods"(
    { kube, ns, api },
  ) {
    const objects = ["missing", "crashing", "huge", "fine"].map((image) =>
      deploymentOf(image, ns, running(image))
    );
    await withKubelet(kube, ns, async () => {
      await applyAll(kube, objects, { fieldManager });
      await applyAll(kube, objects.slice(3), { fieldManager, wait: true });
      await eventually(async () =>
        (await api(Pod).list()).items.filter(({ status }) =>
          status.conditions ?? status.containerStatuses
        ).length === 4
      );
    });
    const options = { fieldManager, wait: { timeoutMs: 500 } };
    const { message } = await assertRejects(
      () => applyAll(kube, objects, options),
      WaitTimeoutError,
    );
    for (
      const words of [
        `Deployment "${ns}/missing": 0 of 1`,
        "ImagePullBackOff: no such image",
        "CrashLoopBackOff; it last exited with code 3",
        "no node: Unschedulable: Insufficient cpu",
      ]
    ) {
      assertStringIncludes(message, words);
    }
    assert(!message.includes("fine"), message);
  },

  async "a failed Job, and a rollout past its deadline, end the wait for everything"({ kube, ns }) {
    const cases = [
      [jobOf("failing", ns), "BackoffLimitExceeded", "exited with code 7"],
      [
        deploymentOf("web", ns, running("missing"), { progressDeadlineSeconds: 1 }),
        "ProgressDeadlineExceeded",
        `Pod "${ns}/web-`,
      ],
    ];
    for (const [object, ...words] of cases) {
      const apply = () =>
        applyAll(kube, [claimOf("never", ns), object], { fieldManager, wait: true });
      const error = await withKubelet(kube, ns, () => assertRejects(apply, ReadinessError));
      for (const part of words) assertStringIncludes(error.message, part);
      assertEquals(error.last.kind, object.kind);
    }
  },

  async "a rollback is waited for, though the failed rollout's condition is still there"(
    { kube, ns },
  ) {
    function deploy(image, progressDeadlineSeconds = 600) {
      const web = deploymentOf("web", ns, running(image), { progressDeadlineSeconds });
      return applyAll(kube, [web], { fieldManager, wait: true });
    }
    await withKubelet(kube, ns, async () => {
      await deploy("v1");
      await assertRejects(() => deploy("missing", 1), ReadinessError);
      // The same again fails at once, and another bad version by its own deadline.
      await assertRejects(() => deploy("missing", 1), ReadinessError);
      await assertRejects(() => deploy("crashing", 1), ReadinessError);
      const [{ status }] = await deploy("v1");
      assertEquals([status.replicas, status.availableReplicas], [1, 1]);
    });
  },

  async "a Job that runs is waited for unless jobs is false"({ kube, ns }) {
    const objects = [jobOf("endless", ns)];
    await applyAll(kube, objects, { fieldManager, wait: { jobs: false } });
    const options = { fieldManager, wait: { timeoutMs: 100 } };
    await assertRejects(() => applyAll(kube, objects, options), WaitTimeoutError, "has not ended");
  },

  async "a custom object is ready only once its controller has seen the new spec"(context) {
    const { kube, ns, api } = context;
    const Widget = await installCrd(kube);
    const statusFor = (observedGeneration) => ({
      conditions: [{ type: "Ready", status: "True", observedGeneration }],
    });
    await api(Widget).create({ metadata: { name: "a" }, status: statusFor(1) });
    const client = whenWatching(context, () => api(Widget).patch("a", { status: statusFor(3) }));
    const objects = [manifest(Widget.apiVersion, "Widget", "a", ns, { spec: { size: 2 } })];
    const [stored] = await applyAll(client, objects, { fieldManager, wait: true });
    assertEquals(stored.status, statusFor(3));
  },

  async "an object that is deleted, or an abort, ends the wait"(context) {
    const objects = [deploymentOf("web", context.ns), claimOf("never", context.ns)];
    const options = { fieldManager, wait: true };
    const deleting = whenWatching(context, () => context.api(Deployment).delete("web"));
    assert(isNotFound(await assertRejects(() => applyAll(deleting, objects, options))));
    const controller = new AbortController();
    const aborting = whenWatching(context, () => controller.abort("enough"));
    const { signal } = controller;
    assertEquals(
      await assertRejects(() => applyAll(aborting, objects, { ...options, signal })),
      "enough",
    );
  },

  async "the preview example deploys, diffs, upgrades with a prune, and tears down"({ kube, ns }) {
    const namespace = `preview-${ns}`;
    async function call(method, settings, timeoutMs) {
      const request = new Request(`http://localhost/${ns}`, {
        method,
        body: JSON.stringify(settings),
      });
      const response = await previewService(kube, timeoutMs)(request);
      return response.ok ? await response.json() : `${response.status} ${await response.text()}`;
    }
    const deployments = () => namesIn(kube.api(Deployment, namespace));
    await withKubelet(kube, namespace, async () => {
      const created = await call("PUT", { image: "v1", worker: true });
      assertEquals(created.map((line) => line.split(" ")[0]), Array(5).fill("create"));
      assertEquals(await call("PUT", { image: "v1", worker: true }), []);
      assertStringIncludes(await call("PUT", { image: "missing" }, 300), "503 Waited 300 ms");
      assertEquals(await deployments(), ["web", "worker"]);
      const diffs = await call("POST", { image: "v2" });
      assertEquals(diffs.map(({ change }) => change), ["none", "none", "none", "update", "prune"]);
      assertEquals(await call("PUT", { image: "v2" }), [
        "update Deployment web",
        "prune Deployment worker",
      ]);
      assertEquals(await deployments(), ["web"]);
    });
    assertStringIncludes(await call("PUT", { img: "v2" }), "400");
    assertEquals([await call("DELETE"), await call("DELETE")], ["gone", "absent"]);
    assertEquals(await kube.api(Namespace).find(namespace), undefined);
  },
};
