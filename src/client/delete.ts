import { BOOLEAN, checkOptions, refuse } from "../base/check.ts";
import { responseError } from "../wire/answer.ts";
import {
  type CommonDeleteOptions,
  DELETE_RULES,
  encodeDelete,
  PRECONDITIONS,
  type Preconditions,
} from "../wire/delete_options.ts";
import { finalizersOf, isTerminating, madeUpStatus } from "../wire/deletion.ts";
import { type ApiError, hasCode, isNotFound } from "../wire/errors.ts";
import { addressOf, type ObjectAddress } from "../wire/paths.ts";
import { isNamespace } from "../wire/resource.ts";
import { isStatus, STATUS, UNNAMED } from "../wire/schemas.ts";
import type { KubeObject, Status, Target } from "../wire/types.ts";
import { issuesOf } from "../wire/validate.ts";
import { type Answer, refusals } from "./attempt.ts";
import type { Config } from "./config.ts";
import { checked, objectIn, tryLookUp } from "./objects.ts";
import { call, type Handle, isUncertain } from "./send.ts";
import { waitForDeleted } from "./wait.ts";

/** What `delete` takes. */
export interface DeleteOptions<P extends Preconditions = Preconditions>
  extends CommonDeleteOptions {
  /** A mismatch is a conflict. An object's own uid is added without asking. */
  preconditions?: P & { [K in keyof P]: K extends keyof Preconditions ? string : never };
  /** Gives the state `"absent"` where the object is missing, or another now has its name. */
  ignoreNotFound?: boolean;
  /** Also writes the server's object into the target, except after a Status or a dry run. */
  inPlace?: boolean;
}

/** What became of the object, and what the server answered. */
export type DeleteOutcome<T> =
  | {
    /** The object no longer exists. */
    state: "gone";
    /** A Status, or the object's last form. */
    data: T | Status;
  }
  | {
    /** The object still exists, held by finalizers or a grace period. */
    state: "terminating";
    data: T;
  }
  | {
    /** `"accepted"`: the server agreed, and did not say more. `"absent"`: it was not there. */
    state: "accepted" | "absent";
    data: Status;
  };

/** What the result of every delete has. */
export interface DeleteReceipt {
  /** If so, nothing changed, and the result says what would have happened. */
  dryRun: boolean;
  warnings: string[];
  response: { status: number; headers: Headers };
}

/** The result of `delete`. Both `state` and `data.kind` narrow it. */
export type DeleteResult<T> = DeleteOutcome<T> & DeleteReceipt & {
  /** The uid of the deleted object, where the server or the caller gave it. */
  uid: string | undefined;
};

type Deleted = Answer & DeleteOutcome<KubeObject>;

const RULES = {
  ...DELETE_RULES,
  preconditions: PRECONDITIONS,
  ignoreNotFound: BOOLEAN,
  inPlace: BOOLEAN,
};

/** The HTTP side of an answer. */
export function receiptOf({ response, warnings }: Answer, dryRun = false): DeleteReceipt {
  return { dryRun, warnings, response: { status: response.status, headers: response.headers } };
}

/** The answer's Status, made up for an empty body; `undefined` where it holds something else. */
export function statusIn({ sent, body }: Answer): Status | undefined {
  if (body === undefined) return madeUpStatus();
  if (!isStatus(body)) return undefined;
  const issues = issuesOf(STATUS, body);
  if (issues) throw responseError(sent, issues, body);
  return body;
}

/** What a 2xx says of the object. */
function outcomeOf(answer: Answer): DeleteOutcome<KubeObject> {
  const unfinished = answer.response.status === 202;
  const status = statusIn(answer);
  if (status) return { data: status, state: unfinished || !answer.body ? "accepted" : "gone" };
  const data = objectIn(answer, answer.sent.writes ? undefined : UNNAMED);
  // A dry run that would drop the object's last finalizer is answered with a blank object.
  if (!data.metadata.name) return { data: madeUpStatus(), state: "gone" };
  if (data.metadata.name !== answer.sent.address!.name) {
    throw responseError(answer.sent, "is about another object", data);
  }
  if (isTerminating(data)) return { data, state: "terminating" };
  return unfinished && !data.metadata.deletionTimestamp
    ? { data: madeUpStatus(), state: "accepted" }
    : { data, state: "gone" };
}

/** What a 404 or a 409 says of the object. Any other failure is thrown. */
async function outcomeOfRefusal(
  config: Config,
  address: ObjectAddress,
  options: DeleteOptions,
  error: unknown,
  lost: boolean,
): Promise<DeleteOutcome<KubeObject>> {
  if (!lost && !options.ignoreNotFound) throw error;
  if (!isNotFound(error)) {
    if (!address.uid || !hasCode(error, 409)) throw error;
    // A stale resourceVersion, or a webhook, answers 409 too.
    if (options.preconditions?.resourceVersion || !/\bUID\b/.test(error.status.message ?? "")) {
      const now = await tryLookUp(config, address, options);
      if (now === null) throw error;
      if (now?.metadata.uid === address.uid) {
        // The attempt whose answer was lost has itself changed the resourceVersion.
        if (lost && now.metadata.deletionTimestamp) return { data: now, state: "terminating" };
        throw error;
      }
    }
  }
  return { data: (error as ApiError).status, state: lost ? "gone" : "absent" };
}

/** Deletes the object at an address whose uid is the precondition. The user's schema is not asked. */
export async function deleteAt(
  config: Config,
  address: ObjectAddress,
  options: DeleteOptions,
): Promise<Deleted> {
  const { uid } = address;
  const { dryRun, signal } = options;
  let lost = false;
  let answer: Answer;
  try {
    answer = await call(config, "DELETE", address, {
      ...encodeDelete(options, { uid, resourceVersion: options.preconditions?.resourceVersion }),
      signal,
      // Without a uid, a second copy could hit a successor.
      repeatable: !!(uid || dryRun),
      onRetry: (error) => lost ||= !dryRun && !!uid && isUncertain(error),
    });
  } catch (error) {
    const outcome = await outcomeOfRefusal(config, address, options, error, lost);
    return { ...refusals.get(error as Error)!, ...outcome };
  }
  const deleted: Deleted = { ...answer, ...outcomeOf(answer) };
  const { state, data } = deleted;
  // A bare Namespace answers alike to the DELETE that marks it and to the one that removes it.
  if (state === "terminating" && isNamespace(data) && !finalizersOf(data).length) {
    const now = await tryLookUp(config, address, options);
    const gone = now?.metadata.uid !== data.metadata.uid ||
      dryRun && now.metadata.deletionTimestamp;
    if (now !== null && gone) return { ...deleted, state: "gone" };
  }
  return deleted;
}

/** Deletes one object, and says what became of it. */
export async function deleteObject(
  { config, scope }: Handle,
  target: Target,
  options: DeleteOptions = {},
): Promise<DeleteResult<KubeObject>> {
  checkOptions("delete", options, RULES);
  const { preconditions, dryRun, inPlace, wait } = options;
  const address = addressOf(scope, target);
  address.uid ??= preconditions?.uid;
  if ((preconditions?.uid ?? address.uid) !== address.uid) {
    refuse("delete: preconditions.uid is not the uid of the object");
  }
  if (inPlace && !Object.isExtensible(target)) {
    refuse("delete: inPlace needs an object, and not a frozen one");
  }

  const deleted = await deleteAt(config, address, options);
  const { data } = deleted;
  let { state } = deleted;
  const object = isStatus(data) ? undefined : data;
  const uid = address.uid ?? (isStatus(data) ? data.details?.uid : data.metadata.uid);

  if (wait && !dryRun && (state === "terminating" || state === "accepted")) {
    await waitForDeleted({ config, scope }, [{ ...address, uid, last: object }], options);
    state = "gone";
  }
  if (object && scope.resource.schema) await checked(deleted.sent, object);
  if (object && inPlace && !dryRun) {
    for (const key in target as object) if (!(key in object)) delete (target as never)[key];
    Object.defineProperties(target, Object.getOwnPropertyDescriptors(object));
  }
  return { data, state, uid, ...receiptOf(deleted, dryRun) } as DeleteResult<KubeObject>;
}
