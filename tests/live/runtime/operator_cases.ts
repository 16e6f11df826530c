// The example operator as it is deployed: under the service account that the manual describes.
import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { join } from "node:path";
import { hasCondition } from "../../../mod.ts";
import { bundle } from "../../../scripts/bundle.ts";
import { kubectlPath } from "../../../scripts/control_plane/programs.ts";
import { npmInstall, toolPath } from "../../../scripts/tools.ts";
import {
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Lease,
  Secret,
  ServiceAccount,
} from "../../../src/kinds/mod.ts";
import { applyAll, parseManifests } from "../../../src/manifests/mod.ts";
import { onDeno, readyOf, Site, startReplica } from "../../runtime/replica.ts";
import { eventually } from "../../support/context.ts";
import { entryFiles, PAGES } from "../../support/examples.ts";
import { outputOf } from "../../support/installed.ts";
import { tcpRelay } from "../../support/proxy.ts";
import { packages } from "../docs/running-operators.ts";

const HOME = "site-operator";

export async function kubectl({ kubeconfig, dir }, ...args) {
  return await outputOf(await kubectlPath(), args, { cwd: dir, env: { KUBECONFIG: kubeconfig } });
}

async function onNode(dir) {
  await Deno.symlink(join(await npmInstall(packages), "node_modules"), join(dir, "node_modules"));
  const options = { alias: entryFiles(), external: ["node:*", "@hono/*"], ignoreAnnotations: true };
  const file = join(dir, "operator.mjs");
  await Deno.writeTextFile(file, await bundle(`import "./examples/operator.ts";`, options));
  return [await toolPath("node20"), file];
}

/** Grants what the manual lists, and gives the service account's token. */
async function documentedToken(kube) {
  const { text } = PAGES.find(({ path }) => path === "docs/running-operators.md");
  const [, rights] = text.match(/^```yaml\n(.*?kind: ClusterRole.*?)^```$/ms);
  await applyAll(kube, await parseManifests(rights), { fieldManager: "test" });
  const request = { metadata: { name: "site-operator" }, spec: {} };
  return (await kube.api(ServiceAccount, HOME).create(request, { subresource: "token" })).status
    .token;
}

async function livesThroughOutages(command, { api, kube, plane, ns }) {
  const [sites, secrets, deployments] = [api(Site), api(Secret), api(Deployment)];
  const patience = { timeoutMs: 120_000 };
  const routes = async () => (await kube.api(ConfigMap, HOME).get("site-routes")).data ?? {};
  const claim = async () => {
    const { holderIdentity, acquireTime } = (await kube.api(Lease, HOME).get("site-operator")).spec;
    return { holderIdentity, acquireTime };
  };
  async function isFollowed(secret) {
    const { resourceVersion } = (await secret).metadata;
    const isCurrent = ({ spec }) =>
      Object.values(spec.template.metadata.annotations).includes(resourceVersion);
    await eventually(async () => isCurrent(await deployments.get("blog")), patience.timeoutMs);
  }

  // So that each runtime has to create it.
  await kube.api(CustomResourceDefinition).delete("sites.example.com", {
    ignoreNotFound: true,
    wait: true,
  });
  const relay = await tcpRelay(Number(new URL(plane.server).port));
  await using _ = { [Symbol.asyncDispose]: relay.stop };
  await using operator = await startReplica(command, ns, {
    cluster: { "server": `https://127.0.0.1:${relay.port}`, "certificate-authority": plane.caFile },
    user: { token: await documentedToken(kube) },
    namespace: HOME,
  });
  const spec = { image: "web:1", secretName: "env" };
  const site = await eventually(() => sites.create({ metadata: { name: "blog" }, spec }));
  const first = await claim();
  assertEquals([site.spec.replicas, first.holderIdentity], [1, ns]);
  await assertRejects(
    () => sites.patch("blog", { spec: { replicas: -1 } }),
    Error,
    "spec.replicas",
  );

  await sites.waitUntil("blog", (site) => readyOf(site)?.reason === "SecretMissing", patience);
  await isFollowed(secrets.create({ metadata: { name: "env" } }));
  assertEquals((await secrets.get("env")).metadata.ownerReferences, undefined);
  const { metadata } = await deployments.get("blog");
  assertEquals(metadata.ownerReferences.map(({ uid }) => uid), [site.metadata.uid]);
  // No kubelet runs here, so the test reports the rollout.
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  const status = { ...counts, observedGeneration: metadata.generation };
  await deployments.patch("blog", { status }, { subresource: "status" });
  await sites.waitUntil("blog", hasCondition("Ready"), patience);
  const described = () => kubectl(plane, "describe", "site", "blog", "-n", ns);
  await eventually(async () => /Normal +Serving/.test(await described()));
  assertMatch(await described(), /Warning +SecretMissing .* site-operator +There is no Secret env/);
  assertEquals(operator.logSoFar(), "");

  const stalled = relay.stall(8000);
  const during = secrets.patch("env", { stringData: { during: "the stall" } });
  assert((await operator.get("/healthz")).ok);
  await stalled;
  await isFollowed(during);

  await plane.restart(async () => assert((await operator.get("/healthz")).ok));
  await isFollowed(secrets.patch("env", { stringData: { after: "the restart" } }));

  assertEquals((await routes())[`${ns}.blog`], "web:1");
  await sites.delete("blog");
  await sites.waitUntilGone("blog", patience);
  assertEquals([await routes(), await claim()], [{}, first]);
  assert((await operator.get("/readyz")).ok);
  assertMatch(
    (await operator.get("/metrics")).text,
    /^controller_runtime_reconcile_total\{controller="site",result="success"\} [1-9]/m,
  );
  assertEquals((await operator.kill("SIGTERM")).code, 0);
  assertEquals((await claim()).holderIdentity, "");
}

export const OPERATOR_CASES = {
  "on Deno, the example lives through a stall and a restart with the documented rights": (
    context,
  ) => livesThroughOutages(onDeno(), context),

  "on Node, the example lives through a stall and a restart with the documented rights": async (
    context,
  ) => livesThroughOutages(await onNode(context.plane.dir), context),
};
