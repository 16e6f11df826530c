import { brand, hide, KubeError } from "../base/errors.ts";
import type { Issue, KubeObject, Status } from "./types.ts";

/** The server said no. */
export class ApiError extends KubeError {
  static {
    brand(this, "ApiError");
  }
  /** The HTTP status, or the code of a failure that came under HTTP 200. */
  declare readonly code: number;
  /** Such as `NotFound` or `Conflict`; empty where the server gave none. */
  declare readonly reason: string;
  /** The server's Status, made up for a text or HTML answer. */
  declare readonly status: Status;
  /** The request's method. */
  declare readonly method: string;
  /** The request's URL. */
  declare readonly url: string;

  /** Takes `code` and `reason` from `status`. */
  constructor(message: string, about: { status: Status; method: string; url: string }) {
    super(message);
    this.code = about.status.code ?? 500;
    this.reason = about.status.reason ?? "";
    this.status = about.status;
    this.method = about.method;
    this.url = about.url;
  }
}

/** The answer is not what the resource promises. */
export class ResponseError extends KubeError {
  static {
    brand(this, "ResponseError");
  }
  /** True after a 2xx to a write that was no dry run: it took effect. */
  declare readonly accepted: boolean;
  /** The answer: parsed where it is JSON, else its text. */
  declare readonly body: unknown;
  /** Where the answer differs from the schema. */
  declare readonly issues: Issue[];

  /** By default nothing was accepted, and there are no issues. */
  constructor(message: string, about: { accepted?: boolean; body?: unknown; issues?: Issue[] }) {
    super(message);
    this.accepted = about.accepted ?? false;
    this.issues = about.issues ?? [];
    hide(this, "body", about.body);
  }
}

/** No whole answer came. A write may still have taken effect. */
export class NetworkError extends KubeError {
  static {
    brand(this, "NetworkError");
  }
}

/** A collection was being deleted one object at a time, and one of the deletes failed. */
export class PartialDeleteError<T extends KubeObject = KubeObject> extends KubeError {
  static {
    brand(this, "PartialDeleteError");
  }
  /** The objects whose delete the server accepted, as they were before it. */
  declare readonly deleted: T[];

  /** `cause` is the first failure. */
  constructor(message: string, about: { deleted: T[]; cause: unknown }) {
    super(message, about);
    hide(this, "deleted", about.deleted);
  }
}

/** A wait ran out. The message names what holds the object. */
export class WaitTimeoutError<T extends KubeObject = KubeObject> extends KubeError {
  static {
    brand(this, "WaitTimeoutError");
  }
  /** The object as last seen, if it was seen. */
  declare readonly last: T | undefined;

  /** `cause` is the failure that the wait was retrying, if any. */
  constructor(message: string, about: { last?: T; cause?: unknown }) {
    super(message, about);
    hide(this, "last", about.last);
  }
}

/** Whether `error` is the server's refusal with one of these codes. */
export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** Whether `error` is the server's refusal with this reason among its causes. */
export function hasCause(error: unknown, reason: string): boolean {
  return !!(error as ApiError)?.status?.details?.causes?.some((cause) => cause.reason === reason);
}

/** Whether a 404 is about the object that `url` addresses. */
function namesMissingObject({ details }: Status, url: string): boolean {
  const [name, parent] = url.split("?")[0].split("/").reverse();
  // A missing namespace has `details.name` too, and so has a missing subresource.
  return !!details?.name && (name === details.name || name === encodeURIComponent(details.name)) &&
    (parent === details.kind || (details.kind !== "namespaces" && parent !== name));
}

/**
 * Whether the addressed object is missing. It is false for a wrong plural, an unknown group, a
 * missing subresource and a create in a missing namespace, though each of those is a 404 too.
 */
export function isNotFound(error: unknown): error is ApiError & { code: 404 } {
  return hasCode(error, 404) && namesMissingObject(error.status, error.url);
}

/** Whether a write lost a race: a stale resourceVersion, another uid, or another field manager. */
export function isConflict(error: unknown): error is ApiError & { code: 409 } {
  return hasCode(error, 409) && error.reason !== "AlreadyExists";
}

/** Whether a create found its name taken. */
export function isAlreadyExists(error: unknown): error is ApiError & { reason: "AlreadyExists" } {
  return hasCode(error, 409) && error.reason === "AlreadyExists";
}
