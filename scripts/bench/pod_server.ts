// A mock that serves more pods than a real server could store in a benchmark's time. Each is a copy
// of one running pod that the real server has answered with.
import { Pod } from "../../src/kinds/mod.ts";
import type { Bench } from "./bench.ts";
import { createPods, newNamespace, range } from "./fixtures.ts";
import { serveMock, type StandIn } from "./stand_ins.ts";

const EVENTS_PER_WRITE = 10;
const TIME = "2026-01-01T00:00:00Z";

/** Creates a pod, gives it the status that a kubelet would, and gives the server's answer. */
export async function recordPod({ kube }: Bench): Promise<Pod> {
  const namespace = await newNamespace(kube);
  await createPods(kube, namespace, 0, 1);
  const status = {
    phase: "Running" as const,
    conditions: ["Initialized", "Ready", "ContainersReady", "PodScheduled"]
      .map((type) => ({ type, status: "True", lastTransitionTime: TIME })),
    hostIP: "10.0.0.1",
    podIP: "10.1.0.1",
    startTime: TIME,
    containerStatuses: [{
      name: "web",
      ready: true,
      restartCount: 0,
      state: { running: { startedAt: TIME } },
      image: "registry.example.com/web:1.2.3",
      imageID: `registry.example.com/web@sha256:${"5e".repeat(32)}`,
      containerID: `containerd://${"c0".repeat(32)}`,
    }],
  };
  const options = { subresource: "status", fieldManager: "kubelet" };
  return await kube.api(Pod, namespace).patch("web-0", { status }, options);
}

/** Makes the function that writes a copy of an object, with its own name, uid and version. */
function copier(object: Pick<Pod, "metadata">): (id: number, version: number) => string {
  const metadata = { ...object.metadata, name: "web-%", uid: "%", resourceVersion: "%" };
  const [a, b, c, d] = JSON.stringify({ ...object, metadata }).split("%");
  const uidOf = (id: number): string => object.metadata.uid.slice(0, -8) + `${id}`.padStart(8, "a");
  return (id, version) => a + id + b + uidOf(id) + c + version + d;
}

/** What the mock holds. */
export interface Pods {
  /** How many a list has. */
  listed: number;
  /** How many events a watch then sends, and over how many pods they are spread. */
  events?: { count: number; pods: number };
}

/** Serves lists and watches of pods. Leases are passed on to the real server. */
export function servePods({ plane }: Bench, pod: Pod, { listed, events }: Pods): StandIn {
  const { apiVersion: _version, kind: _kind, ...item } = pod;
  const partial = { apiVersion: "meta.k8s.io/v1", kind: "PartialObjectMetadata" };
  const writeMetadata = copier({ ...partial, metadata: pod.metadata });
  const [writeItem, writePod] = [copier(item), copier(pod)];
  const headers = { "content-type": "application/json" };

  function list(query: URLSearchParams, metadataOnly: boolean): Response {
    const from = Number(query.get("continue"));
    const to = Math.min(from + Number(query.get("limit") ?? listed), listed);
    const { apiVersion, kind } = metadataOnly ? partial : pod;
    const metadata = { resourceVersion: "1", continue: to < listed ? `${to}` : undefined };
    const items = range(from, to).map((id) => (metadataOnly ? writeMetadata : writeItem)(id, 1));
    const head = JSON.stringify({ apiVersion, kind: `${kind}List`, metadata }).slice(0, -1);
    return new Response(`${head},"items":[${items.join()}]}`, { headers });
  }

  function watch(query: URLSearchParams, metadataOnly: boolean): Response {
    const write = metadataOnly ? writeMetadata : writePod;
    const { count = 0, pods = 0 } = events ?? {};
    const line = (at: number): string =>
      `{"type":"${at < pods ? "ADDED" : "MODIFIED"}","object":${
        write(listed + at % pods, at + 2)
      }}\n`;
    const version = Number(query.get("resourceVersion"));
    let sent = Math.max(version - 1, 0);
    const lines = new ReadableStream<string>({
      start(stream): void {
        // With no version, a watch begins with what a list has.
        if (version) return;
        for (const id of range(0, listed)) {
          stream.enqueue(`{"type":"ADDED","object":${write(id, 1)}}\n`);
        }
      },
      pull(stream): void {
        const from = sent;
        sent = Math.min(sent + EVENTS_PER_WRITE, count);
        if (sent > from) stream.enqueue(range(from, sent).map(line).join(""));
      },
    });
    return new Response(lines.pipeThrough(new TextEncoderStream()), { headers });
  }

  return serveMock(plane, async (request) => {
    const { pathname, search, searchParams: query } = new URL(request.url);
    if (pathname.endsWith("/pods")) {
      const metadataOnly = !!request.headers.get("accept")?.includes(partial.kind);
      return (query.has("watch") ? watch : list)(query, metadataOnly);
    }
    const answer = await plane.fetch(plane.server + pathname + search, {
      method: request.method,
      headers: { ...headers, authorization: `Bearer ${plane.token}` },
      body: await request.text() || undefined,
    });
    return new Response(await answer.text(), { status: answer.status, headers });
  });
}
