import { check, oneOf, refuse, TEXT } from "../base/check.ts";
import { after, onAbort } from "../base/time.ts";
import { NetworkError } from "../wire/errors.ts";
import type { IdentitySource } from "./identity.ts";
import { pathIn } from "./material.ts";
import type { Cluster, User } from "./parse.ts";
import { type Credential, execInfo, parseCredential } from "./plugin_credential.ts";
import { runPlugin } from "./plugin_process.ts";
import { builtin } from "./system.ts";

const V1 = "client.authentication.k8s.io/v1";

/** One run of the plugin, which all requests share. */
interface Run {
  credential: Promise<Credential>;
  waiting: number;
  interactive: boolean;
  stop: AbortController;
}

function settingsOf(user: User): Required<NonNullable<User["exec"]>> {
  const { origin } = user;
  const { command = "", apiVersion = "", args = [], env = [], installHint = "", ...rest } = user
    .exec!;
  if (user["auth-provider"]) refuse(`${origin} has both exec and auth-provider`);
  check(`${origin}: exec.command`, command, TEXT);
  check(`${origin}: exec.apiVersion`, apiVersion, oneOf(V1, `${V1}beta1`));
  for (const { name } of env) check(`${origin}: each name in exec.env`, name, TEXT);
  const interactiveMode = rest.interactiveMode || "IfAvailable";
  check(
    `${origin}: exec.interactiveMode`,
    interactiveMode,
    oneOf("Never", "IfAvailable", "Always"),
  );
  // A bare name is looked up on PATH.
  const isPath = command.includes("/") || command.includes(builtin("path").sep);
  return {
    command: isPath ? pathIn(user, command) : command,
    apiVersion,
    args,
    env,
    installHint,
    interactiveMode,
    provideClusterInfo: rest.provideClusterInfo ?? false,
  };
}

/**
 * The identity that a user's exec plugin gives. The plugin runs when a request first needs it, once
 * for all that wait, and again when its credential expires or is refused. It is killed when no
 * request waits any more, or just before `timeoutMs`, so that the error can name it.
 */
export function pluginIdentity(user: User, cluster: Cluster, timeoutMs: number): IdentitySource {
  const exec = settingsOf(user);
  const title = `${user.origin}: the exec plugin "${exec.command}"`;
  let cached: Credential | undefined;
  let run: Run | undefined;

  async function obtain(interactive: boolean, stop: AbortController): Promise<Credential> {
    const env = Object.fromEntries(exec.env.map(({ name, value = "" }) => [name, value]));
    const about = exec.provideClusterInfo ? cluster : undefined;
    env.KUBERNETES_EXEC_INFO = execInfo(exec.apiVersion, interactive, about);
    const limitMs = interactive ? Infinity : Math.ceil(timeoutMs * 0.9);
    const cancelTimer = after(limitMs, () => stop.abort(`did not finish in ${limitMs} ms`));
    try {
      const output = await runPlugin({ ...exec, title, env, interactive, signal: stop.signal });
      return cached = await parseCredential(output, exec.apiVersion, title);
    } catch (error) {
      // A plugin that has worked is set up right. Its failure may pass, and must not end a watch.
      throw cached ? new NetworkError((error as Error).message) : error;
    } finally {
      cancelTimer();
    }
  }

  function start(): Run {
    const interactive = exec.interactiveMode !== "Never" && builtin("tty").isatty(0);
    if (exec.interactiveMode === "Always" && !interactive) {
      refuse(`${title} has the interactiveMode Always, but standard input is not a terminal`);
    }
    const stop = new AbortController();
    const credential = obtain(interactive, stop).finally(() => {
      if (run?.stop === stop) run = undefined;
    });
    return { credential, waiting: 0, interactive, stop };
  }

  return (signal, refused) => {
    if (cached && cached === refused) cached.expiry = 0;
    if (cached && Date.now() < cached.expiry) return cached;
    signal?.throwIfAborted();
    const joined = run ??= start();
    joined.waiting++;
    return new Promise((resolve, reject) => {
      const forget = onAbort(signal ?? undefined, () => {
        reject(signal!.reason);
        // A person who is logging in may take longer than one attempt.
        if (--joined.waiting || (joined.interactive && signal!.reason instanceof NetworkError)) {
          return;
        }
        if (run === joined) run = undefined;
        joined.stop.abort("is no longer needed");
      });
      joined.credential.then(resolve, reject).finally(forget);
    });
  };
}
