import { kubectlPath } from "../../../scripts/control_plane/programs.ts";
import { Pod } from "../../../src/kinds/mod.ts";
import { sleep } from "../../support/context.ts";

/** Runs kubectl on the case's cluster and namespace, with these objects as its input. */
export async function kubectl({ plane, ns }, args, objects = []) {
  const file = await Deno.makeTempFile({ dir: plane.dir, suffix: ".json" });
  await Deno.writeTextFile(
    file,
    JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }),
  );
  const { code, stdout, stderr } = await new Deno.Command(await kubectlPath(), {
    args: [...args, "--namespace", ns, "--filename", file],
    env: {
      KUBECONFIG: plane.kubeconfig,
      HOME: plane.dir,
      KUBERNETES_SERVICE_HOST: "",
      KUBECTL_APPLYSET: "true",
      KUBECTL_EXTERNAL_DIFF: "",
    },
  }).output();
  const decoder = new TextDecoder();
  return { code, text: decoder.decode(stdout) + decoder.decode(stderr) };
}

const containerWith = (image, state, more) => [
  { name: "main", image, imageID: "", ready: false, restartCount: 0, state, ...more },
];

/** A pod's image says what becomes of it. Any other image runs and is ready. */
const STATUSES = {
  missing: {
    phase: "Pending",
    containerStatuses: containerWith("missing", {
      waiting: { reason: "ImagePullBackOff", message: "no such image" },
    }),
  },
  crashing: {
    phase: "Running",
    containerStatuses: containerWith("crashing", { waiting: { reason: "CrashLoopBackOff" } }, {
      lastState: { terminated: { exitCode: 3, reason: "Error" } },
    }),
  },
  huge: {
    phase: "Pending",
    conditions: [{
      type: "PodScheduled",
      status: "False",
      reason: "Unschedulable",
      message: "Insufficient cpu",
    }],
  },
  failing: {
    phase: "Failed",
    containerStatuses: containerWith("failing", { terminated: { exitCode: 7, reason: "Error" } }),
  },
  succeeding: { phase: "Succeeded" },
};
const READY = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };

/** Runs `work` while the pods of a namespace get the status that a kubelet would give them. */
export async function withKubelet(kube, namespace, work) {
  const pods = kube.api(Pod, namespace);
  const done = new Set();
  let running = true;
  const kubelet = (async () => {
    for (; running; await sleep(50)) {
      for (
        const pod of (await pods.list()).items.filter(({ metadata }) => !done.has(metadata.uid))
      ) {
        const status = STATUSES[pod.spec.containers[0].image] ?? READY;
        // The pod may have gone since the list.
        await pods.patch(pod, { status }, { subresource: "status" })
          .then(() => done.add(pod.metadata.uid), () => {});
      }
    }
  })();
  try {
    return await work();
  } finally {
    running = false;
    await kubelet;
  }
}
