// What is said about a pod's end, judged by a real kubelet.
import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { ApiError, WaitTimeoutError } from "../../mod.ts";
import { explainDeletion } from "../../src/deletion/mod.ts";
import { ConfigMap, Deployment, Pod, PodDisruptionBudget } from "../../src/kinds/mod.ts";
import { evict } from "../../src/pods/mod.ts";
import { HOLD } from "../support/context.ts";
import { atLast, kubectlOn, PATIENCE_MS, readyPod, shell, specOf } from "./workloads.ts";

const wait = { timeoutMs: PATIENCE_MS };

/** What is quoted of the log of a controller that runs this script, once its object is deleted. */
async function quoteOf({ api, kube }, role, script) {
  const name = `${role}-operator`;
  const maps = api(ConfigMap);
  const metadata = { name: "data", finalizers: [HOLD] };
  const map = await maps.create({ metadata }, { fieldManager: name });
  await maps.delete(map);
  const labels = { app: name };
  const template = { metadata: { labels }, spec: specOf(shell(script)) };
  await api(Deployment).create({
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template },
  });
  const quote = await atLast(async () => {
    const [{ evidence = [] }] = (await explainDeletion(kube, map)).blockers;
    return evidence.find((line) => line.startsWith("The log"));
  });
  await maps.patch("data", { metadata: { finalizers: null } });
  return quote;
}

export const LIFECYCLE_CASES = {
  async "a deleted pod is held by its grace period until it stops, and then by its finalizer"(
    { api, kube, plane },
  ) {
    const pods = api(Pod);
    const spec = specOf(shell("until [ -e /tmp/stop ]; do sleep 1; done; exit 1"), {
      terminationGracePeriodSeconds: 3600,
      // Or a kubelet that has yet to hear of the delete would start it again.
      restartPolicy: "Never",
    });
    const pod = await readyPod(pods, "web", spec, { finalizers: [HOLD] });
    const holds = async () => (await explainDeletion(kube, pod)).blockers.map(({ type }) => type);
    const { state, data } = await pods.delete(pod);
    assertEquals([state, data.metadata.deletionGracePeriodSeconds], ["terminating", 3600]);
    assert((await holds()).includes("grace-period"));
    const early = () => pods.waitUntilGone(pod, { timeoutMs: 1000 });
    assertMatch((await assertRejects(early, WaitTimeoutError)).message, /grace period/);

    // A second delete with a shorter period would not do: a kubelet that has begun goes on waiting.
    const words = ["-n", pod.metadata.namespace, "exec", "web", "--", "touch", "/tmp/stop"];
    await kubectlOn(plane, words);
    const isStopped = ({ metadata }) => metadata.deletionGracePeriodSeconds === 0;
    assertEquals((await pods.waitUntil(pod, isStopped, wait)).status.phase, "Failed");
    assertEquals(await holds(), ["finalizer"]);
    await pods.patch("web", { metadata: { finalizers: null } });
    assertEquals((await explainDeletion(kube, pod)).state, "gone");
  },

  async "an explanation quotes what a finalizer's controller logs"(context) {
    const line = `E0102 03:04:05.000000 1 a.go:1] "Failed" err="no disk" key="${context.ns}/data"`;
    const quote = await quoteOf(context, "logging", `while :; do echo '${line}'; sleep 2; done`);
    assertMatch(quote, /^The log of logging-operator \(\w+ ago\): no disk$/);
  },

  async "an explanation quotes the last words of a controller that crashes"(context) {
    const quote = await quoteOf(context, "crashing", "echo 'panic: no region'; exit 2");
    assertMatch(
      quote,
      /^The log of crashing-operator .*, not on this object .*: panic: no region$/,
    );
  },

  async "an eviction is refused by a budget, and ends a pod that obeys long before its time"(
    { api, kube },
  ) {
    const labels = { app: "web" };
    const container = shell("trap exit TERM; sleep 365d & wait");
    const spec = specOf(container, { terminationGracePeriodSeconds: 3600 });
    const pod = await readyPod(api(Pod), "web", spec, { labels });
    const budgets = api(PodDisruptionBudget);
    const selector = { matchLabels: labels };
    await budgets.create({ metadata: { name: "web" }, spec: { minAvailable: 1, selector } });
    await atLast(async () => (await budgets.get("web")).status.currentHealthy === 1);
    const { code, message } = await assertRejects(() => evict(kube, pod), ApiError, "budget");
    assertEquals([code, message.includes("taken effect")], [429, false]);
    const evicted = evict(kube, pod, { wait });
    await budgets.patch("web", { spec: { minAvailable: 0 } });
    assertEquals([(await evicted).state, await api(Pod).find("web")], ["gone", undefined]);
  },
};
