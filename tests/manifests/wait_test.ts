import { assertRejects } from "@std/assert";
import { createClient } from "../../mod.ts";
import { createFakeCluster } from "../../src/fake/mod.ts";
import { Job } from "../../src/kinds/mod.ts";
import { applyAll, ReadinessError } from "../../src/manifests/mod.ts";

Deno.test("a Job that removes itself before the wait sees its end is no success", async () => {
  const fake = createFakeCluster();
  const wrapFetch = (next) => async (url, init) => {
    if (url.includes("/jobs?")) {
      const options = { propagationPolicy: "Background", ignoreNotFound: true };
      await createClient(fake).api(Job).delete("setup", options);
    }
    return next(url, init);
  };
  const pod = { restartPolicy: "Never", containers: [{ name: "main", image: "pause" }] };
  const spec = { ttlSecondsAfterFinished: 0, template: { spec: pod } };
  const job = { apiVersion: "batch/v1", kind: "Job", metadata: { name: "setup" }, spec };
  const kube = createClient({ ...fake, wrapFetch });
  const applying = () => applyAll(kube, [job], { fieldManager: "test", wait: true });
  await assertRejects(applying, ReadinessError, "Raise its ttlSecondsAfterFinished");
});
