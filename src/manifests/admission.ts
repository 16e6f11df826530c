// Reads from a refusal which webhook or policy is behind it. Only the server's message says so.
import { ApiError } from "../wire/errors.ts";
import type { ManifestInput } from "./manifest.ts";
import { roleOf } from "./roles.ts";

const WEBHOOK_DOWN = /failed calling webhook "([^"]+)"/;
const WEBHOOK_DENIED = /admission webhook "([^"]+)" denied the request/;
const POLICY_DENIED = /ValidatingAdmissionPolicy '([^']+)' with binding '([^']+)' denied request/;
const CONVERSION_FAILED = /conversion webhook for .* failed/;

function match(error: unknown, pattern: RegExp): RegExpExecArray | null {
  if (!(error instanceof ApiError)) return null;
  return pattern.exec(error.withheld ?? error.status.message ?? "");
}

/** Whether the server could not get an answer from an admission webhook. */
export function isWebhookDown(error: unknown): boolean {
  return !!match(error, WEBHOOK_DOWN);
}

/** Whether a webhook or an admission policy said no. */
export function isDenied(error: unknown): boolean {
  return !!(match(error, WEBHOOK_DENIED) ?? match(error, POLICY_DENIED));
}

/** Whether a message says that a CRD's conversion webhook is out of order. */
export function isConversionFailure({ message }: { message: string }): boolean {
  return CONVERSION_FAILED.test(message);
}

/** Whether `hook` is the webhook configuration, policy or binding that a refusal names. */
export function isBehind(hook: ManifestInput, error: unknown): boolean {
  if (roleOf(hook) !== "hook") return false;
  const policy = match(error, POLICY_DENIED);
  if (hook.kind === "ValidatingAdmissionPolicy") return hook.metadata.name === policy?.[1];
  if (hook.kind === "ValidatingAdmissionPolicyBinding") return hook.metadata.name === policy?.[2];
  const name = (match(error, WEBHOOK_DOWN) ?? match(error, WEBHOOK_DENIED))?.[1];
  const { webhooks } = hook as { webhooks?: { name?: string }[] };
  return !!name && Array.isArray(webhooks) && webhooks.some((webhook) => webhook?.name === name);
}
