// What runs in every pod of the stand-in kubelet. No real process is started.
import { Buffer } from "node:buffer";

const exited = (code) => ({
  metadata: {},
  status: "Failure",
  message: `command terminated with non-zero exit code: ${code}`,
  reason: "NonZeroExitCode",
  details: { causes: [{ reason: "ExitCode", message: code }] },
});

/**
 * Each takes `{ args, container, stdin, sizes, stdout(data), stderr(data), cut() }`, and may give a
 * Status other than success.
 */
const COMMANDS = {
  echo: ({ args, stdout }) => stdout(`${args.join(" ")}\n`),
  args: ({ args, container, stdout }) => stdout(JSON.stringify({ container, args })),
  async exit({ args: [code], stdout, stderr }) {
    await stdout("out");
    await stderr("err");
    return exited(code);
  },
  async cat({ stdin, stdout }) {
    for await (const chunk of stdin) await stdout(chunk);
  },
  async first({ stdin, stdout }) {
    await stdout((await stdin[Symbol.asyncIterator]().next()).value);
  },
  async flood({ args: [blocks], stdout }) {
    for (let i = 0; i < blocks; i++) await stdout(Buffer.alloc(2 ** 15, i));
  },
  async size({ sizes, stdout }) {
    await stdout((await sizes[Symbol.asyncIterator]().next()).value);
  },
  async hang({ stdout }) {
    await stdout("started");
    await new Promise(() => {});
  },
  async cut({ stdout, cut }) {
    await stdout("half");
    cut();
    await new Promise(() => {});
  },
};

/** Runs a command, and gives the text of its Status. */
export async function runCommand([name, ...args], streams) {
  const missing = () => ({
    metadata: {},
    status: "Failure",
    code: 500,
    reason: "InternalError",
    message: `Internal error occurred: "${name}": executable file not found in $PATH`,
  });
  const status = await (COMMANDS[name] ?? missing)({ args, ...streams });
  return JSON.stringify(status ?? { metadata: {}, status: "Success" });
}

/** Serves one connection: 7 echoes, 13 is cut, 8080 answers HTTP once. It gives what went wrong. */
export async function servePort(port, { input, write, cut }) {
  if (port === 7) {
    for await (const chunk of input) await write(chunk);
  } else if (port === 13) {
    await write("half");
    cut();
  } else if (port === 8080) {
    await input[Symbol.asyncIterator]().next();
    await write("HTTP/1.0 200 OK\r\n\r\nhello");
  } else return `error forwarding port ${port}: connection refused`;
}

/**
 * Writes a container's log. That of `cut` breaks off, that of `query` shows what was asked, and
 * that of `report` or `proxy` is one line.
 */
export function serveLog(container, query, response) {
  if (container === "query") return response.end(JSON.stringify(Object.fromEntries(query)));
  if (container === "report") return response.end("42 rows written\n");
  if (container === "proxy") return response.end("proxy ready\n");
  if (container === "cut") return response.write("whole\nha", () => response.socket.end());
  const lines = query.get("previous") ? ["crashed\n"] : ["one\n", "\n", "two 🙂\r\n", "three\n"];
  const text = lines.slice(Math.max(lines.length - (query.get("tailLines") ?? Infinity), 0)).join(
    "",
  );
  if (query.get("follow")) response.write(text);
  else response.end(text);
}
