// Runs the manual's OpenTelemetry recipe, word for word, under the real SDK.
import { assertEquals } from "@std/assert";
import { join } from "node:path";
// `bundle` finds only the packages that this program imports.
import "yaml";
import "zod/mini";
import { bundle } from "../../../scripts/bundle.ts";
import { npmInstall, toolPath } from "../../../scripts/tools.ts";
import { withLab } from "../../kubeconfig/lab.ts";
import { entryFiles } from "../../support/examples.ts";
import { runCommand } from "../../support/program.ts";
import { packages } from "../docs/connecting.ts";

const SET_UP = `
  import * as sdk from "@opentelemetry/sdk-trace-node";
  const exporter = new sdk.InMemorySpanExporter();
  new sdk.NodeTracerProvider({ spanProcessors: [new sdk.SimpleSpanProcessor(exporter)] }).register();
  process.on("exit", () => console.log(JSON.stringify(exporter.getFinishedSpans().map((span) => ({
    ...span.spanContext(),
    parent: span.parentSpanContext?.spanId,
    name: span.name,
    code: span.attributes["http.response.status_code"],
    failed: span.status.code === 2,
  })))));
`;
const WITHIN_A_SPAN = `
  await trace.getTracer("test").startActiveSpan("reconcile", async (span) => {
    await kube.api(ConfigMap).get("who");
    span.end();
  });
`;

Deno.test("the manual's recipe makes a span for each attempt, and tells the server of it", {
  sanitizeOps: false,
  sanitizeResources: false,
}, async () => {
  const page = Deno.readTextFileSync(new URL("../../../docs/connecting.md", import.meta.url));
  const [, recipe] = page.match(/^```ts\n(import [^\n]*@opentelemetry.*?)^```$/ms);
  const folder = await npmInstall([...packages, "@opentelemetry/sdk-trace-node@2.2.0"]);
  const program = await bundle(SET_UP + recipe + WITHIN_A_SPAN, {
    platform: "node",
    alias: entryFiles(),
    nodePaths: [join(folder, "node_modules")],
    banner: { js: `const require = (name) => process.getBuiltinModule(name);` },
  });
  await withLab(undefined, async ({ dir, setUp, write }) => {
    const parents = [];
    await setUp({
      handle({ headers, socket }, response) {
        const count = parents.push(headers.traceparent);
        return count === 1 ? socket.destroy() : count === 2 && response.writeHead(503).end();
      },
    });
    const command = [await toolPath("node20"), write("traced.mjs", program)];
    const { code, stdout, stderr } = await runCommand(command, { dir });
    assertEquals(code, 0, stderr);
    const spans = JSON.parse(stdout);
    const outer = spans.pop();
    assertEquals(spans.map(({ name, code, failed, parent }) => [name, code, failed, parent]), [
      ["GET", undefined, true, undefined],
      ["GET", 503, true, undefined],
      ["GET", 200, false, undefined],
      ["GET", 200, false, outer.spanId],
    ]);
    assertEquals(parents, spans.map(({ traceId, spanId }) => `00-${traceId}-${spanId}-01`));
  });
});
