import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { KubeError } from "../../../mod.ts";
import { ConfigMap, Deployment, Endpoints, EndpointSlice, Secret } from "../../../src/kinds/mod.ts";
import { applyAll, diffAll } from "../../../src/manifests/mod.ts";
import {
  deploymentOf,
  fieldManager,
  manifest,
  mapOf,
  namesIn,
} from "../../conformance/manifests/helpers.ts";
import { eventually } from "../../support/context.ts";
import { kubectl } from "./helpers.ts";

const TOOLING = "applyset.kubernetes.io/tooling";

const serviceOf = (ns, port) =>
  manifest("v1", "Service", "web", ns, { spec: { selector: { app: "web" }, ports: [{ port }] } });
const webOf = (ns, container, spec) =>
  deploymentOf("web", ns, { containers: [{ name: "main", image: "v1", ...container }] }, spec);

async function succeeds(context, args, objects) {
  const { code, text } = await kubectl(context, args, objects);
  assertEquals(code, 0, text);
}

export const KUBECTL_CASES = {
  async "kubectl and applyAll refuse each other's sets, and can read each other's records"(
    context,
  ) {
    const { kube, ns, api } = context;
    const options = { fieldManager: "kubectl", namespace: ns, prune: { name: "app" } };
    const theirs = ["apply", "--server-side", "--prune", "--applyset=app"];
    const handTo = (tool) =>
      api(Secret).patch("app", { metadata: { annotations: { [TOOLING]: tool } } });
    const [a, b] = [mapOf("a", ns), mapOf("b", ns)];
    await applyAll(kube, [a, webOf(ns)], options);
    assertStringIncludes(
      (await kubectl(context, theirs, [a])).text,
      'managed by tooling "kubefetch"',
    );
    await handTo("kubectl/v1");
    await succeeds(context, theirs, [a, b]);
    assertEquals(await namesIn(api(Deployment)), []);
    await assertRejects(() => applyAll(kube, [a], options), KubeError, '"kubectl" manages');
    await handTo("kubefetch/v1");
    await applyAll(kube, [webOf(ns)], options);
    assertEquals(await namesIn(api(ConfigMap)), []);
  },

  async "the endpoints that inherit a Service's label are not pruned"({ kube, ns, api }) {
    const options = { fieldManager, namespace: ns, prune: { name: "app" } };
    const own = [
      manifest("v1", "Endpoints", "own", ns),
      manifest("discovery.k8s.io/v1", "EndpointSlice", "own", ns, {
        addressType: "IPv4",
        endpoints: [],
      }),
    ];
    await applyAll(kube, [serviceOf(ns, 80), ...own], options);
    const labelSelector = "applyset.kubernetes.io/part-of";
    for (const kind of [Endpoints, EndpointSlice]) {
      await eventually(async () => (await api(kind).list({ labelSelector })).items.length === 2);
    }
    const lost = [];
    const onProgress = ({ state, name }) => state !== "applied" && lost.push(`${name} ${state}`);
    await applyAll(kube, [serviceOf(ns, 80)], { ...options, onProgress });
    assertEquals(lost, ["own pruned", "own pruned"]);
  },

  async "diffAll finds the objects and the values that kubectl diff finds"(context) {
    const { kube, ns } = context;
    const cpu = (cpu) => ({ resources: { requests: { cpu } } });
    const secret = (x) => manifest("v1", "Secret", "a", ns, { stringData: { x } });
    const first = [
      mapOf("a", ns, { x: "one", z: "two" }),
      secret("1"),
      serviceOf(ns, 80),
      webOf(ns, cpu("500m")),
    ];
    const [, , , web] = await applyAll(kube, first, { fieldManager });
    await kube.api(Deployment).waitUntil(web, ({ status }) => status.replicas);
    const versions = [
      first,
      // The same, in other words.
      [webOf(ns, { ...cpu("0.5"), imagePullPolicy: "IfNotPresent" }, { replicas: 1 })],
      [mapOf("a", ns, { x: "three" }), secret("1"), serviceOf(ns, 81), mapOf("new", ns)],
      [secret("2"), webOf(ns, { image: "v2" }, { replicas: 4 })],
    ];
    for (const objects of versions) {
      const diffs = (await diffAll(kube, objects, { fieldManager })).filter(({ change }) =>
        change !== "none"
      );
      const { code, text } = await kubectl(context, [
        "diff",
        "--server-side",
        `--field-manager=${fieldManager}`,
      ], objects);
      const found = [...text.matchAll(/^diff .*\.(\w+)\.[\w-]+\.(\w+)$/gm)].map(([, kind, name]) =>
        `${kind} ${name}`
      );
      assertEquals([code, found.sort()], [
        diffs.length ? 1 : 0,
        diffs.map(({ kind, name }) => `${kind} ${name}`).sort(),
      ], text);
      for (
        const { path, before, after } of diffs.flatMap(({ kind, fields }) =>
          kind === "Secret" ? [] : fields
        )
      ) {
        const key = path.split(".").at(-1);
        if (before) {
          assert(new RegExp(`^-.* ${key}: ${before}$`, "m").test(text), `${path} ${text}`);
        }
        if (after) {
          assert(new RegExp(`^\\+.* ${key}: ${after}$`, "m").test(text), `${path} ${text}`);
        }
      }
    }
  },

  async "after a plain kubectl apply, applyAll leaves what kubectl apply --server-side does"(
    context,
  ) {
    const { kube, ns, api } = context;
    const env = (...names) => ({ env: names.map((name) => ({ name, value: "1" })) });
    const before = [
      mapOf("a", ns, { keep: "1", removed: "1" }),
      serviceOf(ns, 80),
      webOf(ns, env("A", "B"), { minReadySeconds: 5 }),
    ];
    const after = [
      mapOf("a", ns, { keep: "2" }),
      serviceOf(ns, 80),
      webOf(ns, { ...env("A"), image: "v2" }),
    ];
    const stored =
      async () => [(await api(ConfigMap).get("a")).data, (await api(Deployment).get("web")).spec];
    await succeeds(context, ["apply"], before);
    await succeeds(context, ["apply", "--server-side"], after);
    const wanted = await stored();
    await succeeds(context, ["delete"], after);
    await succeeds(context, ["apply"], before);
    const [, , { fields }] = await diffAll(kube, after, { fieldManager });
    assertEquals(fields.map(({ path }) => path).filter((path) => path.startsWith("spec")).sort(), [
      "spec.minReadySeconds",
      "spec.template.spec.containers[name=main].env[name=B]",
      "spec.template.spec.containers[name=main].image",
    ]);
    await applyAll(kube, after, { fieldManager });
    assertEquals(await stored(), wanted);
    assertEquals(wanted[0], { keep: "2" });
  },
};
