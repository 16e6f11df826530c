// Cases of logs, exec and portForward against the stand-in kubelet. They use web APIs alone. Each
// gets `kube`, `clientWith(options)`, and `minor`, which is unset where no API server is between.
import {
  assertEquals,
  assertInstanceOf,
  assertMatch,
  assertRejects,
  assertStrictEquals,
} from "@std/assert";
import { ApiError, KubeError, NetworkError, ResponseError } from "../../mod.ts";
import { exec, logs, logsBySelector, portForward } from "../../src/pods/mod.ts";

const bytesOf = async (stream) => new Uint8Array(await new Response(stream).arrayBuffer());
const textOf = async (stream) => new TextDecoder().decode(await bytesOf(stream));
const nextText = async (reader) => new TextDecoder().decode((await reader.read()).value);
const outcome = async (
  { stdout, stderr, exitCode },
) => [await exitCode, await textOf(stdout), await textOf(stderr)];
const endsInput = (minor) => !(minor < 30);

async function linesOf(iterable, lines = []) {
  for await (const line of iterable) lines.push(line);
  return lines;
}

export const POD_CASES = {
  async "logs gives the lines, the last few, or those of the run before"({ kube }) {
    assertEquals(await linesOf(logs(kube, "web")), ["one", "", "two 🙂", "three"]);
    assertEquals(await linesOf(logs(kube, "web", { tail: 1 })), ["three"]);
    assertEquals(await linesOf(logs(kube, "web", { tail: 0 })), []);
    assertEquals(await linesOf(logs(kube, "web", { previous: true })), ["crashed"]);
  },

  async "the options of logs reach the kubelet, and a last line needs no end"({ kube }) {
    const asked = async (options) =>
      JSON.parse(await linesOf(logs(kube, "multi", { container: "query", ...options })));
    const { sinceSeconds, timestamps, limitBytes } = await asked({
      since: 60,
      timestamps: true,
      limitBytes: 999,
    });
    assertEquals([sinceSeconds, timestamps, limitBytes], ["60", "true", "999"]);
    assertMatch(
      (await asked({ since: "2025-01-31T13:00:00+01:00" })).sinceTime,
      /^2025-01-31T12:00:00(.000)?Z$/,
    );
  },

  async "a followed log ends when the loop is left, or with the signal's reason"({ kube }) {
    for await (const line of logs(kube, "web", { follow: true })) if (line === "three") break;
    const controller = new AbortController();
    const lines = logs(kube, "web", { follow: true, tail: 1, signal: controller.signal });
    assertEquals((await lines.next()).value, "three");
    const next = lines.next().catch((error) => error);
    setTimeout(() => controller.abort("enough"));
    assertStrictEquals(await next, "enough");
  },

  async "a command's words stay text, and the default container is that of the annotation"(
    { kube },
  ) {
    const args = ["a b", "&command=c", "", "$HOME;#?+%41", "é\n🙂"];
    const annotations = { "kubectl.kubernetes.io/default-container": "query" };
    const { stdout } = await exec(kube, { metadata: { name: "multi", annotations } }, [
      "args",
      ...args,
    ]);
    assertEquals(JSON.parse(await textOf(stdout)), { container: "query", args });
  },

  async "a pod with a sidecar, given by name, has kubectl's choice of container"({ kube, minor }) {
    if (!minor) return;
    const choices = [["multi", "main", "three"], ["meshed", "main", "three"], [
      "renamed",
      "proxy",
      "proxy ready",
    ]];
    for (const [pod, container, line] of choices) {
      assertEquals(await linesOf(logs(kube, pod, { tail: 1 })), [line]);
      const { stdout } = await exec(kube, pod, ["args"]);
      assertEquals(JSON.parse(await textOf(stdout)).container, container);
    }
  },

  async "logsBySelector gives each pod's lines, and goes on past one that fails"({ kube, minor }) {
    if (!minor) return;
    const read = async (selector, options) =>
      (await linesOf(logsBySelector(kube, selector, { tail: 1, ...options })))
        .map(({ pod, container, line }) => `${pod}/${container} ${line}`);
    assertEquals(await read("app in (web, renamed)"), [
      "renamed/proxy proxy ready",
      "web/main three",
    ]);
    assertEquals(await read({ app: "meshed" }, { allContainers: true }), [
      "meshed/proxy proxy ready",
      "meshed/main three",
    ]);
    const failed = [];
    const onError = (error, { pod }) => failed.push(`${pod} ${error.code}`);
    assertEquals(await read("app in (web, meshed, renamed)", { container: "proxy", onError }), [
      "meshed/proxy proxy ready",
      "renamed/proxy proxy ready",
    ]);
    assertEquals(failed, ["web 400"]);
    const waiting = new Set(["meshed", "web"]);
    for await (const { pod } of logsBySelector(kube, "app in (web, meshed)", { follow: true })) {
      if (waiting.delete(pod) && !waiting.size) break;
    }
    assertEquals(waiting.size, 0);
  },

  async "exec gives the output and the exit code, with or without input"({ kube }) {
    for (const stdin of [false, true]) {
      assertEquals(await outcome(await exec(kube, "web", ["echo", "hi"], { stdin })), [
        0,
        "hi\n",
        "",
      ]);
      assertEquals(await outcome(await exec(kube, "web", ["exit", "3"], { stdin })), [
        3,
        "out",
        "err",
      ]);
    }
  },

  async "a command that cannot start is an error, not an exit code"({ kube }) {
    for (const stdin of [false, true]) {
      const { exitCode, stdout } = await exec(kube, "web", ["nothing"], { stdin });
      await assertRejects(() => exitCode, ApiError, "executable file not found");
      await assertRejects(() => stdout.getReader().read(), ApiError);
    }
  },

  async "a cut before the exit status is an error, after the output so far"({ kube }) {
    const { exitCode, stdout } = await exec(kube, "web", ["cut"]);
    await assertRejects(() => exitCode, NetworkError, "before the exit status");
    const reader = stdout.getReader();
    assertEquals(await nextText(reader), "half");
    await assertRejects(() => reader.read(), NetworkError);
  },

  async "input reaches a command as it is written"({ kube }) {
    const process = await exec(kube, "web", ["first"], { stdin: true });
    const writer = process.stdin.getWriter();
    await writer.write("é");
    assertEquals(await outcome(process), [0, "é", ""]);
    await writer.close();
  },

  async "input may be any async iterable"({ kube, minor }) {
    if (!endsInput(minor)) return;
    async function* stdin() {
      yield "a";
      yield new Uint8Array([98]);
    }
    assertEquals(await outcome(await exec(kube, "web", ["cat"], { stdin: stdin() })), [
      0,
      "ab",
      "",
    ]);
  },

  async "megabytes of input come back whole, where the server can end the input"({ kube, minor }) {
    if (!endsInput(minor)) return;
    const stdin = new Uint8Array(3 * 2 ** 20).map((_, i) => i % 251);
    const { stdout, exitCode } = await exec(kube, "web", ["cat"], { stdin });
    const echoed = await bytesOf(stdout);
    assertEquals([await exitCode, echoed.length, echoed.every((byte, i) => byte === i % 251)], [
      0,
      stdin.length,
      true,
    ]);
  },

  async "where it cannot, a command that waits for the end is an error that says why"(
    { clientWith, minor },
  ) {
    if (endsInput(minor)) return;
    const { exitCode } = await exec(await clientWith({ timeoutMs: 5000 }), "web", ["cat"], {
      stdin: "a",
    });
    await assertRejects(() => exitCode, KubeError, "Kubernetes 1.30");
  },

  async "input that fails ends the command with that error"({ kube }) {
    const stdin = new ReadableStream({
      pull: (controller) => controller.error(new RangeError("bad disk")),
    });
    await assertRejects(
      async () => (await exec(kube, "web", ["cat"], { stdin })).exitCode,
      Error,
      "bad disk",
    );
  },

  async "output that is read only after the exit is all there, up to maxResponseBytes"(
    { kube, clientWith },
  ) {
    const { stdout, exitCode } = await exec(kube, "web", ["flood", "128"]);
    assertEquals(await exitCode, 0);
    const bytes = await bytesOf(stdout);
    assertEquals([bytes.length, bytes.every((byte, i) => byte === i >> 15)], [2 ** 22, true]);
    const limited = await exec(await clientWith({ maxResponseBytes: 100_000 }), "web", [
      "flood",
      "8",
    ]);
    await assertRejects(() => limited.exitCode, ResponseError, "maxResponseBytes");
  },

  async "a terminal gets its size"({ kube }) {
    const process = await exec(kube, "web", ["size"], { tty: true });
    process.resize({ columns: 80, rows: 24 });
    assertEquals(JSON.parse(await textOf(process.stdout)), { Width: 80, Height: 24 });
  },

  async "an abort ends a command's streams with its reason"({ kube }) {
    const controller = new AbortController();
    const { stdout, exitCode } = await exec(kube, "web", ["hang"], { signal: controller.signal });
    const reader = stdout.getReader();
    assertEquals(await nextText(reader), "started");
    const reason = new RangeError("enough");
    controller.abort(reason);
    assertStrictEquals(await exitCode.catch((error) => error), reason);
    await assertRejects(() => reader.read(), Error, "enough");
  },

  async "a forwarded port answers after the writing side has closed"({ kube }) {
    const { readable, writable, closed } = await portForward(kube, "web", 8080);
    await new Response("GET / HTTP/1.0\r\n\r\n").body.pipeTo(writable);
    assertEquals(await textOf(readable), "HTTP/1.0 200 OK\r\n\r\nhello");
    await closed;
  },

  async "a forwarded port carries data both ways until it is closed"({ kube }) {
    const port = await portForward(kube, "web", 7);
    const [reader, writer] = [port.readable.getReader(), port.writable.getWriter()];
    for (const text of ["a", "bc"]) {
      await writer.write(text);
      assertEquals(await nextText(reader), text);
    }
    port.close();
    assertEquals((await reader.read()).done, true);
    await assertRejects(() => writer.write("late"), KubeError, "has ended");
    const other = await portForward(kube, "web", 7);
    await other.readable.cancel();
    await other.closed;
  },

  async "a port where nothing listens, and a cut, are errors"({ kube }) {
    const refused = await portForward(kube, "web", 9);
    await assertRejects(() => refused.readable.getReader().read(), ApiError, "connection refused");
    assertInstanceOf(
      await (await portForward(kube, "web", 13)).closed.catch((error) => error),
      NetworkError,
    );
  },

  async "a refusal is an ApiError with the server's reason, and without the command"(
    { kube, clientWith, minor },
  ) {
    if (!minor) return;
    const error = await assertRejects(
      () => exec(kube, "gone", ["echo", "hunter2"]),
      ApiError,
      '"gone" not found',
    );
    assertEquals([error.code, `${error.url} ${error.message}`.includes("hunter2")], [404, false]);
    await assertRejects(
      () => linesOf(logs(kube, "multi", { container: "typo" })),
      ApiError,
      "container typo is not valid",
    );
    const stranger = await clientWith({ token: "not-a-token" });
    await assertRejects(() => portForward(stranger, "web", 7), ApiError, "401");
  },
};

/** Runs the cases whose name holds `only`. Gives the names that passed, and the others' errors. */
export async function runPodCases(clientWith, { minor, only }) {
  const kube = await clientWith({});
  const report = { passed: [], failed: [] };
  for (const [name, run] of Object.entries(POD_CASES)) {
    if (!name.includes(only)) continue;
    await run({ kube, clientWith, minor }).then(
      () => report.passed.push(name),
      (error) => report.failed.push({ name, error: String(error) }),
    );
  }
  return report;
}
