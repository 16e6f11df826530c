// What a strict compiler must make of the installed package. It is compiled, and never run.
import { ApiError, createClient, defineResource, type Status } from "@kubefetch/client";
import { ConfigMap } from "@kubefetch/client/kinds";
import * as z from "zod/mini";

const Widget = defineResource({
  apiVersion: "example.com/v1",
  kind: "Widget",
  plural: "widgets",
  namespaced: true,
  schema: z.object({ spec: z.object({ size: z.number() }) }),
});

export async function use(error: unknown): Promise<unknown[]> {
  const kube = createClient({ server: "https://cluster.example.com", fetch });
  const { data } = await kube.api(ConfigMap, "default").delete("settings");
  const status: Status | undefined = data.kind === "Status" ? data : undefined;
  const object: ConfigMap | undefined = data.kind === "Status" ? undefined : data;
  const size: number = (await kube.api(Widget).get("a")).spec.size;
  const code: number = error instanceof ApiError ? error.code : 0;

  // @ts-expect-error The answer may be a Status.
  const unnarrowed: ConfigMap = data;
  // @ts-expect-error The schema says that it is a number.
  const text: string = (await kube.api(Widget).get("a")).spec.size;
  // @ts-expect-error An unset variable must not pick a namespace.
  kube.api(ConfigMap, undefined);
  return [status, object, size, code, unnarrowed, text];
}
