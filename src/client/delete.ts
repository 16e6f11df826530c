import { BOOLEAN, checkOptions, refuse } from "../base/check.ts";
import {
  type CommonDeleteOptions,
  DELETE_RULES,
  encodeDelete,
  PRECONDITIONS,
  type Preconditions,
} from "../wire/delete_options.ts";
import { ApiError, type ResponseHead } from "../wire/errors.ts";
import { mayHaveActed, uidIn } from "../wire/gone.ts";
import { addressOf, type ObjectAddress } from "../wire/paths.ts";
import { isStatus } from "../wire/schemas.ts";
import type { KubeObject, Target } from "../wire/types.ts";
import { type Answer, headOf } from "./answer.ts";
import type { Config } from "./config.ts";
import { type DeleteOutcome, outcomeOfAnswer, outcomeOfRefusal } from "./delete_outcome.ts";
import { checked, readOf } from "./objects.ts";
import { call, type Handle } from "./send.ts";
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

/** What the result of every delete has. */
export interface DeleteReceipt {
  /** If so, nothing changed, and the result says what would have happened. */
  dryRun: boolean;
  warnings: string[];
  response: ResponseHead;
}

/** The result of `delete`. Both `state` and `data.kind` narrow it. */
export type DeleteResult<T> = DeleteOutcome<T> & DeleteReceipt & {
  /** The uid of the deleted object, where the server or the caller gave it. */
  uid: string | undefined;
};

const RULES = {
  ...DELETE_RULES,
  preconditions: PRECONDITIONS,
  ignoreNotFound: BOOLEAN,
  inPlace: BOOLEAN,
};

/** The HTTP side of an answer. */
export function receiptOf({ response, warnings }: Answer, dryRun = false): DeleteReceipt {
  return { dryRun, warnings, response: headOf(response) };
}

/** Deletes the object at an address whose uid is the precondition. The user's schema is not asked. */
export async function deleteAt(
  config: Config,
  address: ObjectAddress,
  options: DeleteOptions,
): Promise<DeleteOutcome<KubeObject> & DeleteReceipt> {
  const { uid } = address;
  const { dryRun = false, signal } = options;
  const deletion = { config, address, dryRun, signal };
  let mayBeOurs = false;
  let answer: Answer;
  try {
    answer = await call(config, "DELETE", address, {
      ...encodeDelete(options, { uid, resourceVersion: options.preconditions?.resourceVersion }),
      signal,
      // Without a uid, a second copy could hit a successor.
      idempotent: !!uid || dryRun,
      onRetry: (error) => mayBeOurs ||= !dryRun && mayHaveActed(error),
    });
  } catch (error) {
    if (!(error instanceof ApiError && error.response)) throw error;
    const mayBeMissing = mayBeOurs || options.ignoreNotFound;
    const outcome = mayBeMissing && await outcomeOfRefusal(deletion, error, mayBeOurs);
    if (!outcome) throw error;
    return { ...outcome, dryRun, warnings: error.warnings ?? [], response: error.response };
  }
  return { ...await outcomeOfAnswer(deletion, answer), ...receiptOf(answer, dryRun) };
}

function overwrite(target: object, object: KubeObject): void {
  for (const key in target) if (!(key in object)) Reflect.deleteProperty(target, key);
  Object.defineProperties(target, Object.getOwnPropertyDescriptors(object));
}

/** Deletes one object, and says what became of it. */
export async function deleteObject<T extends KubeObject>(
  { config, scope }: Handle<T>,
  target: Target,
  options: DeleteOptions = {},
): Promise<DeleteResult<T>> {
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
  const uid = address.uid ?? (isStatus(data) ? uidIn(data, address.name) : data.metadata.uid);

  if (wait && !dryRun && (state === "terminating" || state === "accepted")) {
    await waitForDeleted({ config, scope }, [{ ...address, uid, last: object }], options);
    state = "gone";
  }
  if (object && scope.resource.schema) {
    await checked({ ...readOf(config, address), method: "DELETE", writes: !dryRun }, object);
  }
  if (object && inPlace && !dryRun) overwrite(target as object, object);
  return { ...deleted, state, uid } as DeleteResult<T>;
}
