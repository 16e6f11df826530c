import { KubeError } from "../base/errors.ts";
import type { Gate } from "../base/gate.ts";
import { after, onAbort, sleep } from "../base/time.ts";
import { networkError, type Sent } from "../wire/answer.ts";
import { isOverload } from "../wire/errors.ts";
import { parseWarnings } from "../wire/warnings.ts";
import { type Answer, interpret, readText } from "./answer.ts";
import { type Config, credentials } from "./config.ts";

/** A request that is ready to be sent. */
export interface Outgoing extends Sent {
  headers?: Record<string, string>;
  body?: RequestInit["body"];
  signal?: AbortSignal;
  /** What becomes of the body of a 2xx. The default is `"json"`; a stream is left unread. */
  read?: "json" | "text" | "stream";
  /** More settings for `fetch`. */
  init?: RequestInit;
  timeoutMs?: number;
  onWarning?: (warning: string) => void;
}

/** How long other calls stand back at most, until a Lease that was refused gets through. */
const STAND_BACK_MS = 10_000;

/** The line that a request waits in. */
export function gateFor(config: Config, { method, address }: Sent): Gate {
  const isLease = address?.resource.kind === "Lease" && !!address.name && method !== "DELETE";
  return isLease ? config.leaseGate : config.gate;
}

async function exchange(config: Config, request: Outgoing, signal: AbortSignal): Promise<Answer> {
  const { method, url, body, read } = request;
  const { send, maxResponseBytes: maxBytes } = config;
  const headers: Record<string, string> = {
    accept: "application/json",
    ...await credentials(config),
    ...request.headers,
  };
  signal.throwIfAborted();
  let answer: Answer;
  try {
    const init: RequestInit = {
      ...request.init,
      method,
      headers,
      body,
      signal,
      redirect: "manual",
    };
    const response = await send(url, init);
    if (response.status !== 429) gateFor(config, request).noteServed();
    config.usesOwnPool ||= !config.fetch && response.type === "basic";
    const warnings = parseWarnings(response.headers.get("warning"));
    const content = read === "stream" && response.ok
      ? undefined
      : await readText(response, maxBytes);
    answer = { sent: request, response, warnings, text: "", ...content };
  } catch (cause) {
    throw cause instanceof KubeError ? cause : networkError(request, cause);
  }
  for (const warning of answer.warnings) (request.onWarning ?? config.onWarning)(warning);
  const secrets = (): string[] => [headers.authorization ?? "", ...config.secrets?.() ?? []];
  return interpret(answer, { secrets, maxBytes, anyText: read === "text" });
}

/** Runs an exchange, and ends on time and on abort even if the `fetch` ignores its signal. */
function againstTheClock(config: Config, request: Outgoing): Promise<Answer> {
  const { signal, read, timeoutMs = config.timeoutMs } = request;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const controller = new AbortController();
    const finish = <T>(settle: (value: T) => void) => (value: T): void => {
      cancelTimer();
      forgetSignal();
      settle(value);
    };
    const stop = finish((reason) => {
      reject(reason);
      controller.abort(reason);
    });
    const cancelTimer = after(
      timeoutMs,
      () => stop(networkError(request, `timed out after ${timeoutMs} ms`)),
    );
    const forgetSignal = onAbort(signal, () => stop(signal!.reason));
    // A stream outlives this call, and the caller's signal must still reach it.
    const reaching = read === "stream" && signal
      ? AbortSignal.any?.([signal, controller.signal]) ?? signal
      : controller.signal;
    exchange(config, request, reaching).then(finish(resolve), finish(reject));
  });
}

/** Sends a request once, when its turn has come. */
export async function attempt(config: Config, request: Outgoing): Promise<Answer> {
  const { signal } = request;
  const gate = gateFor(config, request);
  const isLease = gate === config.leaseGate;
  const turn = gate.enter(signal);
  if (turn) await turn;
  try {
    // Node's `fetch` frees a connection only just after its answer, and would open a second one.
    if (turn && config.usesOwnPool) await sleep(0, signal);
    const login = config.ready?.(signal);
    if (login) await login;
    const answer = await againstTheClock(config, request);
    if (isLease) config.gate.shut(0);
    return answer;
  } catch (error) {
    if (isOverload(error)) {
      gate.narrow();
      // The other calls would take every seat again before the Lease's next attempt.
      if (isLease) config.gate.shut(STAND_BACK_MS);
    }
    throw error;
  } finally {
    gate.leave();
  }
}
