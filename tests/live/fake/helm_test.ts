import { assertEquals, assertStringIncludes } from "@std/assert";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { condaBin } from "../../../scripts/control_plane/programs.ts";
import { createClient } from "../../../mod.ts";
import { Deployment, Job, Pod, Secret } from "../../../src/kinds/mod.ts";
import { runnerOf, withServedFake } from "./outside/programs.ts";

const VERSION = "4.2.0";

Deno.test("Helm takes a release through its life on the fake", async () => {
  const bin = await condaBin(`helm-${VERSION}`, [`kubernetes-helm=${VERSION}`], "helm");
  await withServedFake({ workloads: true }, async (where) => {
    await cp(new URL("outside/chart", import.meta.url), join(where.dir, "chart"), {
      recursive: true,
    });
    const run = runnerOf(join(bin, "helm"), where);
    async function helm(line, expected = 0) {
      const { code, stdout, stderr } = await run(`${line} -n shop`);
      assertEquals(code, expected, `helm ${line}: ${stderr}`);
      return stdout + stderr;
    }
    const kube = createClient(where.fake);
    const all = async (kind, labelSelector) =>
      (await kube.api(kind, "shop").list({ labelSelector })).items;
    const images = async () =>
      (await all(Pod, "app=web")).filter(({ metadata }) => !metadata.deletionTimestamp)
        .map(({ spec }) => spec.containers[0].image);
    const wait = "--wait --timeout 100s";

    await helm(`install shop ./chart --create-namespace ${wait}`);
    assertEquals(await images(), ["web:1", "web:1"]);
    await helm(`upgrade shop ./chart --set tag=2,replicas=1 ${wait}`);
    assertEquals(await images(), ["web:2"]);
    assertEquals((await all(Job)).map(({ status }) => status.succeeded), [1, 1]);
    await helm(`rollback shop 1 ${wait}`);
    assertEquals(await images(), ["web:1", "web:1"]);
    assertStringIncludes(await helm("history shop"), "Rollback to 1");
    assertStringIncludes(await helm("list"), "deployed");
    assertStringIncludes(await helm("status shop"), "2/2");
    assertStringIncludes(await helm("upgrade shop ./chart --set replicas=-1", 1), "spec.replicas");
    await helm(`upgrade shop ./chart --server-side=false --set tag=3 --wait=legacy`);
    assertEquals(await images(), ["web:3", "web:3"]);
    await helm(`uninstall shop ${wait}`);
    assertEquals([await all(Deployment), await all(Secret), await images()], [[], [], []]);
  });
});
