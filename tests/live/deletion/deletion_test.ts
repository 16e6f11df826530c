// What only a real control plane has: RBAC, aggregation, admission, and the collector's odd corners.
import {
  assert,
  assertEquals,
  assertMatch,
  assertRejects,
  assertStringIncludes,
} from "@std/assert";
import { ApiError, KubeError } from "../../../mod.ts";
import { explainDeletion, planDeletion } from "../../../src/deletion/mod.ts";
import {
  listResources,
  resolveResource,
  UnknownResourceError,
} from "../../../src/discovery/mod.ts";
import * as kinds from "../../../src/kinds/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { crdOf, eventually, HOLD, installCrd } from "../../support/context.ts";
import {
  assertPlansComeTrue,
  chains,
  claimOf,
  collectorIdle,
  draft,
  explained,
  names,
  ownedBy,
  roots,
} from "../../support/deletion.ts";
import { prompt } from "../cli/shell.ts";
import { setUp } from "../docs/plan.ts";

const { APIService, ClusterRole, ConfigMap, Namespace, Secret } = kinds;
const held = { finalizers: [HOLD] };

/** A client that may read these resources in the case's namespace, and nothing else. */
async function limitedTo({ api, clientWith, plane, ns }, resources) {
  const apiGroup = "rbac.authorization.k8s.io";
  const rules = [{ apiGroups: [""], resources, verbs: ["get", "list"] }];
  // A ClusterRole, and a binding with a finalizer, outlast the namespace's deletion.
  await api(ClusterRole).create({ ...draft(ns), rules });
  await api(kinds.RoleBinding).create({
    ...draft("reader", [], held),
    roleRef: { apiGroup, kind: "ClusterRole", name: ns },
    subjects: [{ apiGroup, kind: "User", name: "limited" }],
  });
  const kube = clientWith({ token: plane.limitedToken });
  await eventually(() => kube.api(ConfigMap).list());
  return kube;
}

clusterSuite("deletion on a real control plane", { real: true, controllers: true }, {
  "kubefetch plan prints what its page shows": async ({ kube, plane }) => {
    await setUp({ kube, dir: plane.dir });
    const run = await prompt(plane);
    const page = await Deno.readTextFile(new URL("../../../docs/plan.md", import.meta.url));
    const samples = [...page.matchAll(/^\$ (kubefetch .*)\n([^]*?)^```/gm)];
    assert(samples.length >= 4, "the page has its samples");
    for (const [, line, out] of samples) {
      // Discovery may be a moment behind the new CRD.
      await eventually(async () => {
        assertEquals(await run(line), { code: 0, out, err: "" });
        return true;
      }, 20_000);
    }
  },

  "a plan knows which owner references the collector cannot use": async ({ kube, api, ns }) => {
    const maps = api(ConfigMap);
    const owner = await maps.create(draft("owner"));
    const unserved = { apiVersion: "gone.example.com/v1", kind: "Gone", name: "x", uid: "x" };
    await maps.create(draft("unserved-kind", [owner, unserved]));
    await maps.create(draft("unserved-version", [ownedBy(owner, { apiVersion: "v9" })]));
    await maps.create(draft("lower-case", [ownedBy(owner, { kind: "configmap" })]));
    const foreign = await kube.api(ConfigMap, "default").create(draft(`${ns}-foreign`));
    await maps.create(draft("cross-namespace", [owner, foreign]));
    await api(ClusterRole).create(draft(`${ns}-of-namespaced`, [owner]));
    const role = await api(ClusterRole).create(draft(`${ns}-role`));
    await api(ClusterRole).create(draft(`${ns}-mixed`, [role, foreign]));
    const hangs = await planDeletion(kube, role, { propagationPolicy: "Foreground" });
    assertStringIncludes(hangs.warnings[0].message, `wait for ever for ClusterRole ${ns}-mixed`);
    const plans = await assertPlansComeTrue(kube, [[owner], [role]]);
    assertEquals(plans.map(({ deleted, kept }) => [names(deleted), names(kept)]), [
      [["cross-namespace", "lower-case", "owner"], ["unserved-kind", "unserved-version"]],
      [[`${ns}-role`], [`${ns}-mixed`]],
    ]);
  },

  "a Service takes its Endpoints, even under Orphan": async ({ kube, api }) => {
    const spec = { clusterIP: "None", ports: [{ port: 80 }] };
    const service = await api(kinds.Service).create({ ...draft("web"), spec });
    await api(kinds.Endpoints).create(draft("web"));
    const [{ deleted }] = await assertPlansComeTrue(kube, [[service, "Orphan"]]);
    assertEquals(deleted.map(({ kind }) => kind), ["Service", "Endpoints"]);
  },

  "why names a dependent that is never collected": async ({ kube, api, ns }) => {
    const owner = await api(ConfigMap).create(draft("owner"));
    await api(ClusterRole).create(draft(ns, [owner]));
    // The collector reports the reference once it has seen it.
    await eventually(async () => {
      const { items } = await kube.api(kinds.Event, "default").list();
      return items.some(({ involvedObject }) => involvedObject.name === ns);
    });
    await api(ConfigMap).delete(owner, { propagationPolicy: "Foreground" });
    await collectorIdle(kube);
    const [root] = await explained(kube, owner, [
      `finalizer:foregroundDeletion > dependent:${ns} > owner:${ns}`,
    ]);
    assertStringIncludes(root.message, "cannot have a namespaced owner");
  },

  "what RBAC hides is unchecked, never clear": async (context) => {
    const { kube, api, ns } = context;
    const limited = await limitedTo(context, [
      "configmaps",
      "namespaces",
      "persistentvolumeclaims",
    ]);
    const owner = await api(ConfigMap).create(draft("owner"));
    await api(ConfigMap).create(draft("shared", [owner, await api(ClusterRole).get(ns)]));
    const secret = await api(Secret).create(draft("hidden", [owner], held));
    await api(kinds.PersistentVolumeClaim).create(claimOf("data"));
    const hidden = ({ unchecked }) => unchecked.filter((u) => u.forbidden).map((u) => u.message);

    const plan = await planDeletion(limited, owner);
    assertEquals([names(plan.deleted), names(plan.kept)], [["owner"], ["shared"]]);
    assert(hidden(plan).includes(`Forbidden to list secrets in ${ns}`));
    assert(hidden(plan).includes("Forbidden to list clusterroles.rbac.authorization.k8s.io"));
    const namespace = await kube.api(Namespace).get(ns);
    const whole = await planDeletion(limited, namespace);
    assertEquals(names(whole.deleted), ["data", "owner", "shared", ns]);
    assert(hidden(whole).includes("Forbidden to list configmaps across namespaces"));
    assertStringIncludes(hidden(whole).at(-1), "whether a volume's data would be destroyed");

    await collectorIdle(kube);
    await api(ConfigMap).delete(owner, { propagationPolicy: "Foreground" });
    await eventually(async () => {
      const found = roots((await explainDeletion(limited, owner)).blockers);
      assertEquals(found.map(({ type }) => type), ["unchecked"]);
      assertEquals(found[0].unchecked.some(({ kind }) => kind === "ClusterRole"), true);
      assertMatch(found[0].message, /^Forbidden to read \d\d kinds$/);
      return found[0].unchecked.some(({ resource }) => resource === "secrets");
    });
    await assertRejects(() => explainDeletion(limited, secret), ApiError, "403");
    await kube.api(Namespace).delete(ns);
    await eventually(async () => {
      const found = roots((await explainDeletion(limited, namespace)).blockers);
      const text = found.flatMap((b) => b.unchecked ?? [b]).map(({ message }) => message);
      return /secrets\. has 1 resource/.test(text) && /Forbidden to list .*secrets/.test(text);
    });
  },

  "why repeats what the namespace controller says of a webhook": async ({ kube, api, ns }) => {
    const map = await api(ConfigMap).create(draft("guarded"));
    await api(kinds.ValidatingWebhookConfiguration).create({
      ...draft(ns),
      webhooks: [{
        name: "guard.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { service: { namespace: "default", name: "missing" } },
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": ns } },
        rules: [{
          apiGroups: [""],
          apiVersions: ["v1"],
          operations: ["DELETE"],
          resources: ["configmaps"],
        }],
      }],
    });
    await eventually(() =>
      api(ConfigMap).delete(map, { dryRun: true }).then(() => false, () => true)
    );
    const { data } = await kube.api(Namespace).delete(ns);
    await kube.api(Namespace).waitUntil(ns, ({ status }) => status.conditions);
    const chain = `finalizer:kubernetes > content:guarded > webhook:${ns}`;
    const [root] = await explained(kube, data, [chain]);
    assertStringIncludes(root.evidence[0], 'failed calling webhook "guard.example.com"');
  },

  "a CRD with no served version is unchecked": async ({ kube, api }) => {
    const crd = crdOf();
    await api(await installCrd(kube, crd)).create(draft("unseen"));
    const unserve = [{ op: "replace", path: "/spec/versions/0/served", value: false }];
    await api(kinds.CustomResourceDefinition).patch(crd, unserve, { type: "json" });
    await eventually(async () => {
      const { unchecked } = await planDeletion(kube, crd);
      return unchecked.some(({ resource }) => resource === crd.metadata.name);
    });
  },

  "an unavailable APIService holds a namespace, and breaks nothing else": async (context) => {
    const { kube, api, ns } = context;
    const [group, name] = ["metrics.example.com", "v1.metrics.example.com"];
    await api(APIService).create({
      ...draft(name),
      spec: {
        group,
        version: "v1",
        groupPriorityMinimum: 100,
        versionPriority: 100,
        insecureSkipTLSVerify: true,
        service: { namespace: "default", name: "missing" },
      },
    });
    await eventually(async () => {
      const broken = [];
      await listResources(kube, { onBroken: (apiVersion) => broken.push(apiVersion) });
      return broken.includes(`${group}/v1`);
    });
    assertEquals((await resolveResource(kube, "deploy", { refresh: true })).kind, "Deployment");
    for (const wanted of ["usages", { apiVersion: `${group}/v1`, kind: "Usage" }]) {
      const error = await assertRejects(() => resolveResource(kube, wanted), KubeError, group);
      assert(!(error instanceof UnknownResourceError));
    }
    const plan = await planDeletion(kube, await api(ConfigMap).create(draft("a")));
    assertEquals(plan.unchecked.map(({ apiVersion }) => apiVersion), [`${group}/v1`]);

    const { data } = await kube.api(Namespace).delete(ns);
    const chain = `finalizer:kubernetes > api-service:${name}`;
    const [root] = await explained(kube, data, [chain]);
    assertStringIncludes(root.advice, "default/missing");
    // The controller has had its turn, and agrees.
    await kube.api(Namespace).waitUntil(ns, ({ status }) => {
      return status.conditions?.some(({ reason }) => reason === "DiscoveryFailed");
    });
    assertEquals(chains((await explainDeletion(kube, data)).blockers), [chain]);
    await api(APIService).delete(name);
    await kube.api(Namespace).waitUntilGone(data);
  },
});
