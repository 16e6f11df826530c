// Shows that the heap of an informer, and of a controller, is flat over 1,000,000 events.
//
//   deno run -A --v8-flags=--expose-gc scripts/bench/informer.ts
//
// The events come from a `fetch` in this process, since a real server would need most of an hour to
// store them. 1,000 objects are alive at a time. No name and no index value is ever used again, so
// anything that is kept for a deleted object shows as growth.
import * as z from "zod/mini";
import { type Api, createClient, defineResource, type ObjectOf } from "../../mod.ts";
import { createInformer, runController } from "../../src/runtime/mod.ts";

const EVENTS = 1_000_000;
const LIVE = 1000;
const SAMPLE_EVERY = 100_000;
const PER_CHUNK = 100;
const PER_CONNECTION = 1000;
const EXPIRE_EVERY = 50_000;
/** Half a byte for each event: the smallest leak of one for each deleted object is far more. */
const MAX_GROWTH_BYTES = 500_000;

const Widget = defineResource({
  apiVersion: "example.com/v1",
  kind: "Widget",
  plural: "widgets",
  namespaced: true,
  schema: z.object({ spec: z.object({ text: z.string() }) }),
});
type Widget = ObjectOf<typeof Widget>;

const { gc } = globalThis as { gc?: () => void };
if (!gc) throw new Error("Run this with --v8-flags=--expose-gc");

function widget(id: number, version: number): object {
  const [name, uid, resourceVersion] = [`widget-${id}`, `uid-${id}`, String(version)];
  const metadata = { name, namespace: "default", uid, resourceVersion };
  return {
    apiVersion: Widget.apiVersion,
    kind: "Widget",
    metadata,
    spec: { text: "x".repeat(400) },
  };
}

/** A server that, in turn, deletes the oldest object, adds one, and changes it twice. */
function feed(onSample: () => void, onEnd: () => void): Api<Widget> {
  const versions = new Map(Array.from({ length: LIVE }, (_, id) => [id, 1]));
  let [sent, expired] = [0, 0];
  const encoder = new TextEncoder();

  function nextLine(): string {
    const [oldest, step] = [Math.floor(sent / 4), sent % 4];
    const version = ++sent + 1;
    const id = step ? oldest + LIVE : oldest;
    if (step) versions.set(id, version);
    else versions.delete(id);
    const type = ["DELETED", "ADDED", "MODIFIED", "MODIFIED"][step];
    return `${JSON.stringify({ type, object: widget(id, version) })}\n`;
  }

  function answer(url: string): Response {
    if (!url.includes("watch=")) {
      const items = [...versions].map(([id, version]) => widget(id, version));
      const metadata = { resourceVersion: String(sent + 1) };
      return Response.json({ apiVersion: Widget.apiVersion, kind: "WidgetList", metadata, items });
    }
    if (sent - expired === EXPIRE_EVERY) {
      expired = sent;
      return new Response("expired", { status: 410 });
    }
    if (sent && sent % SAMPLE_EVERY === 0) onSample();
    if (sent === EVENTS) onEnd();
    const end = sent + PER_CONNECTION;
    return new Response(
      new ReadableStream({
        pull(stream): void {
          if (sent === end || sent === EVENTS) return stream.close();
          stream.enqueue(encoder.encode(Array.from({ length: PER_CHUNK }, nextLine).join("")));
        },
      }),
    );
  }

  // After a timer, as over a network, so that the consumer's own timers get their turn.
  const fetch = (url: string): Promise<Response> =>
    new Promise((resolve) => setTimeout(() => resolve(answer(url))));
  return createClient({ server: "https://bench.invalid", fetch }).api(Widget);
}

async function measure(
  title: string,
  run: (api: Api<Widget>, signal: AbortSignal) => Promise<string>,
): Promise<void> {
  const controller = new AbortController();
  const heaps: number[] = [];
  const api = feed(() => {
    gc!();
    heaps.push(Deno.memoryUsage().heapUsed);
  }, () => controller.abort());
  const summary = await run(api, controller.signal);
  const growth = Math.max(...heaps) - heaps[0];
  console.log(`${title}: ${summary}`);
  console.log(`  MB after each ${SAMPLE_EVERY}:`, heaps.map((n) => (n / 1e6).toFixed(2)).join(" "));
  console.log(`  peak above the first sample: ${Math.round(growth / 1000)} kB`);
  if (heaps.length !== EVENTS / SAMPLE_EVERY || growth > MAX_GROWTH_BYTES) Deno.exitCode = 1;
}

await measure("informer", async (api, signal) => {
  const informer = createInformer(api, { indexes: { uid: ({ metadata }) => metadata.uid } });
  let handled = 0;
  informer.subscribe(() => handled++);
  await new Promise((resolve) => signal.addEventListener("abort", resolve));
  await informer.stop();
  const cached = informer.list().length;
  if (handled !== EVENTS + LIVE || cached !== LIVE) Deno.exitCode = 1;
  return `${handled} events handled, ${cached} objects cached`;
});

await measure("controller", async (api, signal) => {
  let reconciles = 0;
  const reconcile = (): { requeueAfterMs: number } => (reconciles++, { requeueAfterMs: 3_600_000 });
  await runController(api, { reconcile, signal });
  return `${reconciles} reconciles`;
});
