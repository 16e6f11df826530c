import { KubeError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { after, onAbort } from "../base/time.ts";
import { apiError, excerpt, openOutcome, responseError, type Sent, title } from "../wire/answer.ts";
import { NetworkError } from "../wire/errors.ts";
import { isStatus } from "../wire/schemas.ts";
import { parseWarnings } from "../wire/warnings.ts";
import { type Config, credentials } from "./config.ts";
import { preventResend } from "./resend.ts";

/** A request that is ready to be sent. */
export interface Outgoing extends Sent {
  headers?: Record<string, string>;
  body?: RequestInit["body"];
  signal?: AbortSignal;
  /** Leaves the body of a 2xx unread, and hands these settings on to `fetch`. */
  stream?: RequestInit;
  timeoutMs?: number;
}

/** What the server answered. */
export interface Answer {
  sent: Sent;
  response: Response;
  /** The parsed JSON; `undefined` where the body is empty or was left unread. */
  body: unknown;
  warnings: string[];
}

/** The answer behind each refusal. It is kept off the error, since headers may hold cookies. */
export const refusals: WeakMap<Error, Answer> = new WeakMap();

/** The error for a connection that failed. */
export function networkError(sent: Sent, cause: unknown): NetworkError {
  if (typeof cause === "string") cause = new Error(cause);
  const { message, cause: inner } = (cause ?? {}) as Error;
  const detail = inner ? ` (${(inner as Error).message || (inner as { code?: string }).code})` : "";
  return new NetworkError(
    `${title(sent)} got no whole answer: ${message}${detail}` +
      openOutcome(sent),
    { cause },
  );
}

/** The body's text, or `undefined` if it has more than `maxBytes`. */
async function readText(response: Response, maxBytes: number): Promise<string | undefined> {
  const { headers } = response;
  const length = headers.get("content-length");
  // `text()` costs much less than a reader, but cannot stop half way.
  if (length && +length <= maxBytes && !headers.has("content-encoding")) return response.text();
  const reader = response.body?.getReader();
  // Decoded as they come, so that no chunk outlives its turn.
  const decoder = new TextDecoder();
  let text = "";
  for (let read, left = maxBytes; (read = await reader?.read()) && !read.done;) {
    if ((left -= read.value.length) < 0) return void reader!.cancel().catch(() => {});
    text += decoder.decode(read.value, { stream: true });
  }
  return text + decoder.decode();
}

async function exchange(config: Config, request: Outgoing, signal: AbortSignal): Promise<Answer> {
  const { method, url, stream } = request;
  const headers = { accept: "application/json", ...await credentials(config), ...request.headers };
  signal.throwIfAborted();
  const send = config.fetch ?? fetch;
  let response: Response;
  let text: string | undefined = "";
  try {
    const init: RequestInit = { method, headers, body: request.body, signal, redirect: "manual" };
    if (request.writes && !config.fetch) preventResend(init, !!request.address);
    response = await send(url, stream ? { ...stream, ...init } : init);
    if (!stream || !response.ok) text = await readText(response, config.maxResponseBytes);
  } catch (cause) {
    throw cause instanceof KubeError ? cause : networkError(request, cause);
  }
  const warnings = parseWarnings(response.headers.get("warning"));
  for (const warning of warnings) config.onWarning?.(warning);

  // A proxy's page may echo the request's headers.
  const redact = (echo: string): string => {
    const secret = (headers as Record<string, string>).authorization?.split(" ").pop() ?? "";
    return secret.length < 8 ? echo : echo.replaceAll(secret, "[redacted]");
  };
  const { ok, status } = response;
  const tooLarge = `is larger than maxResponseBytes (${config.maxResponseBytes})`;
  if (text === undefined && ok) throw responseError(request, tooLarge);
  if (!ok) text = redact(text ?? `the answer ${tooLarge}`);
  let body: unknown;
  try {
    if (text) body = parseJson(text);
  } catch {
    if (ok && text!.trim()) {
      // Broken JSON is not quoted, since it may be part of a Secret.
      const page = redact(text!);
      const what = /^\s*[{[]/.test(page) ? "it is cut short or malformed" : excerpt(page);
      throw responseError(request, `is not JSON: ${what}`, page);
    }
  }
  const answer = { sent: request, response, body, warnings };
  if (ok && !(isStatus(body) && (body.status === "Failure" || body.code! >= 400))) return answer;
  // A browser hides a redirect behind the status 0.
  if (!ok && status < 400) {
    const location = response.headers.get("location")?.replace(/[^/]*@|[?#].*/g, "");
    text = redact(`a redirect is never followed: ${location ?? ""}`);
  }
  const error = apiError(request, status || 302, ok ? parseJson(redact(text!)) : body, text);
  refusals.set(error, answer);
  throw error;
}

/** Sends a request once. It ends on time and on abort even if the `fetch` ignores its signal. */
export function attempt(config: Config, request: Outgoing): Promise<Answer> {
  const { signal, stream, timeoutMs = config.timeoutMs } = request;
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
    const both = stream && signal && (AbortSignal.any?.([signal, controller.signal]) ?? signal);
    exchange(config, request, both ?? controller.signal).then(finish(resolve), finish(reject));
  });
}
