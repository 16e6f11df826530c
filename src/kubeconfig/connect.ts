import { ANY, check, checkOptions, FUNCTION, NAME, POSITIVE, refuse, TEXT } from "../base/check.ts";
import { headerRecord } from "../client/config.ts";
import { type Client, type ClientOptions, createClient } from "../client/mod.ts";
import { storedIdentity } from "./identity.ts";
import { impersonationHeaders } from "./impersonation.ts";
import type { Profile } from "./parse.ts";
import { findProfile } from "./profile.ts";
import { fetchOver, realOf, webSocketOver } from "../transport/mod.ts";
import { createSession } from "./session.ts";
import { beyondFetch, overPlainHttp, serverOf, settingsOf } from "./settings.ts";
import { hasSystem, unsupported } from "./system.ts";

/**
 * What {@link connect} takes. `server`, `token` and `namespace` override the kubeconfig, as
 * kubectl's flags do.
 */
export interface ConnectOptions extends Partial<ClientOptions> {
  /** The path of one kubeconfig file, in place of `KUBECONFIG` and `~/.kube/config`. */
  kubeconfig?: string;
  /** A kubeconfig as YAML or JSON. Like a file, it can run programs, so it must be trusted. */
  kubeconfigText?: string;
  /** The context, in place of `current-context`. */
  context?: string;
  /** Aborts `connect()` itself. It has no hold on the client. */
  signal?: AbortSignal;
}

function checkConnectOptions(options: ConnectOptions): void {
  // A string in place of the options may be a whole kubeconfig, and is not to be quoted.
  if (typeof options === "string") {
    refuse("connect: the options must be an object, such as { kubeconfig } or { kubeconfigText }");
  }
  checkOptions("connect", options, {
    kubeconfig: TEXT,
    kubeconfigText: ANY,
    context: TEXT,
    server: TEXT,
    namespace: NAME,
    timeoutMs: POSITIVE,
    onWarning: FUNCTION,
    // `createClient` checks these.
    token: ANY,
    fetch: ANY,
    webSocket: ANY,
    headers: ANY,
    retries: ANY,
    maxResponseBytes: ANY,
  });
  const { kubeconfig, kubeconfigText } = options;
  if (kubeconfigText === undefined) return;
  check("connect: kubeconfigText", kubeconfigText, TEXT);
  if (kubeconfig) refuse("connect takes kubeconfig or kubeconfigText, not both");
}

function withOverrides(profile: Profile, { server, token }: ConnectOptions): Profile {
  let { cluster, user } = profile;
  if (server) cluster = { ...cluster, server, "tls-server-name": undefined };
  if (token !== undefined) {
    const { token: _, tokenFile: _file, "auth-provider": _provider, exec: _exec, ...rest } = user;
    user = rest;
  }
  return { ...profile, cluster, user };
}

/** The options for a `fetch` that is not ours: the caller's, or that of an edge runtime. */
function plainOptions(profile: Profile, options: ConnectOptions): Partial<ClientOptions> {
  const setting = beyondFetch(profile);
  if (setting && !options.fetch) unsupported(setting);
  if (setting) {
    refuse(
      `connect cannot honour ${setting} through the fetch option: leave fetch out, or use createClient`,
    );
  }
  const identity = storedIdentity(profile.user);
  const { authorization } = identity();
  const isBearer = authorization?.startsWith("Bearer ");
  const headers: Record<string, string> = authorization && !isBearer ? { authorization } : {};
  const own = headerRecord(options.headers);
  if (!own["impersonate-user"]) {
    for (const [name, [value]] of Object.entries(impersonationHeaders(profile.user))) {
      headers[name] = value;
    }
  }
  const token = isBearer && !own.authorization
    ? () => identity().authorization!.slice("Bearer ".length)
    : undefined;
  return { token: options.token ?? token, headers: { ...headers, ...own } };
}

/**
 * Makes a client as kubectl would: from the files in `KUBECONFIG`, else `~/.kube/config`, else the
 * service account of the pod. It sends nothing yet, and an exec plugin runs with the first request.
 *
 * A kubeconfig that is broken, or has a setting that this runtime cannot honour, is a `UsageError`.
 * The client reuses its connections, and does not keep the process alive while it is idle.
 */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  checkConnectOptions(options);
  const { kubeconfig: _path, kubeconfigText: _text, context: _context, signal, ...rest } = options;
  signal?.throwIfAborted();
  let profile = withOverrides(await findProfile(options), options);
  signal?.throwIfAborted();
  const server = serverOf(profile);
  if (server.protocol === "http:") profile = overPlainHttp(profile, server, options.onWarning);
  const namespace = options.namespace ?? (profile.namespace || undefined);
  const common = { ...rest, server: server.href, namespace };
  if (options.fetch || !hasSystem()) {
    return createClient({ ...common, ...plainOptions(profile, options) });
  }

  const settings = settingsOf(profile, server, options.timeoutMs);
  const session = createSession(settings);
  const client = createClient({
    ...common,
    fetch: fetchOver(session, settings.compress),
    webSocket: options.webSocket ?? webSocketOver(session),
  });
  return { ...client, request: async (path, init) => realOf(await client.request(path, init)) };
}
