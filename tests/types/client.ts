// Compiled by types_test.ts and never run. Each `@ts-expect-error` fails where its line compiles.
import * as classic from "zod";
import * as z from "zod/mini";
import {
  type Api,
  type Client,
  createClient,
  defineResource,
  deleteResponseSchema,
  hasCondition,
  isNotFound,
  isRolledOut,
  isStatus,
  type KubeObject,
  type MetadataOnly,
  type ObjectOf,
  type Resource,
  type Scale,
  type Status,
  statusSchema,
  type UnknownObject,
} from "../../mod.ts";
import { createFakeCluster } from "../../src/fake/mod.ts";
import {
  ConfigMap,
  Deployment,
  Namespace,
  Pod,
  Secret,
  ServiceAccount,
} from "../../src/kinds/mod.ts";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends (<T>() => T extends B ? 1 : 2) ? true
  : false;
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...same: Same<Expected, Actual> extends true ? [] : [never]
) => void;

declare const kube: Client;
declare const unset: string | undefined;
declare const secret: Secret;
const maps = kube.api(ConfigMap, "default");
createClient({ server: "", fetch, token: unset });

// @ts-expect-error: the check itself can fail
is<string>()(1);

// A delete's result is a union that narrows.
const result = await maps.delete("a");
is<ConfigMap | Status>()(result.data);
if (result.data.kind === "Status") is<Status>()(result.data);
else is<ConfigMap>()(result.data);
if (result.state === "terminating") is<ConfigMap>()(result.data);
if (result.state === "absent") is<Status>()(result.data);
const { data, state } = await kube.api(Namespace).delete("a");
if (state === "terminating") is<Namespace>()(data);
// @ts-expect-error: it may be a Status
result.data.metadata.name;
is<ConfigMap | Status>()(deleteResponseSchema(ConfigMap).parse({}));
is<ConfigMap[]>()((await maps.deleteCollection({ all: true })).items);

declare const dynamic: Resource;
const any = (await kube.api(dynamic).delete("a")).data;
if (isStatus(any)) is<Status>()(any);
else is<KubeObject>()(any);

// An unset variable cannot pick a target.
// @ts-expect-error: undefined namespace
kube.api(ConfigMap, unset);
// @ts-expect-error: undefined namespace
kube.api(ConfigMap, undefined);
// @ts-expect-error: undefined precondition
maps.delete("a", { preconditions: { uid: unset } });
// @ts-expect-error: undefined precondition
maps.delete("a", { preconditions: { uid: "a", resourceVersion: undefined } });
// @ts-expect-error: misspelt precondition
maps.delete("a", { preconditions: { uid: "a", version: "1" } });
// @ts-expect-error: misspelt option
maps.delete("a", { dryrun: true });
// @ts-expect-error: another kind
maps.delete(secret);
maps.delete("a", { preconditions: { uid: "a" }, wait: { timeoutMs: 1 } });

// What is stored has a name and a uid, and what is written is checked.
const stored = await maps.create({ metadata: { name: "a" }, data: { a: "b" } });
is<string>()(stored.metadata.name);
is<string>()(stored.metadata.uid);
maps.replace(stored);
maps.delete(stored, { inPlace: true });
maps.patch(stored, { data: { a: null }, metadata: { finalizers: null } });
maps.patch("a", [{ op: "remove", path: "/data" }], { type: "json" });
// @ts-expect-error: misspelt field
maps.create({ metadata: { name: "a" }, dta: {} });
// @ts-expect-error: misspelt nested field
kube.api(Pod).create({ metadata: { name: "a" }, spec: { containers: [{ name: "a", imag: "b" }] } });
// @ts-expect-error: misspelt field
maps.patch("a", { dta: {} });
kube.api(Pod).create({ spec: { containers: [], restartPolicy: "FromTheFuture" } });

const apps = kube.api(Deployment);
is<Scale>()(await apps.get("a", { subresource: "scale" }));
is<Deployment>()(await apps.get("a", { subresource: "status" }));
is<Scale>()(await apps.patch("a", { spec: { replicas: 1 } }, { subresource: "scale" }));
is<Deployment>()(
  await apps.apply({ metadata: { name: "a" }, spec: { replicas: 1 } }, { fieldManager: "a" }),
);
is<Deployment | undefined>()(await apps.find("a"));
is<Deployment>()(await apps.waitUntil("a", isRolledOut));
await apps.waitUntil("a", hasCondition("Available"));
for await (const { object } of apps.watch()) is<Deployment>()(object);

declare const caught: unknown;
if (isNotFound(caught)) is<string>()(caught.url);

// A schema's input is the type, from either flavour of zod.
const where = {
  apiVersion: "example.com/v1",
  kind: "Widget",
  plural: "widgets",
  namespaced: true,
} as const;
const Widget = defineResource({
  ...where,
  schema: z.object({ spec: z.object({ size: z.number(), colour: z._default(z.string(), "red") }) }),
});
const widget: ObjectOf<typeof Widget> = await kube.api(Widget).create({ spec: { size: 1 } });
is<"Widget">()(widget.kind);
is<string | undefined>()(widget.spec.colour);
// @ts-expect-error: wrong type of field
kube.api(Widget).create({ spec: { size: "1" } });
const deleted = (await kube.api(Widget).delete(widget)).data;
if (deleted.kind === "Widget") is<number>()(deleted.spec.size);
const Classic = defineResource({
  ...where,
  schema: classic.object({ spec: classic.string().transform(Number) }),
});
is<string>()((await kube.api(Classic).get("a")).spec);
const Loose = defineResource(where);
is<unknown>()((await kube.api(Loose).create({ metadata: { name: "a" }, spec: 1 })).spec);
interface Gadget extends KubeObject {
  spec: { on: boolean };
}
is<Gadget>()(await kube.api(defineResource<Gadget>(where)).get("a"));

// An object's own namespace needs no `!`, and a fake cluster serves as the options.
declare const pod: Pod;
is<Api<Secret>>()(kube.api(Secret, pod.metadata.namespace));
pod.metadata.namespace = unset;
createClient(createFakeCluster());

// Code that is generic in the kind needs no cast.
export function label<T extends KubeObject>(api: Api<T>, object: T): Promise<T> {
  return api.patch(object, { metadata: { labels: { seen: "true", old: null } } });
}
export const anyKind: Api = maps;
is<ConfigMap[]>()(({} as Awaited<ReturnType<typeof maps.list>>).items);
is<ConfigMap>()({} as Awaited<ReturnType<typeof maps.create>>);
is<ConfigMap>()({} as Awaited<ReturnType<typeof maps.apply>>);

// metadataOnly takes the rest out of the type.
is<MetadataOnly<ConfigMap>>()(await maps.get("a", { metadataOnly: true }));
is<MetadataOnly<ConfigMap>[]>()((await maps.list({ metadataOnly: true })).items);
for await (const event of maps.watch({ metadataOnly: true })) is<"ConfigMap">()(event.object.kind);
const partial = await maps.get("a", { metadataOnly: true });
// @ts-expect-error: this would erase the data
maps.replace({ ...partial, metadata: { ...partial.metadata, labels: {} } });
maps.delete(partial);
// @ts-expect-error: there is no data
for await (const object of maps.iterate({ metadataOnly: true })) object.data;
kube.api(Pod).list({ labelSelector: (await apps.get("a")).spec!.selector });

// A subresource has its own body and answer.
const account = { metadata: { name: "a" }, spec: { expirationSeconds: 600 } };
is<string>()(
  (await kube.api(ServiceAccount).create(account, { subresource: "token" })).status.token,
);
is<Status>()(
  await kube.api(Pod).create({ metadata: { name: "a" }, target: {} }, { subresource: "binding" }),
);
is<Status | UnknownObject>()(
  await kube.api(Widget).create({ metadata: { name: "a" }, fast: true }, { subresource: "start" }),
);
is<Scale>()(
  await apps.apply({ spec: { replicas: 1 } }, { fieldManager: "a", subresource: "scale" }),
);
is<Deployment>()(await apps.replace(await apps.get("a"), { subresource: "status" }));
// @ts-expect-error: misspelt field
apps.apply({ spec: { replica: 1 } }, { fieldManager: "a" });

// The exported schemas are options of a union of one's own.
const union = z.discriminatedUnion("kind", [statusSchema, z.object({ kind: z.literal("Other") })]);
is<"Status" | "Other">()(union.parse({}).kind);

// Several kinds in one loop.
for (const kind of [ConfigMap, Pod]) kube.api<KubeObject>(kind).deleteCollection({ all: true });
