import { madeUpStatus } from "./deletion.ts";
import { ApiError, ResponseError } from "./errors.ts";
import { type Address, describe } from "./paths.ts";
import { isStatus, STATUS } from "./schemas.ts";
import type { Issue, Status } from "./types.ts";
import { formatIssues, issuesOf } from "./validate.ts";

/** A request, as far as an error speaks of it. */
export interface Sent {
  method: string;
  url: string;
  /** Unset for a path that the caller wrote. */
  address?: Address;
  /** Whether it changes the cluster: not a read, and not a dry run. */
  writes: boolean;
}

const REASONS: Record<number, string> = {
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
};

/** The start of every message, such as `DELETE ConfigMap "team-a/settings"`. */
export function title({ method, url, address }: Sent): string {
  return `${method} ${address ? describe(address) : url.split("?")[0]}`;
}

/** The end of a message about a request whose fate is not known. */
export function openOutcome({ writes }: Sent): string {
  return writes ? ". It may have taken effect" : "";
}

/** The start of a text, on one line. */
export function excerpt(text: string): string {
  return text.slice(0, 1000).replace(/[\s\p{Cc}]+/gu, " ").trim().slice(0, 200);
}

/** The error for a refusal. `body` is the server's Status, or else `text` says what came. */
export function apiError(sent: Sent, httpCode: number, body: unknown, text = ""): ApiError {
  const status: Status = isStatus(body) && !issuesOf(STATUS, body)
    ? { ...body, code: body.code || (httpCode < 300 ? 500 : httpCode) }
    : madeUpStatus({
      status: "Failure",
      code: httpCode,
      reason: REASONS[httpCode],
      message: excerpt(text),
    });
  let message = `${title(sent)} failed with ${status.code}`;
  if (status.reason) message += ` ${status.reason}`;
  if (status.message) message += `: ${status.message}`;
  if (status.code! >= 500) message += openOutcome(sent);
  if (status.code === 404 && sent.address && !status.details?.name) {
    const { resource: { apiVersion, plural }, subresource } = sent.address;
    message += `. The server does not serve ${subresource ?? plural} in the API version ` +
      `${apiVersion}: it is misspelt, its CRD is missing, or the server is too old for it ` +
      "(kubefetch supports Kubernetes 1.20 to 1.34)";
  }
  return new ApiError(message, { ...sent, status });
}

/** The error for a 2xx whose body is wrong. `problem` is a sentence, or the schema's issues. */
export function responseError(
  sent: Sent,
  problem: string | Issue[],
  body?: unknown,
): ResponseError {
  const issues = typeof problem === "string" ? [] : problem;
  const outcome = sent.writes
    ? `the ${sent.method === "DELETE" ? "delete" : "write"} was accepted, but `
    : "";
  const wrong = issues.length ? `is not valid (${formatIssues(issues)})` : problem;
  return new ResponseError(`${title(sent)}: ${outcome}the answer ${wrong}`, {
    accepted: sent.writes,
    body,
    issues,
  });
}
