import { assert, assertEquals, assertRejects } from "@std/assert";
import * as classic from "zod";
import * as mini from "zod/mini";
import { createClient, ResponseError } from "../../mod.ts";
import { bundle, ONE_DELETE } from "../../scripts/bundle.ts";
import * as kinds from "../../src/kinds/mod.ts";
import * as schemas from "../../src/schemas/mod.ts";
import SAMPLES from "../data/delete-answers.json" with { type: "json" };

const { ConfigMapSchema, ContainerSchema, PodSchema, SecretSchema } = schemas;

const faultsIn = (schema, value) =>
  schema.safeParse(value).error?.issues.map(({ path }) => path.join(".")) ?? [];
const manifest = (kind, fields) => ({ apiVersion: "v1", kind, metadata: { name: "a" }, ...fields });

Deno.test("each kind has its descriptor of ./kinds, with its schema", () => {
  for (const [name, kind] of Object.entries(kinds)) {
    const { schema, ...descriptor } = schemas[name];
    assertEquals(descriptor, kind);
    assert(schema && schema === schemas[`${name}Schema`], name);
  }
});

Deno.test("an answer with a field of the wrong type is refused", async () => {
  const fetch = () => Promise.resolve(Response.json(manifest("ConfigMap", { data: 5 })));
  const kube = createClient({ server: "https://cluster.example.com", fetch });
  assertEquals((await kube.api(kinds.ConfigMap).get("a")).data, 5);
  await assertRejects(() => kube.api(schemas.ConfigMap).get("a"), ResponseError, "data: expected");
});

Deno.test("manifests that a server takes pass offline, whatever their kind", () => {
  const ofKind = Object.keys(kinds).map((name) => schemas[name]);
  const checked = SAMPLES.flatMap(({ object }) =>
    ofKind.filter((one) => one.apiVersion === object.apiVersion && one.kind === object.kind)
      .map(({ schema }) => faultsIn(schema, object).map((path) => `${object.kind} ${path}`))
  );
  assert(checked.length > 50);
  assertEquals(checked.flat(), []);
});

Deno.test("unknown fields, newer enum values, null and a quantity as a number pass unchanged", () => {
  const resources = { limits: { cpu: 0.5, memory: "1Gi" } };
  const containers = [{
    name: "a",
    imagePullPolicy: "Sometimes",
    resources,
    env: null,
    newer: [1],
  }];
  const pod = manifest("Pod", { spec: { containers }, newer: {} });
  assertEquals(PodSchema.parse(pod), pod);
});

Deno.test("each mistake in a manifest is found, with its path", () => {
  for (
    const [schema, value, path] of [
      [ConfigMapSchema, manifest("Secret"), "kind"],
      [ConfigMapSchema, manifest("ConfigMap", { data: { port: 80 } }), "data.port"],
      [
        ConfigMapSchema,
        manifest("ConfigMap", { metadata: { labels: { a: true } } }),
        "metadata.labels.a",
      ],
      [SecretSchema, manifest("Secret", { data: { a: "not base64!" } }), "data.a"],
      [PodSchema, manifest("Pod", { spec: {} }), "spec.containers"],
      [
        PodSchema,
        manifest("Pod", { spec: { containers: [], activeDeadlineSeconds: 1.5 } }),
        "spec.activeDeadlineSeconds",
      ],
      [ContainerSchema, { name: "a", ports: [{ containerPort: "80" }] }, "ports.0.containerPort"],
      [
        ContainerSchema,
        { name: "a", resources: { limits: { memory: "1GB" } } },
        "resources.limits.memory",
      ],
      [schemas.ServicePortSchema, { port: 80, targetPort: 1.5 }, "targetPort"],
      [schemas.TolerationSchema, { tolerationSeconds: "1" }, "tolerationSeconds"],
      [schemas.ControllerRevisionSchema, {
        ...manifest("ControllerRevision"),
        apiVersion: "apps/v1",
      }, "revision"],
      [schemas.LeaseSpecSchema, { renewTime: "yesterday" }, "renewTime"],
    ]
  ) assertEquals(faultsIn(schema, value), [path]);
});

Deno.test("the schemas combine with the user's own, classic or mini", () => {
  for (const z of [classic, mini]) {
    const either = z.discriminatedUnion("kind", [ConfigMapSchema, SecretSchema]);
    assertEquals(faultsIn(either, manifest("Secret", { type: 1 })), ["type"]);
    const own = z.object({ main: z.optional(ContainerSchema) });
    assertEquals([faultsIn(own, {}), faultsIn(own, { main: {} })], [[], ["main.name"]]);
  }
});

Deno.test(
  "unused schemas cost a bundle nothing",
  { sanitizeOps: false, sanitizeResources: false },
  async () => {
    const importing = (names, use) =>
      bundle(`import { ${names} } from "./src/schemas/mod.ts"; console.log(${use});`, {
        minify: true,
      });
    const code = await importing("ConfigMap, Pod, crdOf", "ConfigMap");
    const bundled = Object.values(kinds).filter(({ plural }) =>
      code.includes(`plural:"${plural}"`)
    );
    assertEquals(bundled, [kinds.ConfigMap]);
    assert(code.includes("binaryData"));
    for (const other of ["containerPort", "matchLabels", "openAPIV3Schema", "KMGTPE"]) {
      assert(!code.includes(other), other);
    }
    assert(!(await importing("crdOf", "crdOf")).includes("ownerReferences"));
    assert(!(await bundle(ONE_DELETE)).includes("binaryData"));
  },
);
