import { refuse } from "../base/check.ts";
import { connect } from "../kubeconfig/mod.ts";
import { builtin, showPath } from "../kubeconfig/internal.ts";
import { run } from "./run.ts";

/** The most that is read of a file, as for manifests. */
const MAX_BYTES = 2 ** 26;

async function readFile(path: string): Promise<Uint8Array | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    const stream = path === "-" ? globalThis.process.stdin : builtin("fs").createReadStream(path);
    for await (const chunk of stream) {
      if ((size += chunk.length) > MAX_BYTES) throw new Error("it is larger than 64 MiB");
      chunks.push(chunk);
    }
  } catch (error) {
    const { code, message } = error as Error & { code?: string };
    if (code === "ENOENT") return undefined;
    refuse(
      `Cannot read ${showPath(path)}: ${code === "EISDIR" ? "it is a folder" : code ?? message}`,
    );
  }
  return builtin("buffer").Buffer.concat(chunks);
}

/** Runs the command on this process's arguments and streams. */
export async function main(): Promise<void> {
  const { process } = globalThis;
  const writer = (stream: typeof process.stdout | typeof process.stderr) => {
    stream.on("error", (error: Error & { code?: string }) => {
      // A reader such as `head` may leave early.
      if (error.code === "EPIPE") return;
      process.exitCode = 1;
      if (stream === process.stdout) err(`kubefetch: cannot write the output: ${error.message}\n`);
    });
    return (text: string): void => void stream.write(text);
  };
  const [out, err] = [writer(process.stdout), writer(process.stderr)];
  const code = await run(process.argv.slice(2), { out, err, readFile, connect });
  // `exit()` would cut off what a pipe has not taken yet.
  if (code) process.exitCode = code;
}
